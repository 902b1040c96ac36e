"""Tells the language of a text: by CLD2, and by its alphabet where it is too short for that."""

import re

import pycld2

from sdxs.checks.languages.files import installed
from sdxs.checks.languages.lexicon import alphabet, lexicon_for

UNKNOWN = "und"  # a language that was not identified, and has no folder
_READ = 800  # characters
_SHORT, _SURE = 12, 600  # words, and the score under which CLD2 often names a kindred language for so few
_NOT_SPEECH = re.compile(r"`[^`\n]{1,200}`|(?<!\S)\S{0,80}(?:[/\\_@=]|\w\.\w)\S*")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_LAST_LATIN = "\u1eff"
_CODES = {"iw": "he", "bh": "hi", "zh-Hant": "zh"}
_LACKS = dict.fromkeys(("sr", "mk"), frozenset("ёйщъыьэюя"))  # letters; CLD2 names these all the same
_NAMES = {code: name.title() for name, code in reversed(pycld2.LANGUAGES)} | {"he": "Hebrew"}


def language_name(code: str) -> str:
    return _NAMES.get(code, "another language")


def detect(text: str, default: str = "") -> str:
    """The ISO 639-1 code of the text's language, or `default` if the text does not tell."""
    words = _WORD.findall(_NOT_SPEECH.sub(" ", text[:_READ].lower().replace("’", "'")))
    other = [word for word in words if not _is_latin(word[0])]
    if len(other) * 5 >= len(words):  # names and terms in Latin letters turn up in every language
        words = other
    if not words:
        return default
    letters = "".join(words)
    fits = [code for code in dict.fromkeys((default, *installed())) if _can_write(code, letters)]
    if fits and len(words) < 3:
        return default if default in fits or words is not other else _usual(fits)
    _, _, guesses = pycld2.detect(" ".join(words), isPlainText=True, bestEffort=not fits)
    _, guess, _, score = guesses[0]
    guess = _CODES.get(guess, guess)
    if guess in installed():
        return str(guess)
    unsure = (len(words) < _SHORT and score < _SURE) or not _LACKS.get(guess, frozenset()).isdisjoint(letters)
    guess = "un" if fits and unsure else guess
    for code in fits if guess != "un" else ():  # on a short text, its function words outvote CLD2
        if len(lexicon_for(code).stopwords.intersection(words)) >= max(2, len(set(words)) * 0.4):
            return code
    if guess != "un":
        return str(guess)
    return (default if default in fits else _usual(fits)) if fits else UNKNOWN


def _is_latin(letter: str) -> bool:
    return letter < "\u0370" or "\u1e00" <= letter <= _LAST_LATIN


def _can_write(code: str, letters: str) -> bool:
    return code in installed() and bool(alphabet(code).fullmatch(letters))


def _usual(fits: list[str]) -> str:
    """Of languages that share an alphabet, the one that was not added later."""
    return next((code for code in fits if lexicon_for(code) is lexicon_for()), fits[0])
