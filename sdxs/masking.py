"""The one filter: keys, tokens and private keys are masked before anything is stored."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel

MASK = "[secret]"
_SHORTEST = 16
_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt]))"  # also after a line break that JSON has escaped
_T = TypeVar("_T")

# Each kind is searched for only where one of its marks occurs, which keeps ordinary text fast.
_ISSUED = {
    ("sk-",): r"sk-[\w-]{20,}",
    ("k_live_", "k_test_", "whsec_"): r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"): r"(?:gh[pousr]|github_pat)_\w{30,}",
    ("glpat-", "xai-", "pplx-", "pypi-", "gocspx-"): r"(?:glpat|xai|pplx|pypi|GOCSPX)-[\w-]{20,}",
    ("xox", "xapp-"): r"(?:xox[abeprs]|xapp)-[\w-]{16,}",
    ("akia", "asia"): r"A[KS]IA[A-Z0-9]{16}\b",
    ("aiza", "ya29.", "aqvn", "y0_"): r"(?:AIza|ya29\.|AQVN|y0_)[\w-]{30,}",
    ("hf_", "npm_", "gsk_"): r"(?:hf|npm|gsk)_[A-Za-z0-9]{30,}",
    ("sdxs_",): r"sdxs_[\w-]{40,}",
    ("sg.",): r"SG\.[\w-]{20,}\.[\w-]{30,}",
    ("eyj",): r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}",
    (":aa",): r"(?:bot)?\d{8,11}:AA[\w-]{30,}",
}
_NAMED = {
    ("bearer ", "basic "): r"(?i:bearer|authorization: basic) (?P<secret>[\w.~+/-]{20,}=*)",
    ("key", "secret", "token", "passw"): (
        r"(?i:api[_-]?key|access[_-]?key|secret(?:[_-]?key)?|(?:access|auth|api|bot|refresh)[_-]?token|password)"
        r"\\?[\"']?[ \t]{0,3}[:=][ \t]{0,3}\\?[\"']?(?P<secret>[\w+/-]{20,}+=*)(?![.(])"
    ),
    ("hooks.slack.com",): r"hooks\.slack\.com/services/(?P<secret>[\w/]{30,})",
}
_KINDS = [
    *((marks, re.compile(f"{_START}(?P<secret>{body})", re.ASCII)) for marks, body in _ISSUED.items()),
    *((marks, re.compile(body, re.ASCII)) for marks, body in _NAMED.items()),
]
_URL_PASSWORD = re.compile(r"(://[^\s:/@\"\\]{0,64}:)(?=[^\s/@]{0,128}\d)[^\s/@\"\\${<]{8,128}(?=@)")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\{1,2}[nr]){0,20}+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version): [\w ,.-]++))++"
    r"(?:(?:[\sA-Za-z0-9+/=]|\\{1,2}[nr]){0,60}-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)
_WORDS = re.compile(r"(?:(?:[a-z]+|[A-Z]+)\d{0,4}[-_/]+){2,}(?:[a-z]*|[A-Z]*)\d{0,4}")


def mask(text: str) -> str:
    """Masking twice changes nothing, and JSON stays valid."""
    if len(text) < _SHORTEST:
        return text
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(MASK, text)
    lower = text.lower()
    for marks, pattern in _KINDS:
        for mark in marks:
            if mark in lower:
                text = pattern.sub(_hide, text)
                break
    return _URL_PASSWORD.sub(rf"\1{MASK}", text) if "@" in text else text


def _hide(match: re.Match[str]) -> str:
    """A placeholder or a name made of words is no secret."""
    secret = match["secret"]
    unpronounceable = any(map(str.isdigit, secret)) or sum(map(str.isupper, secret)) * 3 > len(secret)
    if not unpronounceable or _WORDS.fullmatch(secret):
        return match[0]
    return match[0][: match.start("secret") - match.start()] + MASK


def masked(value: _T) -> _T:
    """A record, or a tuple of them, with every text in it masked. The same object if none changes."""
    result: Any = value
    if isinstance(value, str):
        result = text if (text := mask(value)) != value else value
    elif isinstance(value, tuple):
        items = tuple(map(masked, value))
        result = items if any(new is not old for new, old in zip(items, value, strict=True)) else value
    elif isinstance(value, BaseModel):
        changed = {name: new for name, old in vars(value).items() if old and (new := masked(old)) is not old}
        result = value.model_copy(update=changed) if changed else value
    return result  # type: ignore[no-any-return, unused-ignore]
