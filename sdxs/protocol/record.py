"""The base of every record that is stored or sent."""

import re
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(value: object) -> object:
    """JSON may hold half of a surrogate pair, which no UTF-8 file or database can."""
    if isinstance(value, str) and not value.isascii():
        return _SURROGATE.sub("\ufffd", value)
    return value


def _utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError("the time is out of range") from error


Text = Annotated[str, BeforeValidator(encodable)]
Time = Annotated[datetime, AfterValidator(_utc)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def compact(self) -> str:
        """JSON without the fields that hold their defaults."""
        return self.model_dump_json(exclude_defaults=True)
