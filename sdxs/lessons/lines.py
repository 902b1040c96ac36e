"""Turns a clause into a line for a system prompt, and says whether a line is fit to offer."""

from sdxs.checks.analysis.text import Passage
from sdxs.lessons.language import Language, language, language_code

LONGEST = 160  # characters


def worded(template: str, parts: dict[str, str], speech: Language, condition: str = "") -> str:
    """Empty where the result would not be fit."""
    tail = speech.compile(r"(?:[\s,]+<tail>)+$")
    parts = {name: tail.sub("", _lowered(text)) for name, text in parts.items()}
    if "verb" in parts:
        parts["verb"] = speech.inflected(parts["verb"])
    line = " ".join(template.format(**parts).split())
    if condition:
        line = f"{condition}, {line[:1].lower()}{line[1:]}"
    line = f"{line[:1].upper()}{line[1:]}."
    leans = " " not in line or speech.compile(r"\b<pronoun>\.$").search(line)
    return line if is_fit(line) and not leans else ""


def _lowered(text: str) -> str:
    """Shouting, or the capital of a function word, is taken off. Names such as API and GitHub stay."""
    first = text.partition(" ")[0]
    if text.isupper() and " " in text:
        return text.lower()
    common = first.lower() in Passage(text).lexicon.stopwords and first != "I"
    return first.lower() + text[len(first) :] if common else text


def is_fit(line: str) -> bool:
    """Short, on one line, with no abuse, and saying what to do."""
    speech = language(language_code(line))
    unfit = speech.has("abuse", line) or speech.has("negation", line) or language("en").has("abuse", line)
    return 0 < len(line) <= LONGEST and "\n" not in line and not unfit
