"""The vendors' formats, to and from `Message`."""

from sdxs.wire.messages import read_message, read_messages, read_request, read_response, to_openai

__all__ = ["read_message", "read_messages", "read_request", "read_response", "to_openai"]
