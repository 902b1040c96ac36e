"""SDX-S watches a conversation with a language model and says whether it can still be built on."""

from sdxs.errors import InputError
from sdxs.monitor import Monitor
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import Assessment

__all__ = ["Assessment", "InputError", "Monitor", "Profile"]
