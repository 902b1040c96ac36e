"""What to copy for each way in, with this server's address filled in."""

import shlex
from pathlib import Path
from typing import NamedTuple

from sdxs import settings


class Snippet(NamedTuple):
    explanation: str
    language: str
    code: str


def snippets(base: str, sign_in_required: bool) -> dict[str, Snippet]:
    ingest = f"{base}/ingest/YOUR_INGEST_TOKEN" if sign_in_required else base
    header = ' -H "X-SDXS-Token: YOUR_INGEST_TOKEN"' if sign_in_required else ""
    location = settings.database()  # a URL may hold a password
    database = (
        "YOUR_DATABASE_URL"
        if settings.is_postgres(location)
        else shlex.quote(str(Path(location).expanduser().absolute()))
    )
    proxy = (
        "Change the base URL and nothing else. Calls pass unchanged, with your own key, to {}."
        " The optional `X-SDXS-Session` header names the session, and"
        " `X-SDXS-Mode: assist` or `auto` adds recovery."
    )
    return {
        "OpenAI": Snippet(
            proxy.format("OpenAI, or the address in `SDXS_OPENAI_UPSTREAM`"),
            "python",
            f'from openai import OpenAI\n\nclient = OpenAI(base_url="{ingest}/v1")',
        ),
        "Anthropic": Snippet(
            proxy.format("Anthropic, or the address in `SDXS_ANTHROPIC_UPSTREAM`"),
            "python",
            f'from anthropic import Anthropic\n\nclient = Anthropic(base_url="{ingest}")',
        ),
        "OpenTelemetry": Snippet(
            "Point an OTLP/HTTP exporter here. GenAI and OpenInference spans become sessions, provided that"
            " the instrumentation records the messages' content.",
            "bash",
            f"export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={ingest}/v1/traces\n"
            "export OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf",
        ),
        "Coding agents": Snippet(
            "Follow an agent's logs as they grow. Run this on the machine that runs SDX-S.",
            "bash",
            f"export SDXS_DB={database}\n"
            "sdxs import --watch ~/.claude/projects   # Claude Code\n"
            "sdxs import --watch ~/.codex/sessions    # Codex",
        ),
        "HTTP": Snippet(
            "Post any file that can be imported. The reply lists its sessions once they are stored.",
            "bash",
            f"curl{header} --data-binary @conversations.jsonl {base}/api/sessions",
        ),
        "Python": Snippet(
            "Check a conversation inside your own program. This needs no server, and stores nothing.",
            "python",
            "from sdxs import Monitor\n\n"
            "monitor = Monitor()\n"
            'monitor.observe({"role": "user", "content": "Our budget is $500."})\n'
            'result = monitor.observe({"role": "assistant", "content": "Your budget is $900."})\n'
            "print(result.state, [finding.expected for finding in result.findings])",
        ),
    }
