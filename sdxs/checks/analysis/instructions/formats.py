"""Tells whether an answer is JSON, XML, YAML or CSV, and has the fields that were asked for."""

import csv
import json
import re
from typing import Any
from xml.parsers import expat

from sdxs.checks.analysis.instructions.instruction import Instruction
from sdxs.checks.analysis.text import WORD, fold

_YAML_LINE = re.compile(r"""\s|$|[-#\]}]|(?:[\w.$-]+(?: [\w-]+){0,3}|"[^"]*"):(?: |$)""")
_BRACKETS = {"json": ("{}", "[]"), "xml": ("<>",)}


def plain(text: str) -> str:
    """Letters and digits only, so that case, quotes and bold type do not matter."""
    return re.sub(r"[\W_]+", "", fold(text))


def format_problem(rule: Instruction, text: str) -> tuple[str, str]:
    """What was wanted and what came, or nothing. A code fence around the whole is allowed."""
    name, text = rule.subject.upper(), text.strip()
    pieces = text.split("```", 11)
    fenced = [re.sub(r"^[\w-]{0,20}", "", piece, count=1) for piece in pieces[1::2]]
    whole = text[3:-3].partition("\n")[2] or fenced[0] if text[:3] == text[-3:] == "```" and fenced else text
    spans = [(text.find(pair[0]), text.rfind(pair[1])) for pair in _BRACKETS.get(rule.subject, ())]
    inner = [text[start : end + 1] for start, end in spans if 0 <= start < end]
    error = ""
    for number, candidate in enumerate([whole, *fenced, *inner, text.partition("\n")[2]]):
        try:
            fields = _FIELDS[rule.subject](candidate.strip())
        except (ValueError, RecursionError, expat.ExpatError, csv.Error) as failure:
            error = error or (str(failure) if candidate.lstrip().startswith(("{", "[", "<")) else "")
            continue
        if number and rule.strict:
            return f"{name} alone was asked for", "the answer has other text around it"
        missing = ", ".join(f'"{term}"' for term in rule.terms if plain(term) not in fields)
        return (f"the {name} needs its fields", f"it lacks {missing}") if missing else ("", "")
    return f"{name} was asked for", "the answer is " + (f"not valid: {error}" if error else f"not {name}")


def _json(text: str) -> set[str]:
    keys: set[str] = set()
    todo: list[Any] = [json.loads(text, parse_int=str)]
    while todo:
        value = todo.pop()
        if isinstance(value, dict):
            keys.update(map(plain, value))
            todo += value.values()
        elif isinstance(value, list):
            todo += value
    return keys


def _xml(text: str) -> set[str]:
    if "<!ENTITY" not in text:  # entities are never expanded
        expat.ParserCreate("utf-8").Parse(text.encode(errors="replace"), True)
    return set(WORD.findall(fold(text)))


def _yaml(text: str) -> set[str]:
    """By the shape of its lines: a parser would take any prose for one string."""
    lines = text.split("\n")
    if not text or not all(map(_YAML_LINE.match, lines)):
        raise ValueError("a line is no key and no item")
    return {plain(line.partition(":")[0]) for line in lines}


def _csv(text: str) -> set[str]:
    for delimiter in ",;\t":
        rows = [
            row for row in csv.reader(text.splitlines(), delimiter=delimiter, skipinitialspace=True) if row
        ]
        if rows and len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows):
            return set(map(plain, rows[0]))
    raise ValueError("the rows differ in length")


_FIELDS = {"json": _json, "xml": _xml, "yaml": _yaml, "csv": _csv}
