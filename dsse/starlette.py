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
from dsse._encoding.policy import ending_of
from dsse._errors import Error, IncompleteError
from dsse._inputs import AsyncSource
from dsse._parser import Parser, async_stream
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
                    tasks.start_soon(client.keep_alive, self._options.keepalive, self._options.encoder.ping)
                await self._relay(client)
                tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                await self._clean_up()

    async def _relay(self, client: Client) -> None:
        try:
            parser = self._options.parser(wants_deltas=self._is_streamed)
        except DefinitionError as error:
            await self._refuse(client, error)
            return
        try:
            await self._read(parser, client)
            if not self._is_streamed:
                await client.answer(JSONResponse(self._options.body(parser.reply), self.status_code))
        except Exception as error:
            if (foreign := error.__cause__ if isinstance(error, Error) else error) is not None:
                log("warning", "the reply failed: %r", foreign)
            if client.has_started:
                await client.write(self._options.encoder.end(parser.reply, error=error))
            else:
                await self._refuse(client, error)
        await client.end()

    async def _read(self, parser: Parser, client: Client) -> None:
        writer = self._options.encoder if self._is_streamed else None  # with no keepalive: the clock sends the pings
        with anyio.CancelScope() as closing:
            source = _closed_under(closing, self._source) if isinstance(self._source, Rounds) else self._source
            chunks = async_stream(parser, source, lines=self._options.lines, closes=True, writer=writer)
            try:
                async for chunk in chunks:
                    await client.write(chunk)
            except IncompleteError:
                if ending_of(parser.reply) is None:  # a paused reply has a body
                    raise
            finally:
                closing.shield = True
                await chunks.aclose()

    async def _refuse(self, client: Client, error: Exception) -> None:
        status, headers, body = self._api.error(error)
        await client.answer(JSONResponse(body, status, headers))

    async def _clean_up(self) -> None:
        try:
            await aclose(self._source)  # `Rounds` has nothing to close by now
        except Exception as error:  # the client has its answer
            log("warning", "closing the source failed: %r", error)
        finally:
            if self.background is not None:
                await self.background()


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
