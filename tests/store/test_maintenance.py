from datetime import UTC, datetime, timedelta

import pytest

from sdxs import InputError, settings
from sdxs.errors import Unavailable
from sdxs.protocol.archive import Annotation
from sdxs.protocol.messages import Conversation, Message
from sdxs.store import Store, connect, engine, migrations
from sdxs.store.jobs import row
from tests.cases import LIE, conversation
from tests.serving import free_port


def dated(id, days, text="Hello"):
    message = Message(role="user", text=text, time=datetime.now(UTC) - timedelta(days))
    return Conversation(id=id, messages=(message,))


def test_deleting_leaves_only_a_hash_of_the_id(any_store):
    any_store.save([conversation(LIE, "s")])
    any_store.annotations.add("s", Annotation(target="incident", index=3, verdict="false_alarm"))
    assert any_store.maintenance.delete(["s"]) == 1
    with any_store.engine.read() as db:
        assert [table for table in migrations.TABLES if db.query(f"SELECT 1 FROM {table}")] == ["deleted"]
    assert any_store.save([conversation(LIE, "s")])[0].incidents == 1


def test_deleting_takes_the_sessions_files_and_no_others(store):
    for id in "a", "b":
        (settings.playground_folder() / id / "files").mkdir(parents=True)
    store.save([conversation(LIE, id) for id in ("a", "b", "..")])
    store.maintenance.delete(["a", ".."])
    assert [folder.name for folder in settings.playground_folder().iterdir()] == ["b"]


def test_retention_spares_the_recent_and_the_annotated(any_store):
    any_store.save([dated("old", 40), dated("noted", 40), dated("new", 10)])
    any_store.annotations.add("noted", Annotation(comment="Keep."))
    assert len(any_store.maintenance.older(30)) == any_store.maintenance.delete_older(30) == 1
    assert any_store.head("noted") and any_store.head("new")


def test_compacting_removes_deleted_text_from_the_disk(tmp_path):
    def on_disk():
        return any(b"Rumpelstiltskin" in path.read_bytes() for path in tmp_path.iterdir())

    with Store(tmp_path / "db") as store:
        store.save([dated("gone", 0, "Rumpelstiltskin"), conversation(LIE, "kept")])
        store.maintenance.delete(["gone"])
        assert on_disk()
        store.maintenance.compact()
        assert not on_disk()
        assert store.head("kept").incidents == 1


def test_a_backup_of_an_open_store_restores(any_store, tmp_path):
    any_store.save([conversation(LIE, "s")])
    any_store.annotations.add("s", Annotation(comment="Before."))
    token, before = any_store.members.add("ann", "admin"), any_store.session("s")
    any_store.maintenance.backup(tmp_path / "it's a backup")
    any_store.maintenance.delete(["s"])
    with pytest.raises(InputError, match="already exists"):
        any_store.maintenance.backup(tmp_path / "it's a backup")
    with Store(tmp_path / "it's a backup") as restored:
        assert restored.session("s") == before
        assert restored.members.holder(token).name == "ann"


def test_moving_keeps_everything_and_refuses_a_used_target(store, location):
    store.save([conversation(LIE, "s")])
    store.annotations.add("s", Annotation(target="incident", index=3, verdict="false_alarm"))
    target = connect(str(location))
    store.maintenance.copy_into(target)
    with pytest.raises(InputError, match="already holds data"):
        store.maintenance.copy_into(target)
    target.close()
    with Store(location) as moved:
        assert moved.session("s") == store.session("s")


def test_a_migration_backs_up_first_and_an_older_version_then_refuses(tmp_path, monkeypatch):
    path = tmp_path / "db"
    with Store(path) as store:
        store.save([conversation(LIE, "s")])
    with monkeypatch.context() as later:
        later.setattr(migrations, "STEPS", [*migrations.STEPS, ("CREATE TABLE more (x INTEGER)", "", None)])
        Store(path).close()
    [backup] = tmp_path.glob("*.backup")
    with Store(backup) as store:
        assert store.head("s").incidents == 1
    before = path.read_bytes()
    with pytest.raises(InputError, match="newer SDX-S"):
        Store(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage", [lambda data: b"not a database" * 500, lambda data: data[:5000] + b"x" * 90000]
)
def test_a_damaged_file_is_named_and_left_as_it_is(tmp_path, damage):
    path = tmp_path / "db"
    Store(path).close()
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(InputError, match="is damaged"):
        Store(path)
    assert path.read_bytes() == damaged


def test_a_failed_write_leaves_nothing(any_store):
    with pytest.raises(ZeroDivisionError), any_store.engine.write() as db:
        db.insert("jobs", [row("review", "s", {})])
        raise ZeroDivisionError
    assert any_store.jobs.pending() == {}


def test_a_job_is_claimed_once_until_its_claim_runs_out(any_store):
    with any_store.engine.write() as db:
        db.insert("jobs", [row("review", "s", {"n": 1})])
    [job] = any_store.jobs.claim("review", 5, 600)
    assert any_store.jobs.claim("review", 5, 600) == []
    any_store.jobs.postpone([job], -1)
    [again] = any_store.jobs.claim("review", 5, 600)
    assert (again.body, again.attempts) == ({"n": 1}, 2)
    any_store.jobs.finish([again])
    assert any_store.jobs.pending() == {}


def test_the_queue_of_writers_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "WAITING_WRITERS", 1)
    with Store(tmp_path / "db") as store, store.engine.write(), pytest.raises(Unavailable, match="too many"):
        store.save([conversation(LIE, "s")])


@pytest.mark.parametrize(
    "url", ["postgresql://u:s3cretpw@127.0.0.1:{port}/x", "postgresql://u:s3cretpw@[bad/x"]
)
def test_a_bad_url_is_explained_without_its_password(url):
    pytest.importorskip("psycopg", reason="needs the `postgres` extra")
    with pytest.raises(InputError, match="PostgreSQL") as raised:
        Store(url.format(port=free_port()))
    assert "s3cretpw" not in str(raised.value)


def test_retention_deletes_no_more_than_was_confirmed(store):
    store.save([dated("counted", 40)])
    confirmed = store.maintenance.older(30)
    store.save([dated("came later", 40)])
    assert (store.maintenance.delete_older(30, confirmed), store.maintenance.older(30)) == (1, ["came later"])


def test_many_long_live_sessions_are_not_assessed_anew_at_each_turn(store):
    sessions = [store.live(f"s{number}") for number in range(6)]
    for live in sessions:
        live.append(Message(role="tool", text="x" * 900_000))
    monitors = [live.monitor for live in sessions]
    for live in sessions:
        live.append(Message(role="user", text="Go on."))
    assert all(live.monitor is monitor for live, monitor in zip(sessions, monitors, strict=True))
