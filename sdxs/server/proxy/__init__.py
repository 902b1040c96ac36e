"""The drop-in proxy for Chat Completions, Responses and Messages."""

from sdxs.server.proxy.endpoint import ROUTES, running

__all__ = ["ROUTES", "running"]
