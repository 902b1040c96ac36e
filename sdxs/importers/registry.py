"""The JSON formats, in the order in which a record is tried against them."""

from sdxs.importers.base import Log, Whole
from sdxs.importers.formats import api, archive, chatgpt, claude_ai, open_webui, sharegpt
from sdxs.importers.formats.claude_code import ClaudeCode
from sdxs.importers.formats.codex import Codex
from sdxs.importers.formats.rows import Rows
from sdxs.importers.traces import langfuse, otel
from sdxs.importers.traces.spans import Spans
from sdxs.wire.values import Json

Format = Whole | Spans | type[Log]

FORMATS: tuple[Format, ...] = (
    archive.FORMAT,
    chatgpt.FORMAT,
    claude_ai.FORMAT,
    open_webui.FORMAT,
    sharegpt.FORMAT,
    langfuse.FORMAT,
    otel.FORMAT,
    ClaudeCode,
    Codex,
    api.FORMAT,
    Rows,
)


def detect(record: Json, memory: dict[str, str]) -> Format | None:
    if "codex" in memory and Rows.matches(record):  # an early rollout's items are bare
        return Codex
    return next((format for format in FORMATS if format.matches(record)), None)
