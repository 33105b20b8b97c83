"""`ReplyResponse` as an ASGI app, under asyncio and trio. test_proxy.py runs it in a real server."""

import json
import subprocess
import sys
import typing
from contextlib import asynccontextmanager
from functools import partial
from importlib.util import find_spec

import pytest

import dsse
import replies
import wire
from replies import PAUSED, TOOLS, comparable, in_turn, payloads
from server import PATIENCE
from wire import START, WHOLE

anyio = pytest.importorskip("anyio")
pytest.importorskip("starlette")

from starlette.background import BackgroundTask  # noqa: E402
from starlette.requests import Request  # noqa: E402

from dsse.starlette import ReplyResponse  # noqa: E402

pytestmark = pytest.mark.anyio
APIS = pytest.mark.parametrize("api", TOOLS, ids=lambda api: api.__name__)
STREAMED_OR_NOT = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


@pytest.fixture(params=["asyncio", *(["trio"] if find_spec("trio") else [])])
def anyio_backend(request):
    return request.param


class Client:
    """What an ASGI server gives an app. `on_write` is awaited after each message."""

    def __init__(self, on_write=None):
        self.status, self.headers, self.chunks, self.is_complete = None, {}, [], False
        self.left = anyio.Event()
        self.on_write = on_write

    async def receive(self):
        await self.left.wait()
        return {"type": "http.disconnect"}

    async def send(self, message):
        assert not self.is_complete
        assert (self.status is None) == (message["type"] == "http.response.start")
        if self.status is None:
            self.status, self.headers = message["status"], {k.decode(): v.decode() for k, v in message["headers"]}
            assert len(self.headers) == len(message["headers"])
        else:
            self.chunks += [message["body"]] if message["body"] else []
            self.is_complete = not message.get("more_body")
        if self.on_write:
            await self.on_write(self)

    async def get(self, source, api=dsse.openai, **options):
        """Also checks that the background task runs, once."""
        runs = []

        async def background():
            await anyio.lowlevel.checkpoint()
            runs.append(True)

        response = ReplyResponse(api, source, model="m", background=BackgroundTask(background), **options)
        try:
            with anyio.fail_after(PATIENCE):
                await response({"type": "http"}, self.receive, self.send)
        finally:
            assert runs == [True]
        return self

    def json(self):
        assert (self.is_complete, self.headers["content-type"]) == (True, "application/json")
        assert int(self.headers["content-length"]) == len(b"".join(self.chunks))
        return json.loads(b"".join(self.chunks))


class Source:
    """A response whose closing takes an `await`. A piece is a chunk, an exception or a function to await."""

    def __init__(self, *pieces):
        self.pieces, self.is_closed = list(pieces), False

    def __aiter__(self):
        return self

    async def __anext__(self):
        while self.pieces and callable(self.pieces[0]):
            await self.pieces.pop(0)()
        if not self.pieces:
            raise StopAsyncIteration
        if isinstance(piece := self.pieces.pop(0), Exception):
            raise piece
        return piece

    async def aclose(self):
        await anyio.lowlevel.checkpoint()
        self.is_closed = True


@pytest.fixture(params=[lambda source: source, partial(in_turn, limit=1)], ids=["open", "rounds"])
def given(request):
    """Gives a source as it is, or through `Rounds`."""
    return request.param


@APIS
async def test_a_stream_is_the_encoders(api):
    options = {"tools": TOOLS[api], "thinking": "tags", "usage": {"output_tokens": 1}}
    client = await Client().get(in_turn(*replies.SPLIT_CALL), api, **options)
    assert comparable(client.chunks) == comparable(api.stream(in_turn(*replies.SPLIT_CALL), model="m", **options))
    assert (client.status, client.is_complete) == (200, True)
    assert client.headers["content-type"].startswith("text/event-stream")
    assert (client.headers["cache-control"], client.headers["x-accel-buffering"]) == ("no-cache", "no")


@APIS
@pytest.mark.parametrize(
    "body", [wire.DEMO, replies.saying(replies.CALLING), START + PAUSED, START + wire.FILTER], ids=range(4)
)
async def test_a_whole_response_is_the_encoders_body(api, body):
    options = {"thinking": "tags", "usage": {"output_tokens": 1}}
    client = await Client().get(Source(body), api, stream=None, tools=TOOLS[api], **options)
    expected = api.body(dsse.parse(body, check=False, tools=TOOLS[api]), model="m", **options)
    assert (client.status, comparable([wire.frame(client.json())])) == (200, comparable([wire.frame(expected)]))


@STREAMED_OR_NOT
@pytest.mark.parametrize("body", [WHOLE, replies.error_body(40003)], ids=["reply", "error"])
async def test_headers_are_added_and_the_source_is_closed(given, stream, body):
    source = Source(body)
    client = await Client().get(given(source), stream=stream, headers={"X-Account": "7", "Cache-Control": "no-store"})
    assert (client.headers["x-account"], client.headers["cache-control"], source.is_closed) == ("7", "no-store", True)
    assert (client.status, client.headers.get("x-should-retry")) == ((200, None) if body is WHOLE else (503, "false"))


@STREAMED_OR_NOT
async def test_bad_tools_get_400_and_nothing_is_asked(stream):
    asked, source = [], Source(WHOLE)
    for given in (dsse.Rounds(asked.append), source):
        client = await Client().get(given, stream=stream, tools="boil")
        assert (client.status, "tools must be a list" in client.json()["error"]["message"]) == (400, True)
    assert (asked, source.is_closed) == ([], True)


@STREAMED_OR_NOT
@pytest.mark.parametrize("before", [b"", wire.ready(), START], ids=["nothing", "ready", "text"])
async def test_a_foreign_exception_is_logged_once_and_not_sent(given, stream, before, caplog):
    client = await Client().get(given(Source(before, OSError("secret"))), stream=stream)
    assert (client.status, client.is_complete) == (200 if stream and before is START else 502, True)
    assert b'{"error":' in client.chunks[-1]
    assert (b"secret" in b"".join(client.chunks), caplog.text.count("secret")) == (False, 1)


@APIS
@pytest.mark.parametrize("usage", [lambda reply: 1 / 0, {"cost": object()}], ids=["raises", "no JSON"])
async def test_a_stream_whose_ending_cannot_be_written_ends_with_an_error(api, usage):
    client = await Client().get(WHOLE, api, usage=usage)
    assert (b'"error":{' in client.chunks[-1], client.is_complete) == (True, True)


async def test_a_source_that_cannot_be_closed_spoils_nothing(given, caplog):
    class Stuck(Source):
        async def aclose(self):
            raise OSError("stuck")

    client = await Client().get(given(Stuck(WHOLE)))
    assert (client.chunks[-1].endswith(b"[DONE]\n\n"), "stuck" in caplog.text) == (True, True)


async def test_the_body_of_the_request_can_be_the_source():
    client, pieces = Client(), [START, wire.REST]

    async def receive():
        await anyio.lowlevel.checkpoint()
        return {"type": "http.request", "body": pieces.pop(0), "more_body": bool(pieces)}

    client.receive = receive
    await client.get(Request({"type": "http"}, receive), stream=False)
    assert client.json()["choices"][0]["message"]["content"] == wire.TEXT


# Keep-alives.


async def test_pings_go_by_the_clock_and_keep_their_place_with_a_slow_client():
    async def slowly(client):
        await anyio.sleep(0.002)

    async def pings():
        count = len(client.chunks)
        while sum(b"response.in_progress" in chunk for chunk in client.chunks[count:]) < 2:
            await anyio.sleep(0.001)

    client = Client(slowly)
    await client.get(Source(pings, START, pings, wire.bare(*"x" * 20), wire.REST), dsse.responses, keepalive=0)
    events = payloads(client.chunks)
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    assert (events[0]["type"], events[-1]["type"]) == ("response.created", "response.completed")


async def test_the_reply_waits_for_a_ping_that_is_on_its_way():
    pinging = anyio.Event()

    async def stall_once(client):
        if not pinging.is_set():
            pinging.set()
            await anyio.wait_all_tasks_blocked()

    client = Client(stall_once)
    await client.get(Source(pinging.wait, START, wire.REST), dsse.responses, keepalive=0)
    events = payloads(client.chunks)
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    assert events[-1]["type"] == "response.completed"


async def test_a_failure_after_a_ping_is_an_error_event():
    async def note(client):
        pinged.set()

    pinged = anyio.Event()
    client = await Client(note).get(Source(pinged.wait, wire.RATE_LIMITED), keepalive=0.001)
    assert (client.status, payloads(client.chunks)[-1]["error"]["code"]) == (200, "rate_limit_reached")


@pytest.mark.parametrize("options", [{"keepalive": None}, {"keepalive": 3600}, {"keepalive": 0, "stream": False}])
async def test_without_a_ping_the_status_waits(options):
    client = await Client().get(
        Source(wire.ready(), partial(anyio.sleep, 0.03), wire.hint("rate_limit_reached")), **options
    )
    assert client.status == 429


# A client that leaves.


def leaving(client):
    async def leave():
        client.left.set()
        await anyio.sleep_forever()

    return leave


@STREAMED_OR_NOT
@pytest.mark.parametrize("before", [b"", wire.ready(), START], ids=["nothing", "ready", "text"])
async def test_a_client_leaves_while_the_source_is_silent(given, stream, before):
    client = Client()
    source = Source(before, leaving(client))
    await client.get(given(source), stream=stream)
    assert (source.is_closed, client.is_complete) == (True, False)


@pytest.mark.parametrize("rounds_before", [0, 1])
async def test_a_client_leaves_while_a_round_is_asked_for(rounds_before):
    async def ask(reply):
        return earlier.pop() if earlier else await leaving(client)()

    client, earlier = Client(), [Source(START + PAUSED)] * rounds_before
    await client.get(dsse.Rounds(ask))
    assert (earlier, client.is_complete) == ([], False)


@pytest.mark.parametrize("how", ["blocks", "raises"])
async def test_a_client_leaves_during_a_write(given, how):
    async def write(client):
        if how == "raises":
            raise OSError
        await leaving(client)()

    source = Source(START, anyio.sleep_forever)
    client = await Client(write).get(given(source))
    assert (source.is_closed, client.chunks) == (True, [])


@pytest.mark.parametrize("how", ["leaves", "is cancelled"])
async def test_whenever_the_client_leaves_every_round_is_closed(how):
    @asynccontextmanager
    async def ask(reply):
        await anyio.lowlevel.checkpoint()
        sources.append(Source(anyio.lowlevel.checkpoint, replies.SPLIT_CALL[len(sources)], anyio.lowlevel.checkpoint))
        try:
            with anyio.fail_after(PATIENCE):  # a scope of the caller's, which has to nest in ours
                yield sources[-1]
        finally:
            await sources[-1].aclose()

    ticks, client = 0, Client()
    while not client.is_complete:
        sources, client, ticks = [], Client(), ticks + 1
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.get, dsse.Rounds(ask))
            for _ in range(ticks):
                await anyio.lowlevel.checkpoint()
            client.left.set() if how == "leaves" else tasks.cancel_scope.cancel()
        assert all(source.is_closed for source in sources), ticks
    assert (len(sources), ticks > 5) == (3, True)


def test_wrong_options_are_refused_at_once():
    with pytest.raises(TypeError, match="thinkng"):
        ReplyResponse(dsse.openai, WHOLE, model="m", thinkng="omit")
    with pytest.raises(ValueError, match="thinking"):
        ReplyResponse(dsse.openai, WHOLE, model="m", thinking="no")
    assert typing.get_type_hints(ReplyResponse.__init__)["model"] is str


@pytest.mark.spawns
def test_only_this_module_imports_starlette():
    code = (
        "import sys, dsse; dsse.openai, dsse.responses, dsse.anthropic; print({'anyio', 'starlette'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
