"""`sdxs.Chat` round real SDK clients."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from sdxs import Chat, InputError, ProviderError
from tests.chat.stage import BAD, GOOD, RULE, TASK
from tests.hindsight.test_reactions import TRIES
from tests.upstream import Reply, Upstream

README = Path(__file__).parents[2] / "README.md"


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server


@pytest.fixture(params=["openai", "anthropic"])
def client(request, upstream):
    if request.param == "openai":
        from openai import OpenAI

        return OpenAI(api_key="k", base_url=f"{upstream.url}/v1", max_retries=0)
    from anthropic import Anthropic

    return Anthropic(api_key="k", base_url=upstream.url, max_retries=0)


def test_the_readmes_lines_recover_an_answer(upstream, monkeypatch, capsys):
    (snippet,) = (
        code
        for code in re.findall(r"```python\n(.*?)```", README.read_text(encoding="utf-8"), re.S)
        if "Chat(" in code
    )
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{upstream.url}/v1")
    upstream.script("It is Bergen.", '{"capital": "Oslo"}')
    exec(snippet, {})
    assert capsys.readouterr().out == '{"capital": "Oslo"}\n'
    assert len(upstream.requests) == 2


def test_a_client_goes_through_feedback_and_reset_with_its_tools(client, upstream):
    def find_topic(word: str) -> dict:
        """Find the topic that a word belongs to."""
        return {word: "billing"}

    upstream.script(Reply(calls=[("find_topic", {"word": "invoice"})]), *BAD[:2], GOOD)
    reply = Chat(client, "m", system=RULE, tools=[find_topic], temperature=0).send(TASK)
    assert (reply.ok, reply.text, reply.assessment.lights["INSTRUCTIONS"]) == (True, GOOD, "OK")
    last = upstream.requests[-1]
    assert last.body["temperature"] == 0
    assert "Find the topic" in last.text and "call_1_0" in last.text and BAD[0] not in last.text


def test_the_profiles_oracles_hold_in_assist_mode(client, upstream, tmp_path):
    profile = {"sdxs": {"oracles": [{"kind": "file", "value": "plan.txt"}]}}
    upstream.script("The plan is ready.", "The plan is in plan.txt now.")
    chat = Chat(client, "m", mode="assist", profile=profile, folder=tmp_path)
    assert not chat.send("Make a plan.").ok
    assert "plan.txt does not exist" in chat.next_step
    (tmp_path / "plan.txt").write_text("Go.")
    assert chat.recover().ok


def test_a_cut_stream_is_never_a_good_answer(client, upstream):
    upstream.script(Reply(status=429), Reply(GOOD, cut="clean"))
    chat = Chat(client, "m", system=RULE)
    with pytest.raises(ProviderError, match="rate limit"):
        chat.send(TASK)
    reply = chat.resume()
    assert (reply.text, reply.ok, reply.assessment.blocked) == (GOOD, False, True)


def test_a_cut_attempt_ends_the_turn_and_its_step_is_offered_again(client, upstream):
    upstream.script(BAD[0], Reply('{"to', cut="broken"), GOOD)
    chat = Chat(client, "m", system=RULE)
    reply = chat.send(TASK)
    assert (reply.text, reply.assessment.state, len(upstream.requests)) == (BAD[0], "RECOVERY", 2)
    assert reply.ended and reply.findings[0].quote in BAD[0]
    assert chat.recover().ok


def test_a_safe_stop_is_released_by_name(client, upstream):
    upstream.script(*BAD)
    chat = Chat(client, "m", system=RULE)
    assert chat.send(TASK).assessment.state == "SAFE-STOP"
    with pytest.raises(InputError, match="action"):
        chat.release("Done by hand", by="Ada", action="shrug")
    chat.release("Done by hand", by="Ada")
    assert chat.monitor.state == "STABLE"


def test_the_wrapper_loads_no_sdk_store_or_streamlit():
    heavy = {"openai", "anthropic", "duckdb", "streamlit"}
    code = f"import sys; from sdxs import Chat; print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_second_rejection_resets(client, upstream):
    upstream.script(*TRIES)
    chat = Chat(client, "m")
    for text in ("The export button does nothing. Fix it.", "It still doesn't work.", "Still broken."):
        chat.send(text)
    assert [len(request.body["messages"]) for request in upstream.requests] == [1, 3, 1]
