"""The schema, as numbered steps. A released step never changes; a change is a new one."""

import json
from contextlib import nullcontext

from sdxs.errors import InputError
from sdxs.protocol.profile import Profile
from sdxs.store import backfill, pieces
from sdxs.store.duck import Duck
from sdxs.store.engine import Db, Engine, now
from sdxs.store.profiles import Profiles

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

# Findings name their rule. In a coding agent's log, whatever has the system's role is the harness's.
_SECOND = """
ALTER TABLE incidents ADD COLUMN rule TEXT;
UPDATE messages SET body = '{"injected":true,' || substr(body, 2) WHERE role = 'system'
    AND session_id IN (SELECT id FROM sessions WHERE source IN ('claude_code', 'codex'))
"""

# Long texts are cut into pieces. A row carries its session's `stored_at`, by which DuckDB skips the others.
_THIRD = """
ALTER TABLE sessions ADD COLUMN size BIGINT DEFAULT 0;
ALTER TABLE sessions ADD COLUMN assembled TEXT DEFAULT '';
ALTER TABLE messages ADD COLUMN pieces INTEGER DEFAULT 0;
ALTER TABLE messages ADD COLUMN stored_at TIMESTAMP;
ALTER TABLE answers ADD COLUMN stored_at TIMESTAMP;
ALTER TABLE fragments ADD COLUMN pieces INTEGER DEFAULT 0;
UPDATE messages SET stored_at = s.stored_at FROM sessions s WHERE s.id = session_id;
UPDATE answers SET stored_at = s.stored_at FROM sessions s WHERE s.id = session_id;
UPDATE sessions SET size = m.size FROM (
    SELECT session_id, sum(length(text) + length(body)) AS size FROM messages GROUP BY session_id
) AS m WHERE m.session_id = id;
CREATE TABLE pieces (session_id TEXT NOT NULL, idx INTEGER, key TEXT, part INTEGER, text TEXT, body TEXT);
CREATE TABLE deleted (id TEXT NOT NULL);
CREATE TABLE profile_log (version TEXT NOT NULL, author TEXT, note TEXT, time TIMESTAMP, activated BOOLEAN)
"""
_THIRD_KEYS = """
CREATE INDEX ON pieces (session_id);
CREATE INDEX ON deleted (id)
"""

# A team's own rule has its own title, and an answer lists the rules that fired on it, to be counted.
_FOURTH = """
ALTER TABLE incidents ADD COLUMN rule_title TEXT;
ALTER TABLE answers ADD COLUMN rules TEXT
"""

# A session's project, and the judge's coverage and spending.
# Until a session is next written, its exchanges are counted by roles alone.
_FIFTH = """
ALTER TABLE sessions ADD COLUMN project TEXT DEFAULT '';
ALTER TABLE sessions ADD COLUMN exchanges INTEGER DEFAULT 0;
ALTER TABLE sessions ADD COLUMN judged INTEGER DEFAULT 0;
UPDATE sessions SET exchanges = m.n FROM (
    SELECT session_id, count(*) AS n FROM (
        SELECT session_id, replies, lead(role) OVER (PARTITION BY session_id ORDER BY idx) AS after FROM (
            SELECT session_id, idx, role, role = 'assistant' AND body NOT LIKE '%"tool_calls":%' AS replies
            FROM messages WHERE role IN ('user', 'assistant')
        ) AS said
    ) AS turns WHERE replies AND coalesce(after, 'user') = 'user' GROUP BY session_id
) AS m WHERE m.session_id = id;
CREATE TABLE spending (day TEXT NOT NULL, calls INTEGER, tokens BIGINT, dollars FLOAT8)
"""

# Exchanges, for rates; a session's trouble; and what notes are filtered by. `backfill` derives them all.
_SIXTH = """
CREATE TABLE exchanges (
    session_id TEXT NOT NULL, idx INTEGER NOT NULL, start INTEGER, time TIMESTAMP, model TEXT, project TEXT,
    source TEXT, answered BOOLEAN, run INTEGER, rejected BOOLEAN, proven BOOLEAN,
    incident_id TEXT, rule TEXT, trigger TEXT, quote TEXT, said TEXT);
CREATE TABLE lessons (id TEXT NOT NULL, body TEXT);
ALTER TABLE sessions ADD COLUMN trouble INTEGER DEFAULT 0;
ALTER TABLE sessions ADD COLUMN reason TEXT DEFAULT '';
ALTER TABLE sessions ADD COLUMN outcome TEXT;
ALTER TABLE sessions ADD COLUMN worst_at INTEGER;
ALTER TABLE sessions ADD COLUMN dated BOOLEAN DEFAULT FALSE;
ALTER TABLE annotations ADD COLUMN incident TEXT;
ALTER TABLE annotations ADD COLUMN missed BOOLEAN;
ALTER TABLE annotations ADD COLUMN tags TEXT;
ALTER TABLE annotations ADD COLUMN words TEXT
"""
_SIXTH_KEYS = """
ALTER TABLE exchanges ADD PRIMARY KEY (session_id, idx);
ALTER TABLE lessons ADD PRIMARY KEY (id);
CREATE INDEX ON exchanges (time)
"""


def _keep_session_budget(db: Db, shared: bool) -> None:
    """A judge's `token_budget` was 20,000 where the profile left it out. The active one now says so."""
    body = db.value("SELECT body FROM profiles WHERE version = ?", Profiles.active_version(db))
    data = json.loads(body or "{}")
    if (judge := data.get("sdxs", {}).get("judge")) and "token_budget" not in judge:
        judge["token_budget"] = 20_000
        profile, note = Profile.load(data), "The judge's budget for a session, written out"
        row = {"version": profile.version, "author": "SDX-S", "note": note, "body": profile.compact()}
        db.insert("profiles", [row | {"saved_at": now(), "activated_at": now()}])


def _cut_long_texts(db: Db, shared: bool) -> None:
    """Into a new table, since DuckDB would still read the long texts of rows that were only deleted."""
    for table in pieces.KEYS:
        long = f"length(body) > {pieces.SIZE}" + f" OR length(text) > {pieces.SIZE}" * (table == "messages")
        if not (ids := db.query(f"SELECT DISTINCT session_id FROM {table} WHERE {long}")):
            continue
        db.query(f"CREATE TABLE long_rows AS SELECT * FROM {table} WHERE {long}")
        if not shared:
            db.query(f"CREATE OR REPLACE TABLE {table} AS SELECT * FROM {table} WHERE NOT ({long})")
        else:
            db.query(f"DELETE FROM {table} WHERE {long}")
        for start in range(0, len(ids), 20):
            some = [row["session_id"] for row in ids[start : start + 20]]
            pieces.insert(db, table, db.among("SELECT * FROM long_rows WHERE session_id IN ?", some))
        db.query("DROP TABLE long_rows")


# For both engines, for PostgreSQL alone, and what SQL cannot say.
STEPS = [
    (_FIRST, _FIRST_KEYS, None),
    (_SECOND, "", None),
    (_THIRD, _THIRD_KEYS, _cut_long_texts),
    (_FOURTH, "", None),
    (_FIFTH, "ALTER TABLE spending ADD PRIMARY KEY (day)", _keep_session_budget),
    (_SIXTH, _SIXTH_KEYS, None),
]
BY_SESSION = (
    "messages",
    "events",
    "annotations",
    "fragments",
    "pieces",
    "threads",
    "answers",
    "exchanges",
    "incidents",
    "triage",
    "jobs",
)
_OF_TEAM = ("deleted", "profiles", "profile_log", "members", "options", "spending", "lessons")
TABLES = ("sessions", *BY_SESSION, *_OF_TEAM)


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
    duck = engine if applied and isinstance(engine, Duck) else None
    with duck.unlimited() if duck else nullcontext():  # an earlier format may hold rows of any size
        if duck:
            duck.copy_to(duck.path.with_name(f"{duck.path.name}.format-{applied}.backup"))
        _apply(engine)


def _apply(engine: Engine) -> None:
    with engine.write("migrations") as db:
        applied = _applied(db)
        db.query("CREATE TABLE IF NOT EXISTS migrations (number INTEGER, time TIMESTAMP)")
        for number, (common, keys, rest) in enumerate(STEPS[applied:], applied + 1):
            for statement in f"{common};{keys if engine.shared else ''}".split(";"):
                if statement.strip():
                    db.query(statement)
            if rest:
                rest(db, engine.shared)
            db.query("INSERT INTO migrations VALUES (?, ?)", number, now())
        if 0 < applied < 6:  # it uses today's readers, so it comes after every step
            backfill.exchanges_and_trouble(db)
