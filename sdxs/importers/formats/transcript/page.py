"""The words of a chat's web page, which are copied along with the conversation."""

import re

from sdxs.importers.formats.transcript.vocabulary import Rank, pattern, speaker

_END = r"[^\S\n]{0,20}(?:\n|\Z)"
_LANGUAGE = r"[a-z][a-z0-9+#-]{0,15}"
_STATUS = re.compile(rf"(?:\s*+(?:> )?[*_]{{0,2}}{pattern('status')}[*_]{{0,2}}(?: ?[>›])?{_END}){{1,5}}")
_CODE = re.compile(
    rf"^(?:{_LANGUAGE}\s{{0,4}}{pattern('copy')}|{pattern('language')}\s{{0,4}}(?i:copy|копировать)"
    rf"|(?i:copy code|с?копировать код)){_END}|\Ajson\n(?=\s{{0,4}}[\[{{])",
    re.M,
)
_BUTTONS = re.compile(rf"(?:\n\s{{0,20}}{pattern('button')}[^\S\n]{{0,20}}){{1,8}}\Z")
_TOP = re.compile(rf"^{pattern('top')}{_END}", re.M)
_FOOT = re.compile(rf"(?<=\n)(?:{pattern('foot')}|(?P<who>[\w .-]{{2,30}}?) {pattern('warning')}){_END}")
_EDGE = 600  # characters at either end of a page


def is_page(preamble: str, ending: str) -> bool:
    return bool(_TOP.search(preamble[:_EDGE]) or _foot(ending))


def without_foot(last: str) -> str:
    return last[: foot.start()].strip() if (foot := _foot(last)) else last


def _foot(text: str) -> re.Match[str] | None:
    """It may be followed by a few words of the page, but not by more of an answer."""
    for foot in _FOOT.finditer(text, max(len(text) - _EDGE, 0)):
        named = not foot["who"] or speaker(foot["who"])[2] == Rank.PRODUCT
        if named and len(text[foot.end() :].split()) < 20:
            return foot
    return None


def answer(text: str) -> str:
    """Without what stands above the answer and above its code."""
    status = _STATUS.match(text)
    return _CODE.sub("", text[status.end() if status else 0 :].strip()).strip()


def without_buttons(text: str) -> str:
    buttons = _BUTTONS.search(text, max(len(text) - _EDGE, 0))
    return text[: buttons.start()].strip() if buttons else text
