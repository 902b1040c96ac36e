"""SDX-S watches a conversation with a language model and says whether it can still be built on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sdxs.chat.library import Chat, ProviderError, Reply
    from sdxs.checks.rule import Answer, Rule, SessionState, rule
    from sdxs.errors import InputError
    from sdxs.monitor import Monitor
    from sdxs.protocol.profile import Profile
    from sdxs.protocol.results import Assessment

__all__ = [
    "Answer",
    "Assessment",
    "Chat",
    "InputError",
    "Monitor",
    "Profile",
    "ProviderError",
    "Reply",
    "Rule",
    "SessionState",
    "rule",
]
_MODULES = ("errors", "checks.rule", "monitor", "chat.library")  # the lightest first


def __getattr__(name: str) -> Any:
    """Nothing is loaded until it is used, so that the hook starts quickly."""
    for module in (import_module(f"sdxs.{one}") for one in _MODULES if name in __all__):
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'sdxs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
