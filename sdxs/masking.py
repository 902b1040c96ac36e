"""The one filter: keys, tokens and private keys are masked before anything is stored."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel

MASK = "[secret]"
_SHORTEST = 8
_OPAQUE = "signatures"  # the field of a model's reasoning that only its provider can read
_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt]))"  # also after a line break that JSON has escaped
_QUOTE = r"(?:\\?[\"'`])?"
_TYPE = r"(?:(?:: ?| )&?(?i:'static )?(?i:(?:Final\[|Optional\[)?(?:secret)?str(?:ing)?\]?(?: \| None)?))?"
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
        r"(?i:(?:api|access|private)[_ -]?key|secret(?:[_ -]?key)?|token|passw(?:or)?d)"
        rf"{_QUOTE}[\]*]{{0,2}}{_TYPE}[ \t]{{0,40}}(?::=|=>|[:=])\*{{0,2}}[ \t]{{0,40}}{_QUOTE}"
        r"(?P<secret>[\w+/-]{20,}+=*+)(?![(\[]|\.\w)"
    ),
    ("hooks.slack.com",): r"hooks\.slack\.com/services/(?P<secret>[\w/]{30,})",
}
_KINDS = [
    *((marks, re.compile(f"{_START}(?P<secret>{body})", re.ASCII)) for marks, body in _ISSUED.items()),
    *((marks, re.compile(body, re.ASCII)) for marks, body in _NAMED.items()),
]
_URL_PASSWORD = re.compile(
    r"://(?P<user>[^\s:/?#@\"'\\]{0,64}):(?P<secret>[^\s/?#@\"'\\,]{1,128})(?=@[\w\[$<{])"
)
# A variable, a blank to fill in, or the word for it.
_STAND_IN = re.compile(
    r"\$[A-Z_][A-Z_\d]*|\$[a-z_]+|.*(?:\$?[{<][\w .:-]*[}>]|\$\().*|%s|\[.*\]|[*.…xX]+|REDACTED"
    r"|(?i:[a-z_-]*(?:pass(?:word|wd)?|pwd?|secret|token|key)(?:[_-]here)?|[a-z_-]*пароль)"
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\{1,2}[nr]){0,20}+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version): [\w ,.-]++))++"
    r"(?:(?:[\sA-Za-z0-9+/=]|\\{1,2}[nr]){0,60}-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SPOKEN = re.compile(r"(?!.*[^aeiouy]{5})(?=.*[aeiouy])(?=.*[g-z])[a-z]{3,14}")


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
    return _URL_PASSWORD.sub(_hide_password, text) if "@" in text else text


def _hide(match: re.Match[str]) -> str:
    """A placeholder or a name made of words is no secret."""
    secret = match["secret"]
    unpronounceable = any(map(str.isdigit, secret)) or sum(map(str.isupper, secret)) * 3 > len(secret)
    return _hidden(match) if unpronounceable and not _is_name(secret) else match[0]


def _is_name(text: str) -> bool:
    """Whether it is mostly words, in a path, a branch or camel case. A random key falls into tiny parts."""
    parts = _PART.findall(text)
    spoken = [part for part in parts if _SPOKEN.fullmatch(part.lower())]
    calm = text.isupper() or sum(map(str.isupper, text)) * 3 < len(text)
    return calm and sum(map(len, spoken)) >= 0.62 * sum(map(len, parts)) and len(parts) * 3.4 <= len(text)


def _hide_password(match: re.Match[str]) -> str:
    return (
        match[0]
        if match["secret"] == match["user"] or _STAND_IN.fullmatch(match["secret"])
        else _hidden(match)
    )


def _hidden(match: re.Match[str]) -> str:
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
        fields = ((name, old) for name, old in vars(value).items() if old and name != _OPAQUE)
        changed = {name: new for name, old in fields if (new := masked(old)) is not old}
        result = value.model_copy(update=changed) if changed else value
    return result  # type: ignore[no-any-return, unused-ignore]
