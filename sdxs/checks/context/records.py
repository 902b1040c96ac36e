"""Records that the assistant was given, and answers that leave the one under discussion or misquote it."""

import json
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from sdxs.checks.context.figures import CALENDAR, Figure, with_weekdays
from sdxs.checks.context.framing import hedged
from sdxs.checks.context.statement import LONGEST, Source, finding, key_words, line_at
from sdxs.checks.context.wording import says, term
from sdxs.checks.language import stem
from sdxs.checks.quantities import derivable
from sdxs.checks.text import WORD, Passage, Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger

_FIELD = re.compile(r"[ -]{0,4}([^\W\d][\w ]{0,30})[:=] ?(.{1,80})")
_LIST = re.compile(r'\[\s{0,20}\{\s{0,20}"')
_MOST = 60
_Value = tuple[str, ...]  # its stems


def json_rows(text: str) -> list[dict[str, object]]:
    """The first JSON list of objects in a text."""
    if len(text) > 5 * LONGEST or not (match := _LIST.search(text)):
        return []
    try:
        rows = json.JSONDecoder().raw_decode(text, match.start())[0]
    except (ValueError, RecursionError):
        return []
    return [
        {key_words(k): v for k, v in islice(row.items(), 30)} for row in rows[:_MOST] if isinstance(row, dict)
    ]


def _rows(text: str) -> Iterator[dict[str, str]]:
    """Records written as a JSON list, a Markdown table, or lines of `key: value; key: value`."""
    for row in json_rows(text):
        yield {key: value for key, value in row.items() if isinstance(value, str)}
    header: list[str] = []
    for line in text[:LONGEST].split("\n"):
        if line.startswith("|"):
            cells = [cell.strip() for cell in line.strip("| ").split("|")[:30]]
            if header and cells[0].strip(":-"):
                yield dict(zip(header, cells, strict=False))
            header = header or cells
            continue
        header = []
        if "; " in line and all(fields := [_FIELD.fullmatch(part) for part in line.split("; ")[:30]]):
            yield {field[1]: field[2] for field in fields if field}


class Table:
    """Records indexed by the values that name them."""

    def __init__(self, rows: list[dict[str, str]], turn: Turn) -> None:
        self.rows, self.index, self.fetched = rows, turn.index, turn.role == "tool"
        self.holders: dict[_Value, set[int]] = {}
        self.fields: dict[_Value, set[str]] = {}
        self.written: dict[_Value, str] = {}
        for n, row in enumerate(rows):
            for key, text in row.items():
                words = WORD.findall(fold(text[:80]))
                measure = len(words) < 3 and any(char.isdigit() for char in text[:80])
                if (
                    0 < len(words) <= 5
                    and any(map(term, words))
                    and not measure
                    and not says("status_key", fold(key))
                ):
                    value = tuple(map(stem, words))
                    self.holders.setdefault(value, set()).add(n)
                    self.fields.setdefault(value, set()).add(key)
                    self.written[value] = text
        self._starts: dict[str, list[_Value]] = {}
        for value in sorted(self.holders, key=len, reverse=True):
            self._starts.setdefault(value[0], []).append(value)

    def mentions(self, turn: Turn) -> dict[_Value, int]:
        """The values that a message names in full, or by a beginning that no other shares; and where."""
        words = list(islice(WORD.finditer(turn.folded), 300))
        stems, found, at = [stem(word[0].removesuffix("'s")) for word in words], dict[_Value, int](), 0
        while at < len(stems):
            options = self._starts.get(stems[at], [])
            whole = next((value for value in options if tuple(stems[at : at + len(value)]) == value), ())
            begun = (
                len(options) == 1
                and term(words[at][0])
                and fold(self.written[options[0]]).startswith(words[at][0])
            )
            if whole or begun:
                found.setdefault(whole or options[0], words[at].start())
            at += len(whole) or 1
        return found

    def holding(self, values: dict[_Value, int]) -> set[int]:
        return {n for value in values for n in self.holders[value]}


class Records:
    def __init__(self) -> None:
        self.table: Table | None = None
        self._talk: deque[Turn] = deque(maxlen=6)
        self.checked = False

    def note(self, turn: Turn) -> None:
        if turn.role == "user" and len(turn.text) < 400 and "\n" not in turn.text:
            self._talk.append(turn)
            return
        if turn.role == "user":
            self._talk.clear()
        if len(rows := [row for row in islice(_rows(turn.text), _MOST) if len(row) > 1]) > 1:
            self.table = Table(rows, turn)

    def findings(self, turn: Turn, figures: list[Figure]) -> Iterator[Finding]:
        self.checked = False
        table = self.table
        if not table or not turn.text or not self._talk:
            return
        named = table.mentions(turn)
        found = None if says("offers_other", turn.folded[:2000]) else self._strays(table, turn, named)
        if found := found or (None if table.fetched else self._misquotes(table, named, figures)):
            yield found
        elif len(turn.text) < 1000:
            self._talk.append(turn)

    def _subject(self, table: Table) -> tuple[Turn, dict[_Value, int]] | None:
        """The latest message that names any records, unless the user has since moved on."""
        for earlier in reversed(self._talk):
            if earlier.role == "user" and table.fetched and says("negation", earlier.folded):
                break
            if wanted := table.mentions(earlier):
                return earlier, wanted
            if table.fetched or (earlier.role == "user" and says("moves_on", earlier.folded)):
                break
        return None

    def _strays(self, table: Table, turn: Turn, named: dict[_Value, int]) -> Finding | None:
        if not named or not (subject := self._subject(table)):
            return None
        source, wanted = subject
        self.checked = True
        got = asked = None
        for value in wanted if source.role == "user" else ():
            rivals = [other for other in named if table.fields[other] & table.fields[value]]
            if rivals and not wanted.keys() & rivals:
                got, asked = rivals[0], value
        if not got and not table.fetched and not table.holding(named) & table.holding(wanted):
            got, asked = next(iter(named)), next(iter(wanted))
        if not got or not asked:
            return None
        expected = f"an answer about {table.written[asked]}, not {table.written[got]}"
        place = line_at(turn, named[got])[0]
        return finding(Trigger.ENTITIES_CONFUSED, place, expected, Source(source.index, source.text))

    def _misquotes(self, table: Table, named: dict[_Value, int], figures: list[Figure]) -> Finding | None:
        """A time, a date or a measure that none of the records under discussion has."""
        subject = self._subject(table)
        about = named or (subject[1] if subject else {})
        if not about or not figures:
            return None

        cells = [Passage(text[:80]) for n in sorted(table.holding(about)) for text in table.rows[n].values()]
        spoken = [item for turn in self._talk if turn.role == "user" for item in with_weekdays(turn)]
        for figure in figures:
            held = [
                (item, cell) for cell in cells for item in with_weekdays(cell) if item.kind == figure.kind
            ]
            if not figure.kind or not held or hedged(figure) or says("confirm", figure.sentence.folded):
                continue
            self.checked = True
            known = [item for item, _ in held] + [item for item in spoken if item.kind == figure.kind]
            if any(map(figure.quantity.same, known)):
                continue
            if (
                figure.kind not in CALENDAR
                and (figure.kind == "money" or says("total", figure.clause))
                and derivable(figure.quantity, known + spoken)
            ):
                continue
            right = held[0][1].text
            expected = f"{right} for {table.written[next(iter(about))]}, not {figure.text}"
            return finding(Trigger.NUMBERS_SHIFTED, figure.place, expected, Source(table.index, right))
        return None
