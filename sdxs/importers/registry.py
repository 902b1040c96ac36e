"""The JSON formats, in the order in which a record is tried against them."""

from sdxs.importers.base import LogFormat, RecordFormat
from sdxs.importers.formats import api, archive, chatgpt, claude_ai, open_webui, opencode, sharegpt
from sdxs.importers.formats.claude_code import ClaudeCode
from sdxs.importers.formats.cline import Cline, ClineDisplay
from sdxs.importers.formats.codex import Codex
from sdxs.importers.formats.copilot_cli import CopilotCli
from sdxs.importers.formats.cursor import Cursor
from sdxs.importers.formats.gemini_cli import GeminiCli
from sdxs.importers.formats.rows import Rows
from sdxs.importers.traces import langfuse, otel
from sdxs.importers.traces.spans import Spans
from sdxs.wire.values import Json

Format = RecordFormat | Spans | type[LogFormat]

FORMATS: tuple[Format, ...] = (
    archive.FORMAT,
    chatgpt.FORMAT,
    claude_ai.FORMAT,
    open_webui.FORMAT,
    sharegpt.FORMAT,
    langfuse.FORMAT,
    otel.FORMAT,
    opencode.FORMAT,
    CopilotCli,
    Cursor,
    Cline,
    ClineDisplay,
    GeminiCli,
    ClaudeCode,
    Codex,
    api.FORMAT,
    Rows,
)
_LOGS = tuple(format for format in FORMATS if isinstance(format, type))


def detect(record: Json, memory: dict[str, str]) -> Format | None:
    if "codex" in memory and Rows.matches(record):  # an early rollout's items are bare
        return Codex
    for log in _LOGS:
        if log.continues(record, memory):
            return log
    return next((format for format in FORMATS if format.matches(record)), None)
