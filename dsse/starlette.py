"""A response for Starlette and FastAPI that relays one DeepSeek reply. It needs the extra `starlette`."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from types import ModuleType
from typing import Any

import anyio
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from dsse._encoding.asgi import Client
from dsse._encoding.functions import Options
from dsse._errors import Error
from dsse._inputs import AsyncSource
from dsse._parser import async_stream
from dsse._reading.logs import log
from dsse._reply.reply import Reply
from dsse._rounds import Rounds, aclose, aenter
from dsse._text.definitions import DefinitionError

__all__ = ["ReplyResponse"]


class ReplyResponse(Response):
    """Sends the reply in `source` to the client, in the format of `api`: `dsse.openai`, `.responses` or `.anthropic`.

    The status waits for the first bytes, so a failure before them gets `api.error`. The source is closed as soon as
    the client leaves, and `background` runs however it ends. `options` are those of `api.astream`.
    """

    def __init__(
        self,
        api: ModuleType,
        source: AsyncSource | Rounds,
        *,
        model: str,
        stream: bool | None = True,
        headers: Mapping[str, str] | None = None,
        background: BackgroundTask | None = None,
        **options: Any,
    ) -> None:
        self.status_code = 200
        self.background = background
        self.init_headers(headers)
        self._api = api
        self._source = source
        self._is_streamed = bool(stream)
        self._options = Options(api.Encoder, model=model, **options)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                client = Client(send, self, tasks.cancel_scope)
                if not isinstance(self._source, Request):  # whose body comes through `receive`
                    tasks.start_soon(client.watch, receive)
                if self._is_streamed and self._options.keepalive is not None:
                    tasks.start_soon(self._keep_alive, client, self._options.keepalive)
                await self._relay(client)
                tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                if not isinstance(self._source, Rounds):
                    await aclose(self._source)
                if self.background is not None:
                    await self.background()

    async def _relay(self, client: Client) -> None:
        options = self._options
        reply: Reply | None = None
        with anyio.CancelScope() as closing:
            try:
                parser = options.parser(wants_deltas=self._is_streamed)
                reply = parser.reply
                source = _closed_under(closing, self._source) if isinstance(self._source, Rounds) else self._source
                writer = options.encoder if self._is_streamed else None  # with no keepalive: the clock sends the pings
                chunks = async_stream(parser, source, lines=options.lines, check=False, closes=True, writer=writer)
                try:
                    async for chunk in chunks:
                        await client.write(chunk)
                finally:
                    closing.shield = True
                    await chunks.aclose()
                    closing.shield = False
                if not self._is_streamed:
                    await client.answer(JSONResponse(options.body(reply), self.status_code))
            except Exception as error:
                await self._fail(client, error, reply)
            await client.end()

    async def _fail(self, client: Client, error: Exception, reply: Reply | None) -> None:
        foreign = error.__cause__ if isinstance(error, Error) else error
        if foreign is not None and not isinstance(foreign, DefinitionError):
            log("warning", "the reply failed: %r", foreign)
        if client.has_started and reply is not None:
            await client.write(self._options.encoder.end(reply, error=error))
        else:
            status, headers, body = self._api.error(error)
            await client.answer(JSONResponse(body, status, headers))

    async def _keep_alive(self, client: Client, seconds: float) -> None:
        while True:
            await anyio.sleep_until(max(client.last_write + seconds, anyio.current_time() + seconds / 100))
            if client.is_idle_for(seconds):
                await client.write(self._options.encoder.ping())


def _closed_under(closing: anyio.CancelScope, rounds: Rounds) -> Rounds:
    """In a scope that is cancelled every `await` is, so a round could not be closed but for the shield."""

    @asynccontextmanager
    async def ask(reply: Reply) -> AsyncIterator[Any]:
        try:
            async with AsyncExitStack() as stack:
                response = await aenter(rounds.ask(reply), stack)
                try:
                    yield response
                finally:
                    closing.shield = True
        finally:
            closing.shield = False

    return Rounds(ask, limit=rounds.limit)
