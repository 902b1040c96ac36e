"""The Data page's snippets, run as they are shown, against the real app and a scripted model server."""

import os
import shutil
import subprocess
import time

import pytest

from sdxs.ui.snippets import snippets
from tests.upstream import Upstream


def test_the_python_snippet_finds_its_fault(capsys):
    exec(snippets("http://localhost:8501", sign_in_required=False)["Python"].code, {})
    assert capsys.readouterr().out.startswith("UNSTABLE")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_each_way_in_works_with_an_ingest_token(serve, monkeypatch, tmp_path):
    with Upstream("Hello") as upstream:
        server = serve(SDXS_OPENAI_UPSTREAM=f"{upstream.url}/v1", SDXS_ANTHROPIC_UPSTREAM=upstream.url)
        viewer, token = server.member("Vic", "viewer"), server.member("app", "ingest")
        code = {
            name: s.code.replace("YOUR_INGEST_TOKEN", token) for name, s in snippets(server.url, True).items()
        }

        def client(name):
            monkeypatch.setenv(f"{name.upper()}_API_KEY", "test")
            exec(code[name], scope := {})
            return scope["client"]

        client("OpenAI").chat.completions.create(model="m", messages=[{"role": "user", "content": "One"}])
        client("Anthropic").messages.create(
            model="m", max_tokens=9, messages=[{"role": "user", "content": "Two"}]
        )

    (tmp_path / "conversations.jsonl").write_text('{"messages": [{"role": "user", "content": "Three"}]}\n')
    traces = 'curl -f -H "Content-Type: application/json" -d {} "$OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"'
    script = f"{code['HTTP']}\n{code['OpenTelemetry']}\n{traces}"
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, check=True)

    for _ in range(1200):  # the proxy stores a call after it has answered it
        stored = server.http.get("/api/sessions", headers={"X-SDXS-Token": viewer}).json()["items"]
        if len(stored) == 3:
            break
        time.sleep(0.1)
    assert {session["title"] for session in stored} == {"One", "Two", "Three"}


def test_the_snippet_that_follows_logs_names_this_database(tmp_path):
    assert f"SDXS_DB={tmp_path / 'sdxs.duckdb'}" in snippets("http://localhost", False)["Coding agents"].code
