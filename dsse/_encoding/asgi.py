"""Writes to the client of an ASGI server, and notices when it leaves."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

import anyio
from starlette.responses import Response
from starlette.types import Message, Receive, Send

_SHORTEST_WAIT = 0.01  # seconds between pings, so that `keepalive=0` is no flood
_STREAM_HEADERS = {
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-cache",
    "x-accel-buffering": "no",  # or nginx would hold the tokens back
}


class Client:
    """The one writer to the client. When that leaves, it cancels `work`.

    One task writes the reply, and another the pings. They take turns with no lock, which would cost each token more
    than parsing and encoding it: a ping never starts during a write, and a write waits for a ping that has.
    """

    def __init__(self, send: Send, response: Response, work: anyio.CancelScope) -> None:
        self._send = send
        self._response = response
        self._work = work
        self._is_writing = False
        self._ping_sent: anyio.Event | None = None  # while a ping is on its way
        self._is_done = False
        self.has_started = False
        self._last_write = monotonic()

    async def watch(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            await anyio.lowlevel.checkpoint()
        self._work.cancel()

    async def keep_alive(self, seconds: float, ping: Callable[[], bytes]) -> None:
        """A ping is made only when it can go out at once, so that it keeps its place among the events."""
        while not self._is_done:
            wait = seconds if self._is_writing else self._last_write + seconds - monotonic()
            if wait <= 0 and not self._is_writing:
                self._ping_sent = sent = anyio.Event()
                await self._send_chunk(ping())
                self._ping_sent = None
                sent.set()
            await anyio.sleep(max(wait, _SHORTEST_WAIT))

    async def write(self, chunk: bytes, *, is_last: bool = False) -> None:
        self._is_writing = True
        if self._ping_sent is not None:
            await self._ping_sent.wait()
        await self._send_chunk(chunk, is_last)
        self._is_writing = False

    async def answer(self, whole: Response) -> None:
        self._is_done = True
        others = [(name, value) for name, value in self._response.raw_headers if name.decode() not in whole.headers]
        await self._start(whole.status_code, whole.raw_headers + others)
        await self._send_chunk(bytes(whole.body), is_last=True)

    async def end(self) -> None:
        if not self._is_done:
            self._is_done = True
            await self.write(b"", is_last=True)

    async def _send_chunk(self, chunk: bytes, is_last: bool = False) -> None:
        if not self.has_started:
            for name, value in _STREAM_HEADERS.items():
                self._response.headers.setdefault(name, value)
            await self._start(self._response.status_code, self._response.raw_headers)
        await self._try({"type": "http.response.body", "body": chunk, "more_body": not is_last})
        self._last_write = monotonic()

    async def _start(self, status: int, headers: list[tuple[bytes, bytes]]) -> None:
        self.has_started = True
        await self._try({"type": "http.response.start", "status": status, "headers": headers})

    async def _try(self, message: Message) -> None:
        try:
            await self._send(message)
        except OSError:  # how a server says that the client has left, from ASGI 2.4 on
            self._work.cancel()
            await anyio.lowlevel.checkpoint()
