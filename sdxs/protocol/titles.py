"""A title for a session that its source gave none."""

import re
from collections.abc import Iterable

from sdxs.protocol.messages import Message
from sdxs.protocol.speakers import is_typed, own_words

# A stock line that introduces a document, as "Implement the following plan:" does, and its heading.
_HEADING = re.compile(r"\s*(?:[^\n]{1,80}:\s+)?^#{1,3} +(?:(?:Implementation )?Plan: *)?(\S.*)", re.MULTILINE)


def title_of(messages: Iterable[Message]) -> str:
    """How the first prompt begins, or the heading of the document that it hands over."""
    asked = next(filter(str.strip, map(own_words, filter(is_typed, messages))), "")[:400]
    if heading := _HEADING.match(asked):
        asked = heading[1] if len(heading[1].split()) > 1 else asked[heading.end() :].strip(" \n#") or asked
    title = " ".join(asked.split())
    return title if len(title) <= 100 else title[:99].rstrip() + "…"
