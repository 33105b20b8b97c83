"""`Rounds` with the real HTTP clients, in each of the ways in which they make a request."""

import asyncio
import urllib.request
from contextlib import nullcontext
from functools import partial

import pytest

import dsse
import wire
from replies import PAUSED, round_of
from server import GATE, HOLD, PATIENCE
from wire import START, WHOLE, text_of

aiohttp = pytest.importorskip("aiohttp")
anyio = pytest.importorskip("anyio")
curl = pytest.importorskip("curl_cffi.requests")
httpx = pytest.importorskip("httpx")
requests = pytest.importorskip("requests")
urllib3 = pytest.importorskip("urllib3")

try:
    import niquests
except ImportError:  # `make test-clients` has it
    niquests = None


def stream(session, url):
    return session.stream("POST", url)


def send(session, url):
    return session.send(session.build_request("POST", url), stream=True)


def post(session, url):
    return session.post(url, stream=True)


async def awaited(session, url):
    return await session.post(url)


# A session's maker, and how it makes a request.
SYNC = {
    "httpx stream": (partial(httpx.Client, verify=False), stream),
    "httpx send": (partial(httpx.Client, verify=False), send),
    "requests": (requests.Session, post),
    "curl_cffi stream": (curl.Session, stream),
    "curl_cffi post": (curl.Session, post),
    "urllib": (nullcontext, lambda _, url: urllib.request.urlopen(url)),
    "urllib3": (urllib3.PoolManager, lambda pool, url: pool.request("POST", url, preload_content=False)),
}
ASYNC = {
    "async httpx stream": (partial(httpx.AsyncClient, verify=False), stream),
    "async httpx send": (partial(httpx.AsyncClient, verify=False), send),
    "trio httpx stream": (partial(httpx.AsyncClient, verify=False), stream),
    "trio httpx send": (partial(httpx.AsyncClient, verify=False), send),
    "aiohttp": (aiohttp.ClientSession, lambda session, url: session.post(url)),
    "aiohttp awaited": (aiohttp.ClientSession, awaited),
    "async curl_cffi stream": (curl.AsyncSession, stream),
    "async curl_cffi post": (curl.AsyncSession, post),
}
if niquests:
    SYNC["niquests"] = (niquests.Session, post)
    ASYNC["async niquests"] = (niquests.AsyncSession, post)

# httpx leaves its inner generators to the collector when a response is closed early.
pytestmark = pytest.mark.filterwarnings("ignore:Async generator 'http:ResourceWarning")
EVERY_CLIENT = pytest.mark.parametrize("client", [*SYNC, *ASYNC])


def rounds_of(request, session, server):
    return dsse.Rounds(lambda reply: request(session, server.url + (reply.next_request or "completion")))


def run_async(client, server, use):
    async def main():
        make, request = ASYNC[client]
        async with make() as session:
            return await use(rounds_of(request, session, server))

    return pytest.importorskip("trio").run(main) if client.startswith("trio") else asyncio.run(main())


async def is_set(event):
    return await anyio.to_thread.run_sync(event.wait, PATIENCE)


def read(client, server, on_item, api=dsse, hangs_up=False, **options):
    """Hands each item to `on_item`, until that returns true. A hang-up must come while the session is still open."""

    async def read_async(rounds):
        async with api.astream(rounds, **options) as items:
            async for item in items:
                if on_item(item):
                    break
        assert not hangs_up or await is_set(server.hung_up)
        return items.reply

    if client in ASYNC:
        return run_async(client, server, read_async)
    make, request = SYNC[client]
    with make() as session:
        with api.stream(rounds_of(request, session, server), **options) as items:
            any(map(on_item, items))
        assert not hangs_up or server.hung_up.wait(PATIENCE)
    return items.reply


@EVERY_CLIENT
def test_a_drop_is_resumed_and_a_pause_continued(client, server):
    def keep(delta):
        deltas.append(delta)
        if delta.text:
            server.gate.set()

    text, deltas = "Green tea, please.", []
    server.answer(round_of(text, 1, 5), GATE, b'data: {"v', drop=True)
    server.answer(round_of(text, 7, 12) + PAUSED)
    server.answer(round_of(text, 12, None) + wire.FINISHED + wire.CLOSE)
    assert read(client, server, keep).text == text_of(deltas) == text
    assert server.paths == ["completion", "resume_stream", "continue"]


@pytest.mark.parametrize("client", [name for name in SYNC | ASYNC if name != "urllib"])  # which raises for a status
def test_an_error_status_refuses_the_round(client, server):
    server.answer(START + PAUSED)
    server.answer(b"Slow down", status=429)
    with pytest.raises(dsse.UpstreamError) as raised:
        read(client, server, lambda delta: False)
    assert (raised.value.kind, raised.value.reply.next_request, len(server.paths)) == ("rate_limit", "continue", 2)


@EVERY_CLIENT
def test_stopping_early_hangs_up(client, server):
    server.answer(START, HOLD)
    assert read(client, server, lambda delta: delta.text, hangs_up=True).outcome == "truncated"


@EVERY_CLIENT
def test_an_encoders_ending_does_not_wait_for_the_connection_to_end(client, server):
    output = []
    server.answer(WHOLE, HOLD)
    read(client, server, output.append, dsse.openai, hangs_up=True, model="m")
    assert output[-1].endswith(b"data: [DONE]\n\n")


@pytest.mark.parametrize("stage", ["head", "body"])
@pytest.mark.parametrize("client", ASYNC)
def test_a_cancellation_hangs_up(client, stage, server):
    async def cancel(rounds):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(dsse.aparse, rounds)
            assert await is_set(server.holding)
            tasks.cancel_scope.cancel()
        return await is_set(server.hung_up)

    server.answer(START, HOLD, before_head=HOLD if stage == "head" else None)
    assert run_async(client, server, cancel)
    assert server.paths == ["completion"]
