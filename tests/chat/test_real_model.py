"""A chat through each SDK adapter with a real model on llama-server."""

import json
import os
import shutil
import subprocess
import time

import httpx2
import pytest

from sdxs.chat.loop import Loop, MemorySession
from sdxs.chat.providers import connect, list_models
from sdxs.protocol.messages import Message
from tests.serving import free_port

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def address():
    program, weights = shutil.which("llama-server"), os.environ.get("SDXS_TEST_GGUF")
    if not (program and weights):
        pytest.skip("needs llama-server on PATH and a model in SDXS_TEST_GGUF")
    port = free_port()
    options = ["-m", weights, "--host", "127.0.0.1", "--port", str(port), "-c", "1024", "-np", "1", "-t", "1"]
    server = subprocess.Popen([program, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not healthy(port):
            assert server.poll() is None, "llama-server did not start"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def healthy(port):
    try:
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).status_code == 200
    except httpx2.TransportError:
        return False


@pytest.mark.parametrize(("kind", "path"), [("openai", "/v1"), ("anthropic", "")])
def test_a_real_model_holds_a_chat_of_two_turns(address, kind, path):
    model = connect(kind, "local", base_url=address + path, temperature=0, max_tokens=30)
    session, pieces = MemorySession(), []
    session.append(Message(role="system", text="Answer briefly."))
    loop = Loop(session, model, mode="observe", on_text=pieces.append)
    first = loop.send("What is the capital of France?")
    assert first.ok and "Paris" in first.text and "".join(pieces) == first.text
    assert "Rome" in loop.send("And of Italy?").text
    assert session.monitor.messages[-1].input_tokens > session.monitor.messages[2].input_tokens > 0
    cut = model.reply([Message(role="user", text="Tell a long story.")], max_tokens=3)
    assert "token limit" in cut.interrupted


@pytest.mark.parametrize("kind", ["compatible", "ollama"])
def test_a_real_server_lists_its_model_keeps_to_a_schema_and_counts_its_cache(address, kind):
    (name,) = list_models(kind, base_url=f"{address}/v1")
    model = connect(kind, name, base_url=f"{address}/v1", temperature=0)
    schema = {"type": "object", "properties": {"yes": {"type": "boolean"}}, "required": ["yes"]}
    asked = [Message(role="user", text="Is Paris in France?")]
    first, again = (model.reply(asked, json_schema=schema, max_tokens=40) for _ in range(2))
    assert isinstance(json.loads(first.text)["yes"], bool)
    assert 0 < again.cached_tokens <= again.input_tokens


def test_a_real_server_holds_a_chat_on_the_responses_api(address):
    model = connect("azure", "local", "any-key", f"{address}/v1", temperature=0, max_tokens=30)
    loop = Loop(MemorySession(), model, mode="observe")
    assert "Paris" in loop.send("What is the capital of France? Answer briefly.").text
    assert "Rome" in loop.send("And of Italy?").text
