"""The tool blocks in a SpecStory answer.

A block may lack its result, its arguments, or everything. A call of which too little is told gets a name that
says nothing of what it does, so that the checks take it to have possibly done anything.
"""

import html
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from sdxs.importers.formats.transcript.markup import bounded, outside_code, trimmed

_WRAPPED = re.compile(r"^<(tool-use|think)\b([^>\n]{0,300}+)>(.*?)(?:</\1>|(?=^<tool-use\b)|\Z)", re.M | re.S)
_RULE = re.compile(r"(?<=\n\n)--- *+$", re.M)
_NAME = re.compile(r'data-tool-name="([^"\n]{1,100})"|Tool use: \*\*([^*\n]{1,100})\*\*')
_HEADING = re.compile(r"<summary>[^\n]{0,2000}?</summary>|Tool use: \*\*.*+")
_TAG = re.compile(r"</?(?:details|summary)>")
_FILE = re.compile(r"(?:Read|Edit) file: ([^<\n]{1,500})")
_COMMAND = re.compile(
    r"(?:`{3,9}+(?:bash|sh|shell|powershell)\n(.*?)\n`{3,9}+|`([^`\n]++)`)(?:\s++|\Z)", re.S
)
_FENCED = re.compile(r"`{3,9}+\w*+\n(.*)\n`{3,9}+", re.S)
_SHELL = re.compile(r"(?i)bash|shell|terminal|command")
_BLOCK = re.compile(r"Tool use: \*\*|Tool call (?:timed out|cancel|failed)|<details>\s*+<summary>")


class Use(NamedTuple):
    name: str = "unrecorded"
    arguments: str = "{}"
    result: str = ""


def parts(body: str) -> Iterator[str | Use]:
    """The text and the calls under one header. An empty text stands for a part that is empty."""
    if not (blocks := bounded(_WRAPPED.finditer(body))):
        yield from _unwrapped(body)
        return
    start, last = 0, ""
    for block in blocks:
        yield from filter(None, _unwrapped(body[start : block.start()]))
        start = block.end()
        if block[1] == "tool-use":
            use = _use(block[2] + block[3], block[3])
            bare = "•" not in block[3] and not _content(block[3])
            if not (bare and last == block[2]):  # some versions write each call again, empty
                yield use
            last = "" if bare else block[2]
    yield from filter(None, _unwrapped(body[start:]))


def _unwrapped(body: str) -> Iterator[str | Use]:
    """Rules divide the parts. One between two texts is the answer's own."""
    body = "\n\n" + trimmed(body)
    rules = bounded(outside_code(body, _RULE.finditer(body), re.Match.start))
    texts: list[str] = []
    for start, end in zip([0, *(r.end() for r in rules)], [*(r.start() for r in rules), None], strict=True):
        part = body[start:end].strip()
        if (use := _plain_use(part)) or not part:
            yield from ["\n\n---\n\n".join(texts)] if texts else []
            yield use or ""
            texts = []
        else:
            texts.append(part)
    yield from ["\n\n---\n\n".join(texts)] if texts else []


def _plain_use(part: str) -> Use | None:
    """A block with no wrapper fills its part, whereas advice and examples stand in prose."""
    if (file := _FILE.fullmatch(part)) and part.startswith("Read"):
        return Use("read_file", _json(path=file[1]))
    if part.startswith("```diff\n") and part.endswith("```"):
        return Use("diff", _json(diff=part))
    if part.startswith("```") and (command := _COMMAND.match(part)):
        output = part[command.end() :]
        return _shell("shell", part) if not output or (output[:4], output[-3:]) == ("```\n", "```") else None
    if _BLOCK.match(part) and (part.startswith("Tool") or part.endswith("</details>")):
        return _use(part, part)
    return None


def _use(named: str, block: str) -> Use:
    name = found[1] or found[2] if (found := _NAME.search(named, 0, 1000)) else ""
    heading = html.unescape(found[0]) if (found := _HEADING.search(block, 0, 3000)) else ""
    content, file = _content(block), _FILE.search(heading)
    if _SHELL.search(name):
        return _shell(name, content)
    if file and file[0].startswith("Edit"):
        return Use(name or "edit_file", _json(path=file[1].strip(), diff=content))
    if file:
        return Use(name or "read_file", _json(path=file[1].strip()), content)
    about = _TAG.sub("", heading).strip() or content[:200]
    return Use(name or Use().name, _json(about=about), content if heading else "")


def _shell(name: str, content: str) -> Use:
    if not (command := _COMMAND.match(content)):
        return Use(arguments=_json(tool=name))
    output = content[command.end() :].removeprefix("Result:").strip()
    fenced = _FENCED.fullmatch(output)
    return Use(name, _json(command=command[1] or command[2]), (fenced[1] if fenced else output).strip())


def _content(block: str) -> str:
    heading = _HEADING.search(block, 0, 3000)
    return html.unescape(_TAG.sub("", block[heading.end() if heading else 0 :])).strip()


def _json(**arguments: str) -> str:
    return json.dumps({key: value for key, value in arguments.items() if value}, ensure_ascii=False)
