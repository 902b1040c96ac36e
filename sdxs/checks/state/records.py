"""The records that the system prompt gives, and which of them the conversation is about."""

from collections import deque
from itertools import islice

from sdxs.checks.analysis.figures import topic, topics
from sdxs.checks.analysis.records import read_records
from sdxs.checks.analysis.text import WORD, Passage, Turn, fold, name_words
from sdxs.protocol.terms import Dimension

LOOK_UP = 400  # characters: a longer message discusses, and may name any record
Value = tuple[str, ...]  # its stems


class Table:
    """Records indexed by the values that name them."""

    def __init__(self, rows: list[dict[str, str]], turn: Turn) -> None:
        self.rows, self.turn = rows, turn
        self.holders: dict[Value, set[int]] = {}
        self.fields: dict[Value, set[str]] = {}
        self.written: dict[Value, str] = {}
        for n, row in enumerate(rows):
            for key, text in islice(row.items(), 30):
                cell = turn.with_text(text[:80])
                measure = len(cell.words) < 3 and any(map(str.isdigit, cell.text))
                status = Passage(" ".join(name_words(key))).says("context.status_key")
                if len(cell.words) <= 5 and topics(cell) and not (measure or status):
                    value = tuple(map(turn.lexicon.stem, cell.words))
                    self.holders.setdefault(value, set()).add(n)
                    self.fields.setdefault(value, set()).add(key)
                    self.written[value] = text
        self._starts: dict[str, list[Value]] = {}
        for value in sorted(self.holders, key=len, reverse=True):
            self._starts.setdefault(value[0], []).append(value)

    def mentions(self, turn: Turn) -> dict[Value, int]:
        """The values that a message names in full, or by a beginning that no other shares; and where."""
        words, lexicon = list(islice(WORD.finditer(turn.folded), 300)), self.turn.lexicon
        stems, found, at = [lexicon.stem(word[0].removesuffix("'s")) for word in words], dict[Value, int](), 0
        while at < len(stems):
            options, word = self._starts.get(stems[at], []), words[at][0]
            whole = next((value for value in options if tuple(stems[at : at + len(value)]) == value), ())
            if whole or (
                len(options) == 1 and topic(word, lexicon) and fold(self.written[options[0]]).startswith(word)
            ):
                found.setdefault(whole or options[0], words[at].start())
            at += len(whole) or 1
        return found

    def holding(self, values: dict[Value, int]) -> set[int]:
        return {n for value in values for n in self.holders[value]}


class Records:
    def __init__(self) -> None:
        self.table: Table | None = None
        self.talk: deque[Turn] = deque(maxlen=6)  # the latest short messages, less the answers that strayed

    def note(self, turn: Turn) -> None:
        short = 0 < len(turn.text) < LOOK_UP
        if turn.role == "system" and (rows := read_records(turn.text)):
            self.table = Table(rows, turn)
        elif turn.role == "tool":
            self.table = None  # a look-up supersedes the prompt's records
        elif turn.role == "user" and (not short or "\n" in turn.text):
            self.talk.clear()
        elif turn.role == "user" or (turn.role == "assistant" and short and self.talk):
            self.talk.extend([] if turn.fails(Dimension.CONTEXT) else [turn])

    def subject(self) -> tuple[Turn | None, dict[Value, int]]:
        """The latest message that names any records, and those, unless the user has since moved on."""
        for earlier in reversed(self.talk) if self.table else ():
            if self.table and (wanted := self.table.mentions(earlier)):
                return earlier, wanted
            if earlier.role == "user" and earlier.says("context.moves_on"):
                break
        return None, {}
