"""Who a label names, and the other words of `words.toml`."""

import re
import tomllib
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from sdxs.importers.formats.words import folded, meanings


class Rank(IntEnum):
    """How surely a name is a speaker's."""

    UNKNOWN = 0  # "Anna"
    LOOSE = 1  # "Answer", "Model"
    COMMON = 2  # "Customer", "Bot"
    PLAIN = 3  # "User", "Assistant"
    PRODUCT = 4  # "Claude"


@cache
def _words() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))


@cache
def listed(name: str, table: str = "lists") -> frozenset[str]:
    return frozenset(folded(entry) for entry in re.split("[;\n]", _words()[table][name]))


@cache
def pattern(name: str) -> str:
    return f"(?i:{'|'.join(_words()['patterns'][name].strip().splitlines())})"


@lru_cache(1024)
def speaker(name: str) -> tuple[str, str, Rank]:
    """The name without "said" or a turn's number, its role if it has one, and its rank."""
    words = re.findall(r"[^\s/_-]+", name)
    words = words[:-1] if len(words) > 1 and folded(words[-1]) in listed("said") else words
    key = folded("".join(words))
    if _is_product([folded(word) for word in words]):
        return key, "assistant", Rank.PRODUCT
    key = key.rstrip("0123456789#№")
    if role := meanings("speakers").get(key):
        return key, role, Rank.PLAIN
    own = (role for role in _words()["speakers"] if key in listed(role, "speakers"))
    if role := meanings("other_speakers").get(key) or next(own, ""):
        return key, role, Rank.LOOSE if key in listed("loose") else Rank.COMMON
    return key, "", Rank.UNKNOWN


def _is_product(words: list[str]) -> bool:
    for start in (0, 1):  # its maker may come first: "Google Gemini", "meta/llama-3"
        for end in (start + 1, start + 2):
            name = "".join(words[start:end])
            if name in listed("products") or re.sub(r"\d\w*", "", name) in listed("products"):
                rest = [word for word in words[end:] if not re.search(r"\d", word)]
                if set(rest) <= listed("variants") and set(words[:start]) <= listed("makers"):
                    return True
    return False
