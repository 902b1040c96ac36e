"""Errors whose message is written for the user, and shown without a traceback."""

from pydantic import ValidationError


class SdxsError(Exception):
    """Something the user can understand and act on."""


class InputError(SdxsError, ValueError):
    """Bad input. The message names the cause and the place."""


class NotFound(InputError):
    """An id that names nothing."""


class TooLarge(InputError):
    """Input over one of the limits in `sdxs.limits`."""


class InUse(InputError):
    """Another process has the database file open."""


class Unavailable(SdxsError):
    """The store cannot do the work just now; trying again later may succeed."""


class OutOfMemory(Unavailable):
    """The work needs more memory than the database may use, so the same work will fail again."""


def explain(error: ValidationError) -> str:
    """Each bad field's path and what is wrong with it, without repeating the input."""
    return "; ".join(
        ": ".join(filter(None, (".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, "))))
        for e in error.errors()[:5]
    )
