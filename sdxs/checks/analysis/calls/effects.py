"""What a call does and to what, as far as its name, its description and its arguments tell."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from sdxs.checks.analysis.calls.scripts import calls_in
from sdxs.checks.analysis.json_text import leaves, parse_json
from sdxs.checks.analysis.text import Passage, name_words
from sdxs.checks.analysis.verbs import verbs
from sdxs.checks.languages import lexicon_for
from sdxs.protocol.messages import ToolCall
from sdxs.protocol.profile import Profile

LOOKS = frozenset({"read", "verify", "wait"})  # kinds of action that change nothing
EXECUTES = frozenset({"run", "test", "build", "lint"})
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
class Effect:
    kinds: set[str] = field(default_factory=set)  # empty where nothing tells
    target: str = ""  # the arguments' values, as text
    label: str = ""  # the tool's name or its command line
    command: bool = False
    last_kind: str = ""  # of a command line's last step that acts, which sets its exit code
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


def identifiers(folded: str) -> set[str]:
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


def describe(call: ToolCall, profile: Profile) -> Effect:
    arguments = parse_json(call.arguments)
    if arguments is None and call.name.rpartition(".")[2] == "exec" and (inner := calls_in(call.arguments)):
        return _together([describe(one, profile) for one in inner])
    fields = {key.lower(): value for key, value in arguments.items()} if isinstance(arguments, dict) else {}
    target = " ".join(str(value) for _, value in leaves(arguments)) if fields else call.arguments
    name = name_words(call.name[-200:].rpartition("__")[2])
    note = profile.sdxs.tools.get(call.name)
    about = note.description if note else ""
    effect = Effect(
        _named(name), target[:20_000], call.name, named=Passage(f"{call.name[-200:]} {about}").terms
    )
    if "".join(name) in lexicon_for().words("actions.notepads"):
        effect.kinds = {"read"}
    if described := _named(Passage(about).words):
        effect.kinds = (effect.kinds - {"run", "do"}) | described

    line = next((fields[key] for key in fields if key in shell_words("command_keys")), None)
    if isinstance(line, list):
        line = ("\n" if "commands" in fields else " ").join(map(str, line))
    if not shell_words("shell_tools").isdisjoint(name) and (
        isinstance(line, str) or (arguments is None and target)
    ):
        _read_command(effect, (line or call.arguments)[:20_000])
        return effect
    for key in ("command", "action", "operation", "method"):  # one tool with several uses
        if isinstance(use := fields.get(key), str) and (kinds := _named(Passage(use[:40]).words)):
            effect.kinds = kinds if effect.kinds <= LOOKS | {"change", "run", "do"} else effect.kinds | kinds
    query = fields.get("sql") or fields.get("query") or fields.get("statement")
    query = query or (target if "sql" in name else None)
    if isinstance(query, str) and not lexicon_for().words("actions.search_tools").intersection(name):
        if written := _SQL_WRITE.findall(query[:2000]):
            effect.kinds = _named([written[0].lower()]) or {"change"}
        elif query.lstrip()[:7].lower() == "select ":
            effect.kinds = {"read"}
    if effect.kinds & {"create", "change", "save"}:
        effect.files = [str(fields[key]) for key in fields if key in shell_words("file_keys")]
        effect.files += _PATCHED.findall(effect.target)
    return effect


def _together(steps: list[Effect]) -> Effect:
    """What a script does. A step that nothing tells about may do anything."""
    if len(steps) == 1:
        return steps[0]
    return Effect(
        kinds={kind for step in steps for kind in step.kinds or {"do"}},
        target="\n".join(step.target for step in steps)[:20_000],
        label="; ".join(step.label for step in steps)[:200],
        command=any(step.command for step in steps),
        last_kind=next((step.last_kind for step in reversed(steps) if step.last_kind), ""),
        files=[file for step in steps for file in step.files],
        named=frozenset(term for step in steps for term in step.named),
    )


def _named(words: list[str]) -> set[str]:
    """The kinds that a name or a description gives: its first verb's, and those joined to it by "and"."""
    listed = lexicon_for().words
    if not listed("actions.changing_names").isdisjoint(("_".join(words[:1]), "_".join(words[:2]))):
        return {"do"}
    kinds: set[str] = set()
    doubtful, wanted = "", True
    for place, word in enumerate(words):
        verb = verbs(lexicon_for()).get(word)
        if word in listed("actions.joiners"):
            wanted = True
        elif not wanted:
            continue
        elif verb and (word in listed("actions.also_nouns") or verb.form == "noun") and not kinds:
            doubtful = doubtful or verb.kind
        elif verb:
            kinds.add(verb.kind)
            wanted = verb.kind in ("run", "do")  # "run_tests", "process_refund"
        elif word in listed("actions.reading_nouns") and place == len(words) - 1 and not kinds:
            kinds.add("read")
    if len(kinds) > 1:
        kinds -= {"run", "do"} if kinds - LOOKS - {"run", "do"} else set()
    return kinds or ({doubtful} if doubtful else set())


def _read_command(effect: Effect, line: str) -> None:
    effect.command, effect.kinds = True, set()
    effect.label = " ".join(line.strip("{} \n").partition("\n")[0][:200].split()) or effect.label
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
    effect.files = _REDIRECT.findall(bare) + _PATCHED.findall(line)
    if effect.files:
        effect.kinds.add("save")
    for part in re.split(r"&&|\|\||[;|\n]| -exec(?:dir)? | & ", bare):
        kind = _program(part.strip(" \t(){}").split())
        if kind in ("read", "run") and _CHANGING_FLAG.search(part):
            kind = "do" if "curl" in part else "change"
            effect.files += part.split()[-1:] if kind == "change" else []
        effect.kinds |= {kind} - {""}
        effect.last_kind = effect.last_kind if kind in ("", "read") else kind
    if "run" in effect.kinds and "save" not in effect.kinds and _WRITES.search(line):
        effect.kinds.add("change")
    if substitutes and effect.kinds <= LOOKS:
        effect.kinds.add("do")
    effect.kinds = effect.kinds or {"read"}


def _program(words: list[str]) -> str:
    while words and not words[0].startswith("#"):
        program = re.sub(r"(?<=python)[\d.]+$", "", words[0].rpartition("/")[2].lower())
        rest = [
            word for word in words[1:4] if word != "run" or program in ("uv", "poetry", "pipenv", "cypress")
        ]
        pair = f"{program}:{rest[0].partition(':')[0]}" if rest else ""
        if pair in shell_words("wrappers"):
            words = words[2:]
        elif program in shell_words("wrappers") or "=" in words[0] or re.match(r"[\d-]", program):
            words = words[1:]
        elif not shell_words("neutral").isdisjoint((words[0], pair)):
            return ""
        elif kind := _commands()["kinds"].get(pair) or _commands()["kinds"].get(program):
            return str(kind)
        else:
            script = " ".join(words[:3]).lower()
            return next((kind for kind in ("test", "deploy", "build", "lint") if kind in script), "run")
    return ""


def safe_to_repeat(call: ToolCall, profile: Profile) -> bool:
    """Whether the call has no side effect. One that nothing tells about is not safe."""
    note = profile.sdxs.tools.get(call.name)
    if note and note.safe_to_repeat is not None:
        return note.safe_to_repeat
    effect, stems = describe(call, profile), lexicon_for().stems
    doubtful = effect.named & stems("actions.may_act") and not effect.named & stems("actions.readable")
    return bool(note and note.polls) or (effect.only_looks and not doubtful)
