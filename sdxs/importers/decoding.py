"""Bytes to text, as a stream."""

import codecs
import math
from collections.abc import Callable, Iterator
from itertools import chain

from sdxs.errors import InputError

# What is told apart unasked. With each further code page, more short files are taken for the wrong one.
_DETECTED = {
    "ascii": "UTF-8",
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16LE",
    "utf_16_be": "UTF-16BE",
    "utf_32": "UTF-32",
    "cp1251": "Windows-1251",
    "cp1252": "Windows-1252",
    "koi8_r": "KOI8-R",
    "gb18030": "GB18030",
}
_NOT_ASCII = bytes(range(128, 256))


def decode(chunks: Iterator[bytes], encoding: str, tell: Callable[[str], None]) -> Iterator[str]:
    """Unless it is given, the encoding is settled where plain ASCII ends."""
    for chunk in chunks:
        if not encoding and chunk.isascii() and b"\0" not in chunk:
            yield chunk.decode()
            continue
        if not encoding:
            chunk += next(chunks, b"")
            encoding = _detected(_sample(chunk))
            if not encoding.startswith("UTF"):
                tell(
                    f"it was read as {encoding}; if its letters look wrong, choose the encoding (--encoding)"
                )
        yield from _decoded(chain([chunk], chunks), encoding, tell)


def _sample(data: bytes) -> bytes:
    """Without its last word, since a chunk or a live log may end inside a character."""
    whole = data.rstrip(_NOT_ASCII)
    return data if whole.isascii() or b"\0" in data else whole


def _detected(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # Logs are full of symbols and quote other files' charsets, so neither counts against an encoding.
    matches = from_bytes(sample, cp_isolation=list(_DETECTED), threshold=math.inf, preemptive_behaviour=False)
    return _DETECTED[max(matches, key=lambda m: m.encoding == "utf_8" and m.multi_byte_usage > 0).encoding]


def _decoded(chunks: Iterator[bytes], encoding: str, tell: Callable[[str], None]) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    for chunk in chain(chunks, [b""]):
        state = decoder.getstate()
        try:
            try:
                text = decoder.decode(chunk, final=not chunk)
            except UnicodeDecodeError:
                decoder.setstate(state)
                decoder.errors = "replace"
                text = decoder.decode(chunk, final=not chunk)
                tell(f"some bytes are not {encoding} and were replaced; if many are, choose the encoding")
        except UnicodeError as error:
            raise InputError(f"it is not text in {encoding} ({error})") from None
        yield text
