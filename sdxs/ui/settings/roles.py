"""What only an admin may do."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from sdxs.errors import InputError
from sdxs.ui import request

_Arguments = ParamSpec("_Arguments")


def by_admin(action: Callable[_Arguments, object]) -> Callable[_Arguments, None]:
    """`request.writes`, for a callback that needs an admin."""

    @wraps(action)
    def guarded(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        if not request.member().can("admin"):
            raise InputError("only an admin may do this")
        action(*args, **kwargs)

    return request.writes(guarded)
