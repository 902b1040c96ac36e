"""The schema, as numbered steps. A released step never changes; a change is a new one."""

from sdxs.errors import InputError
from sdxs.store.duck import Duck
from sdxs.store.engine import Db, Engine, now

# `body` is a record as JSON, and is what is read back; the columns beside it are there for filters.
_FIRST = """
CREATE TABLE sessions (
    id TEXT NOT NULL, title TEXT, source TEXT, label TEXT, example BOOLEAN, parent_id TEXT,
    state TEXT, model TEXT, done BOOLEAN, messages INTEGER, answers INTEGER, incidents INTEGER,
    input_tokens BIGINT, output_tokens BIGINT,
    started_at TIMESTAMP, updated_at TIMESTAMP, stored_at TIMESTAMP,
    digest TEXT, revision BIGINT, profile_version TEXT, detector_version TEXT);
CREATE TABLE messages (session_id TEXT NOT NULL, idx INTEGER NOT NULL, role TEXT, text TEXT, body TEXT);
CREATE TABLE events (session_id TEXT NOT NULL, seq INTEGER NOT NULL, idx INTEGER, kind TEXT, body TEXT);
CREATE TABLE annotations (
    session_id TEXT NOT NULL, id TEXT NOT NULL, revision INTEGER NOT NULL, time TIMESTAMP, body TEXT);
CREATE TABLE fragments (session_id TEXT NOT NULL, key TEXT NOT NULL, body TEXT);
CREATE TABLE threads (session_id TEXT NOT NULL, key TEXT NOT NULL, time TIMESTAMP, body TEXT);
CREATE TABLE answers (
    session_id TEXT NOT NULL, idx INTEGER NOT NULL, time TIMESTAMP, model TEXT, state TEXT, body TEXT);
CREATE TABLE incidents (
    session_id TEXT NOT NULL, id TEXT NOT NULL, opened_at INTEGER, time TIMESTAMP, cause TEXT, trigger TEXT,
    tool TEXT, model TEXT, source TEXT, quote TEXT, expected TEXT, outcome TEXT, cycles INTEGER,
    repeats INTEGER, recovery_answers INTEGER, recovery_seconds FLOAT8, body TEXT);
CREATE TABLE triage (
    session_id TEXT NOT NULL, id TEXT NOT NULL, status TEXT, assignee TEXT, verdict TEXT, severity TEXT,
    comments INTEGER);
CREATE TABLE jobs (
    session_id TEXT NOT NULL, id TEXT NOT NULL, kind TEXT, due_at TIMESTAMP, attempts INTEGER, body TEXT);
CREATE TABLE profiles (
    version TEXT NOT NULL, author TEXT, note TEXT, saved_at TIMESTAMP, activated_at TIMESTAMP, body TEXT);
CREATE TABLE members (name TEXT NOT NULL, role TEXT, token_hash TEXT, added_at TIMESTAMP);
CREATE TABLE options (key TEXT NOT NULL, body TEXT)
"""

# DuckDB scans a million keys in milliseconds, and would keep an index in memory; PostgreSQL needs them.
_FIRST_KEYS = """
ALTER TABLE sessions ADD PRIMARY KEY (id);
ALTER TABLE messages ADD PRIMARY KEY (session_id, idx);
ALTER TABLE events ADD PRIMARY KEY (session_id, seq);
ALTER TABLE annotations ADD PRIMARY KEY (session_id, id, revision);
ALTER TABLE fragments ADD PRIMARY KEY (session_id, key);
ALTER TABLE answers ADD PRIMARY KEY (session_id, idx);
ALTER TABLE incidents ADD PRIMARY KEY (session_id, id);
ALTER TABLE triage ADD PRIMARY KEY (session_id, id);
ALTER TABLE jobs ADD PRIMARY KEY (session_id, id);
ALTER TABLE profiles ADD PRIMARY KEY (version);
ALTER TABLE members ADD PRIMARY KEY (name);
ALTER TABLE options ADD PRIMARY KEY (key);
CREATE INDEX ON sessions (updated_at);
CREATE INDEX ON sessions (revision);
CREATE INDEX ON threads (key);
CREATE INDEX ON threads (session_id);
CREATE INDEX ON incidents (id);
CREATE INDEX ON incidents (time);
CREATE INDEX ON triage (id);
CREATE INDEX ON jobs (kind, due_at)
"""

STEPS = [(_FIRST, _FIRST_KEYS)]  # for both engines, and for PostgreSQL alone
BY_SESSION = (
    "messages",
    "events",
    "annotations",
    "fragments",
    "threads",
    "answers",
    "incidents",
    "triage",
    "jobs",
)
TABLES = ("sessions", *BY_SESSION, "profiles", "members", "options")


def _applied(db: Db) -> int:
    known = db.value(
        "SELECT count(*) FROM information_schema.tables"
        " WHERE table_name = 'migrations' AND table_schema = current_schema()"
    )
    return (db.value("SELECT max(number) FROM migrations") or 0) if known else 0


def migrate(engine: Engine) -> None:
    """Bring the schema up to date, after a backup beside a DuckDB file."""
    with engine.read() as db:
        applied = _applied(db)
    if applied > len(STEPS):
        raise InputError(
            f"{engine.name} was written by a newer SDX-S (format {applied}; this one reads up to"
            f" {len(STEPS)}). It was left as it is; upgrade SDX-S to open it"
        )
    if applied == len(STEPS):
        return
    if applied and isinstance(engine, Duck):
        engine.copy_to(engine.path.with_name(f"{engine.path.name}.format-{applied}.backup"))
    with engine.write("migrations") as db:
        applied = _applied(db)
        db.query("CREATE TABLE IF NOT EXISTS migrations (number INTEGER, time TIMESTAMP)")
        for number, (common, keys) in enumerate(STEPS[applied:], applied + 1):
            for statement in f"{common};{keys if engine.shared else ''}".split(";"):
                if statement.strip():
                    db.query(statement)
            db.query("INSERT INTO migrations VALUES (?, ?)", number, now())
