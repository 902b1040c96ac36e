"""A span, whatever envelope it came in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sdxs.wire.values import Json, moment


@dataclass(slots=True)
class Span:
    trace: str
    id: str
    parent: str
    name: str
    start: int  # microseconds since 1970
    end: int
    attributes: Json
    error: str | None = None
    events: list[tuple[str, Json]] = field(default_factory=list)


@dataclass(frozen=True)
class Spans:
    """A format in which a record holds spans."""

    matches: Callable[[Json], bool]
    read: Callable[[Json], Iterator[Span]]


def microseconds(value: object) -> int:
    time = moment(value)
    return round(time.timestamp() * 1e6) if time else 0
