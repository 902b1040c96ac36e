"""A loopback relay that holds every packet back, as a slow link does."""

import asyncio
import threading


class Delay:
    def __init__(self, port, seconds):
        self._port, self._seconds, self._loop = port, seconds, asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        listening = asyncio.start_server(self._relay, "127.0.0.1", 0)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def _relay(self, reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        await asyncio.gather(
            self._pass(reader, far_writer), self._pass(far_reader, writer), return_exceptions=True
        )

    async def _pass(self, reader, writer):
        try:
            while data := await reader.read(1 << 20):
                self._loop.call_later(self._seconds, writer.write, data)
        finally:
            self._loop.call_later(self._seconds, writer.close)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._server.close)
