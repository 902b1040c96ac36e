"""What goes wrong around a real server."""

import os
import random
import resource
import shutil
import threading

import pytest

from sdxs import Profile
from sdxs.store import Store
from tests.cases import LIE, conversation, jsonl
from tests.crashing import Load, kill_repeatedly, until
from tests.serving import ForkedServer, Server
from tests.talk import answer, user
from tests.upstream import Reply, Upstream

pytestmark = pytest.mark.slow
KILLS = int(os.environ.get("SDXS_TEST_KILLS", "2"))  # CI asks for 20


@pytest.fixture
def upstream():
    with Upstream("Hello there.") as started:
        started.env = {"SDXS_OPENAI_UPSTREAM": f"{started.url}/v1", "SDXS_ANTHROPIC_UPSTREAM": started.url}
        yield started


def refusal(server):
    """What a start that must fail says."""
    assert server.launch().wait(120) == 2
    assert "Traceback" not in server.log
    return server.log


def test_kill_9_loses_no_acknowledged_write(tmp_path, upstream):
    server = ForkedServer(tmp_path, **upstream.env)
    load = kill_repeatedly(server, KILLS, random.Random(1))
    assert len(load.verify(server.env["SDXS_DB"])) > KILLS


def test_a_pending_check_resumes_after_kill_9(tmp_path, upstream):
    server, thinking = ForkedServer(tmp_path, **upstream.env), threading.Event()
    with Store(server.env["SDXS_DB"]) as store:
        profile = Profile.load({"sdxs": {"tiers": ["rules", "judge"], "judge": {"model": "m"}}})
        store.profiles.save(profile, "admin", activate=True)
        store.save([conversation(LIE, "s")])
    upstream.script(lambda request: thinking.wait(120) and Reply(status=500))
    server.start()
    until(lambda: upstream.requests)
    server.kill()
    thinking.set()
    with server:
        until(lambda: "judge tier could not run" in server.http.get("/api/sessions/s").text)


def test_a_second_instance_and_a_damaged_file_get_a_plain_message(server, tmp_path):
    server.http.post("/api/sessions", content=jsonl(s=LIE))
    assert "in use by another process" in refusal(ForkedServer(tmp_path))
    assert server.cli("export", "--session", "s").returncode == 0
    (damaged := tmp_path / "damaged").write_bytes(b"?" * 20_000)
    assert "is damaged" in refusal(ForkedServer(tmp_path, SDXS_DB=str(damaged)))
    assert damaged.read_bytes() == b"?" * 20_000


def test_a_read_only_folder_gets_a_plain_message(tmp_path):
    prefix = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    if prefix and not shutil.which("setpriv"):
        pytest.skip("as root it needs setpriv, to be bound by permissions")
    (folder := tmp_path / "kept").mkdir()
    Store(folder / "db").close()
    before = (folder / "db").read_bytes()
    folder.chmod(0o555)
    try:
        assert "read-only" in refusal(Server(tmp_path, prefix=prefix, SDXS_DB=str(folder / "db")))
    finally:
        folder.chmod(0o755)
    assert (folder / "db").read_bytes() == before


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to cap the size of files")
def test_a_full_disk_refuses_writes_keeps_the_data_and_heals(server):
    def cap(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    big = jsonl(big=user(random.Random(1).randbytes(400_000).hex()) + answer("Received."))
    server.http.post("/api/sessions", content=jsonl(s=LIE))
    cap(100_000)
    refused = server.http.post("/api/sessions", content=big)
    assert (refused.status_code, "disk is full" in refused.text) == (503, True)
    cap(resource.RLIM_INFINITY)
    assert server.http.get("/api/stats").json()["sessions"] == 1
    assert server.http.post("/api/sessions", content=big).status_code == 200
    server.kill()
    assert server.start().http.get("/api/stats").json() == {"sessions": 2, "answers": 3, "incidents": 1}


def test_sigterm_cuts_an_endless_stream_and_keeps_its_record(serve, upstream):
    upstream.script(Reply("Half of an answer", hold=(hold := threading.Event())))
    server = serve(SDXS_DRAIN_SECONDS="1", **upstream.env)
    body = {"model": "m", "messages": user("Hi"), "stream": True}
    with server.http.stream(
        "POST", "/v1/chat/completions", json=body, headers={"X-SDXS-Session": "s"}
    ) as reply:
        lines = reply.iter_lines()
        assert any("Half" in line for line in lines)
        server.process.terminate()
        server.process.wait(50)
    hold.set()
    assert "Traceback" not in server.log
    with Store(server.env["SDXS_DB"]) as store:
        cut = store.session("s").messages[-1]
    assert cut.text.startswith("Half") and cut.interrupted


@pytest.mark.postgres
def test_two_processes_share_postgres_through_a_kill_and_a_restart(serve, postgres, upstream):
    url = postgres.database()
    one, other = (serve(SDXS_DB=url, **upstream.env) for _ in range(2))

    said = []
    for turn in range(6):  # one chat, whose calls reach either process
        said += user(f"Question {turn}")
        reply = (one, other)[turn % 2].http.post(
            "/v1/chat/completions", json={"model": "m", "messages": said}
        )
        said.append(reply.json()["choices"][0]["message"])
    until(lambda: one.http.get("/api/stats").json()["answers"] >= 6)
    [chat] = other.http.get("/api/sessions").json()["items"]
    stored = one.http.get(f"/api/sessions/{chat['id']}").json()["messages"]
    assert [message["content"] for message in stored] == [message["content"] for message in said]
    one.http.delete(f"/api/sessions/{chat['id']}")

    with Load(one.url, other.url).running() as load:
        load.wait_for_each_kind()
        one.kill()
        load.wait_for_each_kind()
        postgres.stop()
        try:
            assert other.http.get("/api/health").status_code == 503
        finally:
            postgres.start()
        until(lambda: other.http.get("/api/health").status_code == 200)
        load.wait_for_each_kind()
    load.verify(url)
