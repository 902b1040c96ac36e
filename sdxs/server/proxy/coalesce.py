"""Passes a stream on in as few writes as its pace allows."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator

import anyio

from sdxs import limits


async def coalesced(chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes, None]:
    """All that has arrived, as one piece. Nothing is delayed, and a busy server catches up in one write."""
    pending = bytearray()
    arrived, taken = asyncio.Event(), asyncio.Event()

    async def read() -> None:
        try:
            async for chunk in chunks:
                pending.extend(chunk)
                arrived.set()
                if len(pending) > limits.MB:
                    taken.clear()
                    await taken.wait()
        finally:
            arrived.set()

    reader = asyncio.create_task(read())
    try:
        while pending or not reader.done():
            await arrived.wait()
            piece = bytes(pending)
            pending.clear()
            arrived.clear()
            taken.set()
            if piece:
                yield piece
        reader.result()
    finally:
        reader.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(reader, return_exceptions=True)
