"""Which column of a table, or key of flat JSON records, stands for what."""

import re
from collections.abc import Sequence

from sdxs.importers.formats.words import folded, meanings, names_of
from sdxs.importers.options import Choices, Header, Notice, Table
from sdxs.protocol.terms import Dimension
from sdxs.wire.messages import ROLES
from sdxs.wire.values import Json

SAMPLE_ROWS = 200  # that are looked at before the columns are settled
MESSAGE = ("role", "text")
EXCHANGE = ("prompt", "answer", "input")
_ID_NAME = re.compile(r"(?:^|[\W_])(?i:id|uuid|guid|key|no|nr|num|number|ref|номер)(?:$|[\W_])|[a-z]I[dD]$")
_ID_VALUE = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w#/-]{2,64}")
_SHOWN_ROWS = 3


def choose(header: Header, chosen: Choices, rows: Sequence[Json] = ()) -> dict[str, str]:
    """The column for each meaning: the chosen one, or else the first that has one of its usual names."""
    lights = set(Dimension) if Dimension.GROUNDS in header else set()  # our export's CONTEXT is no material
    free = {folded(name): name for name in reversed(header) if name not in lights}
    found = {m: name if name in header else free.get(folded(name), "") for m, name in chosen.items()}
    asked = {meaning: name for meaning, name in found.items() if name}
    for unused in (MESSAGE, EXCHANGE) if asked.keys() & set(EXCHANGE) else (EXCHANGE, MESSAGE):
        taken = {meaning: name for meaning, name in asked.items() if meaning not in unused}
        for meaning, names in names_of("columns").items():
            left = (free[name] for name in names if name in free and free[name] not in taken.values())
            if meaning not in (*chosen, *unused) and (name := next(left, None)):
                taken[meaning] = name
        if is_enough(taken) or asked.keys() & {*MESSAGE, *EXCHANGE} - set(unused):
            break
    if is_enough(taken) and "session" not in (*taken, *chosen):
        rows = [row for row in rows if "role" not in taken or role_of(row.get(taken["role"]))]
        left = (name for name in header if name not in taken.values())
        if name := next((name for name in left if _tells_chats_apart(name, taken, rows)), None):
            taken["session"] = name
    return taken


def is_enough(taken: Choices) -> bool:
    return taken.keys() >= {"role", "text"} or taken.keys() >= {"prompt", "answer"}


def fault(header: Header, chosen: Choices, taken: Choices) -> str | None:
    known = {folded(name) for name in header}
    if absent := [name for name in chosen.values() if name and folded(name) not in known]:
        return f"it has no column {_listed(absent)}; its columns are {_listed(header)}"
    if is_enough(taken):
        return None
    return (
        "it is not a table whose header names a role and a text column, or a prompt and an answer; "
        f"choose them among {_listed(header)} (in a command, as --column prompt=NAME)"
    )


def notice(file: str, header: Header, taken: Choices, rows: Sequence[Json]) -> Notice:
    shown = [[str(row.get(name) or "")[:200] for name in header] for row in rows[:_SHOWN_ROWS]]
    return Notice(file, table=Table(header, taken, shown))


def dropped(file: str, names: Sequence[str], taken: Choices) -> Notice:
    uses = ", ".join(f"{meaning}={name[:40]}" for meaning, name in taken.items())
    noun = "column" if len(names) == 1 else "columns"
    return Notice(file, f"{noun} left out: {_listed(names, SAMPLE_ROWS)} (read: {uses})")


def role_of(cell: object) -> str | None:
    name = folded(str(cell)[:40])
    return meanings("speakers").get(name) or meanings("other_speakers").get(name) or ROLES.get(name)


def counts_turns(taken: Choices) -> bool:
    """Whether the order is that of turns in a chat, and not a mere numbering of rows."""
    return folded(taken.get("order", "")) in names_of("hints")["turns"]


def _tells_chats_apart(name: str, taken: Choices, rows: Sequence[Json]) -> bool:
    """Whether the column looks like an id, and the rows that share a value of it like a conversation."""
    groups: dict[str, list[Json]] = {}
    value = ""
    for row in rows:
        value = str("" if row.get(name) is None else row[name]).strip() or value  # merged cells
        groups.setdefault(value, []).append(row)
    usual = folded(name) in names_of("hints")["session"]
    if not groups or "" in groups or max(map(len, groups)) > 100:
        return False
    if "prompt" in taken and not counts_turns(taken):
        prompts = ({str(row.get(taken["prompt"])) for row in group} for group in groups.values())
        return usual and all(len(p) > 1 or len(g) == 1 for p, g in zip(prompts, groups.values(), strict=True))
    like_id = _ID_NAME.search(name) or all(map(_ID_VALUE.fullmatch, groups))
    if not usual and not (len(groups) > 1 and (like_id or _restarts(groups, taken))):
        return False
    if "prompt" in taken:
        return len(groups) < len(rows) or not _one_run(rows, taken)
    roles = [{role_of(row.get(taken["role"])) for row in group} for group in groups.values()]
    whole = sum(one >= {"user", "assistant"} for one in roles)
    return whole * 2 >= len(groups) and sum("user" not in one for one in roles) <= whole // 2


def _restarts(groups: dict[str, list[Json]], taken: Choices) -> bool:
    """Whether the turns are counted afresh in each group, and once."""
    if "order" not in taken:
        return False
    starts = {str(group[0].get(taken["order"])) for group in groups.values()}
    return len(starts) == 1 and all(_one_run(group, taken) for group in groups.values())


def _one_run(rows: Sequence[Json], taken: Choices) -> bool:
    places = {(str(row.get(taken["order"])), str(row.get(taken.get("role", "")))) for row in rows}
    return len(places) == len(rows)


def _listed(names: Sequence[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:40]) for name in names[:most]) + more
