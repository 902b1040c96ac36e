"""One's own history, under a temporary HOME and an emptied environment."""

import json

import pytest

from tests.browser.helpers import button
from tests.hook.agents import until
from tests.hook.helpers import LIE, claude_log, sdxs
from tests.serving import Server
from tests.talk import answer, user

pytestmark = pytest.mark.slow


@pytest.fixture
def log(tmp_path):
    """A Claude Code log, with a Codex one, an empty one and files that are no logs round it."""
    (project := tmp_path / ".claude/projects/-a-shop").mkdir(parents=True)
    (day := tmp_path / ".codex/sessions/2026/01/02").mkdir(parents=True)
    records = [{"type": "session_meta", "payload": {"id": "c", "cwd": "/a/bakery"}}]
    records += [
        {"type": "response_item", "payload": {"type": "message"} | one}
        for one in user("Hi") + answer("Hello")
    ]
    (day / "rollout-c.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (project / "empty.jsonl").write_text('{"type": "summary", "summary": "Nothing"}\n')
    for stray in (project / "notes.md", tmp_path / ".codex/history.jsonl"):
        stray.write_text("User: private\nAssistant: notes\n")
    return claude_log(project / "s.jsonl", LIE)


def test_the_command_finds_the_logs_and_nothing_else(tmp_path, log):
    done = sdxs(tmp_path, "import", "--find")
    assert (done.returncode, done.stdout) == (0, b"3 logs: 2 sessions (2 new), 1 incident\n")
    assert b"empty.jsonl" in done.stderr
    assert b"2 unchanged" in sdxs(tmp_path, "import", "--find").stdout


def test_with_no_logs_it_says_where_it_looked(tmp_path):
    done = sdxs(tmp_path, "import", "--find")
    assert (done.returncode, b"usual folders of Claude Code" in done.stderr) == (2, True)


@pytest.mark.browser
def test_a_first_start_imports_on_a_click_and_follows_past_a_restart(tmp_path, log, visit):
    def app():
        server = Server(tmp_path)
        server.env = {"HOME": str(tmp_path), "SDXS_DB": server.env["SDXS_DB"]}
        return server

    def messages(server):
        return len(server.http.get("/api/sessions/s").json().get("messages", ()))

    with app() as server:
        page = visit(server.url)
        assert server.http.get("/api/stats").json()["sessions"] == 0
        button(page, "Import my agents' logs").click()
        page.get_by_text("1 incident").first.wait_for()
        assert {head["project"] for head in server.http.get("/api/sessions").json()["items"]} == {
            "",
            "bakery",
        }
    claude_log(log, LIE + user("Thanks. Now the discount."))
    with app() as server:
        assert until(lambda: messages(server) == 5)
        page = visit(f"{server.url}/data?way=computer")
        button(page, "Stop following them").click()
        page.get_by_text("Keep following them").wait_for()
