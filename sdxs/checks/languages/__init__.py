"""Word lists, stemmers and the language detector. Each language is a folder of TOML files here."""

from sdxs.checks.languages.detection import detect, language_name
from sdxs.checks.languages.files import ENGLISH, entries, installed, texts
from sdxs.checks.languages.lexicon import Lexicon, alphabet, any_of, lexicon_for

__all__ = [
    "ENGLISH",
    "Lexicon",
    "alphabet",
    "any_of",
    "detect",
    "entries",
    "installed",
    "language_name",
    "lexicon_for",
    "texts",
]
