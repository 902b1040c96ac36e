"""A conversation that was read from a coding agent's log."""

from sdxs.protocol.messages import Conversation, Message
from sdxs.protocol.record import Text, Time


class AgentLog(Conversation):
    """The log is the authority: read again, it corrects the session that an earlier reading stored."""

    left_out: tuple[Message, ...] = ()  # in the log, and no part of the session: an undone turn, say
    misread: tuple[Message, ...] = ()  # what a release that did not know the format made of it, with no id
    forked_from: Text | None = None  # the session whose history it began with
    forked_at: Time | None = None
