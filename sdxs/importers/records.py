"""JSON as a stream of records: the lines of JSONL, the items of an array, or documents end to end.

The standard decoder reads each record. Unlike a streaming parser's, its failure is not the end of the file.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sdxs import limits
from sdxs.errors import InputError, TooLarge

_DECODER = json.JSONDecoder()
_CONTENT = re.compile(r"[^\s,\ufeff\0]")
_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[{]++|[\]}])', re.S)
_LIST = re.compile(r"\[\s*+(.?)", re.S)
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_NEXT_LIST = re.compile(r"[^\n]*+\n(?=\[)")
_LINE_END = re.compile(r"[\r\n]")


class FileRecord(NamedTuple):
    line: int
    value: Any  # an InputError where the record could not be read
    array: int = 0  # the number of the top-level array that it is an item of


def records(chunks: Iterator[str]) -> Iterator[FileRecord]:
    text = _Buffer(chunks)
    arrays, inside = 0, False
    while char := text.peek():
        if char == "]" if inside else text.opens_list():
            inside = not inside
            arrays += inside
            text.advance(text.at + 1)
            continue
        line = text.line
        if not inside and text.text.startswith(("```", "//", "#"), text.at):  # as pasted from a page
            text.advance(match.start() if (match := _LINE_END.search(text.text, text.at)) else len(text.text))
            continue
        if not isinstance(value := text.value(), InputError):
            yield FileRecord(line, value, arrays * inside)
        elif inside and text.next_list():
            inside = False
            yield FileRecord(line, value)
        elif text.skip(inside):
            yield FileRecord(line, value)
        else:
            lost = inside and "cut short" not in str(value)
            yield FileRecord(line, type(value)(f"{value}; nothing after it could be read") if lost else value)
            return
    if inside:
        yield FileRecord(text.line, InputError("the file is cut short: its list is never closed"))


def loads(data: bytes) -> Any:
    """One JSON document, within the limits."""
    text = _Buffer(iter([data.decode("utf-8-sig", "replace")]))
    text.peek()
    if isinstance(value := text.value(), InputError):
        raise value
    if text.peek():
        raise InputError(f"line {text.line} has more text after the JSON")
    return value


class _Buffer:
    def __init__(self, chunks: Iterator[str]) -> None:
        self.chunks = chunks
        self.text = ""
        self.at = 0
        self.line = 1
        self.indent: str | None = ""  # what precedes the record on its line, if that is only space
        self.counted = False

    def advance(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def peek(self) -> str:
        """Go to the next record, and give its first character."""
        gap = ""
        while not (match := _CONTENT.search(self.text, self.at)):
            gap = (gap + self.text[self.at :])[-200:]
            self.advance(len(self.text))
            if not self._grow():
                return ""
        _, newline, indent = (gap + self.text[self.at : match.start()]).rpartition("\n")
        self.indent = indent if newline else None
        self.advance(match.start())
        return match[0]

    def opens_list(self) -> bool:
        """Whether a list of records begins here."""
        while (
            (match := _LIST.match(self.text, self.at)) and not match[1] and match.end() - self.at < limits.MB
        ):
            if not self._grow():
                break
        return bool(match and match[1] in "{[")

    def next_list(self) -> bool:
        """Where each line is a list, go on from the next line."""
        if match := _NEXT_LIST.match(self.text, self.at):
            self.advance(match.end())
        return bool(match)

    def value(self) -> Any:
        """The record, or an InputError. Errors of the stream below are raised."""
        while True:
            if len(self.text) - self.at > 4 * limits.MB and self._crowded():
                return TooLarge(f"the record holds over {limits.RECORD_VALUES:,} values")
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 12
                if cut and len(self.text) - self.at >= limits.RECORD_BYTES:
                    return TooLarge(f"the record is over {limits.RECORD_BYTES // limits.MB} MB")
                if cut and self._grow():
                    continue
                return self._invalid(error)
            except RecursionError:
                return _too_deep()
            except ValueError:
                return InputError("a number has thousands of digits")
            if _depth(value) > limits.NESTING:
                return _too_deep()
            self.advance(end)
            return value

    def skip(self, inside: bool) -> bool:
        """Pass over a bad record: to where the layout shows the next one, or else by its brackets."""
        spread = self.text.startswith(("{\n", "{\r"), self.at)
        if inside and (self.indent is None or (spread and not self.indent)):
            while not self._balance():
                if len(self.text) - self.at >= limits.RECORD_BYTES or not self._grow():
                    return False
            return True
        if inside:
            mark = re.compile(rf"\n{re.escape((self.indent or '')[:100])}(?=[{{\[])|\n(?=\]\s*\Z)")
        else:
            mark = re.compile(r"\n(?=[{\[])") if spread else _LINE_END
        while not (match := mark.search(self.text, self.at)):
            self.advance(max(self.at, len(self.text) - 101))
            if not self._grow():
                return False
        self.advance(match.start())
        return True

    def _balance(self) -> bool:
        depth, at = 0, self.at
        for _ in range(limits.RECORD_VALUES):
            if not (match := _BRACKET.match(self.text, at)):
                return False
            depth += -1 if match[1] in "]}" else len(match[1])
            at = match.end()
            if depth <= 0:
                self.advance(at)
                return True
        self.chunks = iter(())
        return False

    def _crowded(self) -> bool:
        """Counted once for each growth of the buffer, before the values take up memory."""
        if self.counted:
            return False
        self.counted = True
        if sum(map(self.text.count, ",[{")) <= limits.RECORD_VALUES:
            return False
        return sum(map(_STRING.sub("", self.text[self.at :]).count, ",[{")) > limits.RECORD_VALUES

    def _grow(self) -> bool:
        """Double what is held of the record, so that reading it again and again stays linear."""
        pieces = [self.text[self.at :]]
        wanted = min(len(pieces[0]), limits.RECORD_BYTES - len(pieces[0]))
        for chunk in self.chunks:
            pieces.append(chunk)
            if (wanted := wanted - len(chunk)) < 0:
                break
        if len(pieces) == 1:
            return False
        self.text, self.at, self.counted = "".join(pieces), 0, False
        return True

    def _invalid(self, error: json.JSONDecodeError) -> InputError:
        if error.msg.startswith("Unterminated") or not self.text[error.pos : error.pos + 12].strip():
            return InputError("the record is cut short")
        if self.text[error.pos] in "\r\n":
            return InputError("the record is cut short, or has a line break inside a string")
        line = self.line + self.text.count("\n", self.at, error.pos)
        place = f"line {line}" if line != self.line else f"character {error.pos - self.at + 1}"
        return InputError(f"not valid JSON at {place}: {error.msg.removesuffix(' at').lower()}")


def _too_deep() -> TooLarge:
    return TooLarge(f"the JSON is nested over {limits.NESTING} levels deep")


def _depth(value: object) -> int:
    depth, level = 0, [value] if isinstance(value, dict | list) else []
    while level:
        depth += 1
        level = [
            item
            for parent in level
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if type(item) is dict or type(item) is list
        ]
    return depth
