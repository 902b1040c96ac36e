"""SDX-S watches a conversation with a language model and says whether it can still be built on."""

from typing import TYPE_CHECKING, Any

from sdxs.errors import InputError
from sdxs.monitor import Monitor
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import Assessment

if TYPE_CHECKING:
    from sdxs.chat.library import Chat, ProviderError, Reply

__all__ = ["Assessment", "Chat", "InputError", "Monitor", "Profile", "ProviderError", "Reply"]


def __getattr__(name: str) -> Any:
    """The live loop is loaded only for those who use it."""
    if name not in __all__:
        raise AttributeError(f"module 'sdxs' has no attribute {name!r}")
    from sdxs.chat import library

    return getattr(library, name)
