"""Bytes to text, as a stream."""

import codecs
import re
from collections.abc import Iterator

from sdxs.importers.base import Unrecognised

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_RUN = re.compile(rb"[\xc0-\xff]{2}")


def decode(chunks: Iterator[bytes]) -> Iterator[str]:
    """The first chunk that is not plain ASCII settles the encoding."""
    decoder = None
    for chunk in chunks:
        if decoder is None and (not chunk.isascii() or b"\0" in chunk):
            decoder = codecs.getincrementaldecoder(_encoding(chunk))("replace")
        yield decoder.decode(chunk) if decoder else chunk.decode()
    if decoder:
        yield decoder.decode(b"", final=True)


def _encoding(sample: bytes) -> str:
    """UTF-8 stays UTF-8 in spite of a damaged or cut character, which a detector would not allow."""
    text = codecs.utf_8_decode(sample, "replace")[0]
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    wide = sample.startswith((b"\xff\xfe", b"\xfe\xff")) or sample.count(b"\0", 0, 128) > 3
    if not wide and text.count("\ufffd") * 2 <= foreign:
        return "utf_8_sig"
    if not wide:  # accents and quotes stand alone, while Cyrillic comes in runs
        return "cp1251" if len(_RUN.findall(sample)) * 10 >= foreign else "cp1252"
    from charset_normalizer import from_bytes

    match = from_bytes(sample[: min(len(sample), 4096) // 4 * 4], cp_isolation=_WIDE, threshold=1.0).best()
    if match is None:
        raise Unrecognised("it is not text in UTF-8, UTF-16 or a Windows encoding")
    return match.encoding
