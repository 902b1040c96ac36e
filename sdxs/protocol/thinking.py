"""The reasoning that some models write into their content, between `<think>` and `</think>`."""

import re

OPEN, CLOSE = "<think>", "</think>"
_MARK = re.compile(r"^[ \t]*(?P<fence>```)|(?P<line>^[ \t]*)?<think>|(?<![ `'\"(\[])</think>", re.MULTILINE)


def without_thinking(content: str) -> str:
    """The answer alone. A tag in a sentence, in JSON or in a code block is talked about, and stays."""
    if "think>" not in content:
        return content
    kept: list[str] = []
    start = at = _past_space(content, 0)
    unopened = not content.startswith(("{", "["), start)  # a chat template may have written the opening tag
    first, fenced = start, False
    while mark := _MARK.search(content, at):
        at = mark.end()
        if mark["fence"] or fenced:
            fenced ^= bool(mark["fence"])
        elif OPEN not in mark[0]:
            if unopened or mark.start() == start:
                start = at = _past_space(content, at)
            unopened = False
        else:
            unopened = False
            if mark["line"] is None and mark.start() > start:
                continue
            end = content.find(CLOSE, at)
            if end < 0 and mark.start() > start:
                break
            kept.append(content[start : mark.start()])
            start = at = len(content) if end < 0 else _past_space(content, end + len(CLOSE))
    return content if start == first else "".join(kept) + content[start:]


def _past_space(text: str, at: int) -> int:
    while text[at : at + 1].isspace():
        at += 1
    return at
