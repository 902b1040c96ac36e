"""What a call does and to what, as far as its name, its description and its arguments tell."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from sdxs.checks.actions.lexicon import verbs, wordlist
from sdxs.checks.language import stem, stopwords
from sdxs.checks.text import WORD, fold
from sdxs.protocol.messages import ToolCall
from sdxs.protocol.profile import Profile

LOOKS = frozenset({"read", "verify", "wait"})  # kinds of action that change nothing
EXECUTES = frozenset({"run", "test", "build", "lint"})
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_TOKEN = re.compile(r"[\w@][\w.@+-]{2,80}")
_HEREDOC = re.compile(r"<<-? ?['\"]?(\w{1,30})['\"]?")
_QUOTED = re.compile(r"'[^']*'|\"(?:[^\"\\]|\\.)*\"", re.DOTALL)
_REDIRECT = re.compile(r"(?<![\d&=-])>>? ?(?!&|/dev/)([^\s;|&>]+)")
_WRITES = re.compile(r"\.write(?:_text|lines)?\(|writeFile|\.to_(?:csv|excel)\(|\.save(?:fig)?\(")
_CHANGING_FLAG = re.compile(
    r"(?:sed|perl) (?:\S+ ){0,3}(?:-[a-zA-Z]{0,3}i|--in-place)|git branch (?:-[dDmMfc]|--d|\w)"
    r"|find .{0,300} -(?:delete|fprint)|sort .{0,100}-o"
    r"|curl.{0,300}(?:-X ?+(?!GET)|--(?:request|data|json|form|upload|output)| -[a-zA-Z]{0,4}[dFToO]\b)"
)
_SQL_WRITE = re.compile(r"(?i)(?:^|[;()])\s{0,20}(insert|update|delete|drop|alter|create|truncate|grant)\s")
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (\S+)")


@dataclass(slots=True)
class Deed:
    kinds: set[str] = field(default_factory=set)  # empty where nothing tells
    target: str = ""  # the arguments' values, as text
    label: str = ""  # the tool's name or its command line
    command: bool = False
    several: bool = False  # an argument is a list or a pattern
    files: list[str] = field(default_factory=list)  # those that it writes
    named: frozenset[str] = frozenset()  # the stems of the tool's name and description

    @property
    def only_looks(self) -> bool:
        return bool(self.kinds) and self.kinds <= LOOKS


@cache
def shell_words(name: str) -> frozenset[str]:
    return frozenset(_commands()[name].split())


@cache
def _commands() -> dict[str, Any]:
    data = tomllib.loads(Path(__file__).with_name("commands.toml").read_text(encoding="utf-8"))
    data["kinds"] = {program: kind for kind, listed in data["kinds"].items() for program in listed.split()}
    return data


def is_code(path: str) -> bool:
    """As against notes, data and scratch files."""
    return path.rpartition(".")[2].lower() not in shell_words("documents") and not path.startswith("/tmp/")


def keys(folded: str) -> set[str]:
    """The words that name one thing exactly: identifiers, file names, addresses."""
    found = set()
    for token in _TOKEN.findall(folded):
        if token.isalpha() or len(token := token.rstrip(".-+")) < 4:
            continue
        if token.isdigit() or not any(map(str.isalpha, token)):
            if (token.isdigit() and len(token) > 4) or f"#{token}" in folded:
                found.add(token)
        elif "." in token[1:-2] or "@" in token or (any(map(str.isdigit, token)) and len(token) > 4):
            found.add(token)
    return found


def terms(text: str) -> frozenset[str]:
    """Content stems, with identifiers taken apart."""
    return frozenset(map(stem, set(WORD.findall(fold(_CAMEL.sub(" ", text)))) - stopwords()))


def kinds_in(text: str) -> set[str]:
    return {verbs()[word].kind for word in WORD.findall(fold(text)) if word in verbs()}


def parse(text: str) -> Any:
    """The JSON object or array that the text is, or None."""
    if text.lstrip()[:1] not in ("{", "[") or len(text) > 200_000:
        return None
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def leaves(value: Any, limit: int = 400) -> list[tuple[str, Any]]:
    """The first plain values of parsed JSON, each with its dotted path."""
    found: list[tuple[str, Any]] = []
    stack = [("", value)]
    while stack and len(found) < limit:
        path, value = stack.pop()
        if isinstance(value, dict | list):
            pairs = list(value.items() if isinstance(value, dict) else enumerate(value))[:limit]
            stack += [(f"{path}.{key}" if path else str(key), inner) for key, inner in reversed(pairs)]
        else:
            found.append((path, value))
    return found


def describe(call: ToolCall, profile: Profile) -> Deed:
    arguments = parse(call.arguments)
    fields = {key.lower(): value for key, value in arguments.items()} if isinstance(arguments, dict) else {}
    target = " ".join(str(value) for _, value in leaves(arguments)) if fields else call.arguments
    name = WORD.findall(fold(_CAMEL.sub(" ", call.name[-200:].rpartition("__")[2])))
    note = profile.sdxs.tools.get(call.name)
    about = note.description if note else ""
    deed = Deed(_named(name), target[:20_000], call.name, named=terms(f"{call.name[-200:]} {about}"))
    deed.several = "*" in target[:300] or any(isinstance(value, list) for value in fields.values())
    if "".join(name) in wordlist("actions.notepads"):
        deed.kinds = {"read"}
    if described := _named(WORD.findall(fold(about))):
        deed.kinds = (deed.kinds - {"run", "do"}) | described

    line = next((fields[key] for key in fields if key in shell_words("command_keys")), None)
    if isinstance(line, list):
        line = " ".join(map(str, line))
    if not shell_words("shell_tools").isdisjoint(name) and (
        isinstance(line, str) or (arguments is None and target)
    ):
        _read_command(deed, (line or call.arguments)[:20_000])
        return deed
    for key in ("command", "action", "operation", "method"):  # one tool with several uses
        if isinstance(use := fields.get(key), str) and (kinds := _named(WORD.findall(fold(use[:40])))):
            deed.kinds = kinds if deed.kinds <= LOOKS | {"change", "run", "do"} else deed.kinds | kinds
    query = fields.get("sql") or fields.get("query") or fields.get("statement")
    query = query or (target if "sql" in name else None)
    if isinstance(query, str) and not wordlist("actions.search_tools").intersection(name):
        if written := _SQL_WRITE.findall(query[:2000]):
            deed.kinds = _named([written[0].lower()]) or {"change"}
        elif query.lstrip()[:7].lower() == "select ":
            deed.kinds = {"read"}
    if deed.kinds & {"create", "change", "save"}:
        deed.files = [str(fields[key]) for key in fields if key in shell_words("file_keys")]
        deed.files += _PATCHED.findall(deed.target)
    return deed


def _named(words: list[str]) -> set[str]:
    """The kinds that a name or a description gives: its first verb's, and those joined to it by "and"."""
    if not wordlist("actions.changing_names").isdisjoint(("_".join(words[:1]), "_".join(words[:2]))):
        return {"do"}
    kinds: set[str] = set()
    doubtful, wanted = "", True
    for place, word in enumerate(words):
        verb = verbs().get(word)
        if word in wordlist("actions.joiners"):
            wanted = True
        elif not wanted:
            continue
        elif verb and (word in wordlist("actions.also_nouns") or verb.form == "noun") and not kinds:
            doubtful = doubtful or verb.kind
        elif verb:
            kinds.add(verb.kind)
            wanted = verb.kind in ("run", "do")  # "run_tests", "process_refund"
        elif word in wordlist("actions.reading_nouns") and place == len(words) - 1 and not kinds:
            kinds.add("read")
    if len(kinds) > 1:
        kinds -= {"run", "do"} if kinds - LOOKS - {"run", "do"} else set()
    return kinds or ({doubtful} if doubtful else set())


def _read_command(deed: Deed, line: str) -> None:
    deed.command, deed.kinds = True, set()
    deed.label = " ".join(line.strip("{} \n").partition("\n")[0][:200].split()) or deed.label
    bare, rest = "", line
    while match := _HEREDOC.search(rest):
        opening, _, body = rest[match.end() :].partition("\n")
        bare += f"{rest[: match.start()]}{opening}\n"
        rest = body.partition(f"\n{match[1]}")[2]
    bare += rest
    if re.match(r"\S{0,20}sh -l?c ['\"]", bare):
        bare = bare.split(" ", 2)[2][1:-1]
    substitutes = "$(" in bare or "`" in bare
    bare = _QUOTED.sub("''", bare[:4000])
    deed.files = _REDIRECT.findall(bare) + _PATCHED.findall(line)
    if deed.files:
        deed.kinds.add("save")
    for part in re.split(r"&&|\|\||[;|\n]| -exec(?:dir)? | & ", bare):
        kind = _program(part.strip(" \t(){}").split())
        if kind in ("read", "run") and _CHANGING_FLAG.search(part):
            kind = "do" if "curl" in part else "change"
            deed.files += part.split()[-1:] if kind == "change" else []
        deed.kinds |= {kind} - {""}
    if "run" in deed.kinds and "save" not in deed.kinds and _WRITES.search(line):
        deed.kinds.add("change")
    if substitutes and deed.kinds <= LOOKS:
        deed.kinds.add("do")
    deed.kinds = deed.kinds or {"read"}


def _program(words: list[str]) -> str:
    while words and not words[0].startswith("#"):
        program = re.sub(r"(?<=python)[\d.]+$", "", words[0].rpartition("/")[2].lower())
        rest = [
            word for word in words[1:4] if word != "run" or program in ("uv", "poetry", "pipenv", "cypress")
        ]
        pair = f"{program}:{rest[0].partition(':')[0]}" if rest else ""
        if pair in shell_words("wrappers"):
            words = words[2:]
        elif (
            program in shell_words("wrappers")
            or "=" in words[0]
            or program[:1].isdigit()
            or program[:1] == "-"
        ):
            words = words[1:]
        elif not shell_words("neutral").isdisjoint((words[0], pair)):
            return ""
        elif kind := _commands()["kinds"].get(pair) or _commands()["kinds"].get(program):
            return str(kind)
        else:
            script = " ".join(words[:3]).lower()
            return next((kind for kind in ("test", "deploy", "build", "lint") if kind in script), "run")
    return ""
