"""The real HTTP clients against a real server."""

import asyncio
import io
import os
import shutil
import ssl
import urllib.error
import urllib.request
from contextlib import AsyncExitStack, closing
from types import SimpleNamespace

import pytest

import dsse
import wire
from server import GATE, PAUSE
from wire import REST, START, TEXT, WHOLE, text_of

aiohttp = pytest.importorskip("aiohttp")
curl = pytest.importorskip("curl_cffi.requests")
httpx = pytest.importorskip("httpx")
requests = pytest.importorskip("requests")
urllib3 = pytest.importorskip("urllib3")

try:
    import niquests
except ImportError:  # `make test-clients` has it
    niquests = None


def urlopen(url):
    try:
        return urllib.request.urlopen(url)
    except urllib.error.HTTPError as response:
        return response


async def open_httpx(stack, url):
    client = await stack.enter_async_context(httpx.AsyncClient(verify=False))
    return await stack.enter_async_context(client.stream("POST", url))


async def open_aiohttp(stack, url):
    session = await stack.enter_async_context(aiohttp.ClientSession())
    return await stack.enter_async_context(session.post(url))


async def open_curl(stack, url):
    session = await stack.enter_async_context(curl.AsyncSession())
    return await stack.enter_async_context(session.stream("POST", url))


async def open_niquests(stack, url):
    session = await stack.enter_async_context(niquests.AsyncSession())
    return await stack.enter_async_context(await session.post(url, stream=True))


async def open_niquests_raw(stack, url):
    return (await open_niquests(stack, url)).raw


async def open_wrapped_curl(stack, url):
    response = await open_curl(stack, url)
    return SimpleNamespace(status=response.status_code, iter_content=response.aiter_content)


SYNC = {
    "httpx": lambda url: httpx.stream("POST", url, verify=False),
    "requests": lambda url: requests.post(url, stream=True),
    "curl_cffi": lambda url: closing(curl.post(url, stream=True)),
    "urllib": urlopen,
    "urllib3": lambda url: urllib3.PoolManager().request("POST", url, preload_content=False, retries=False),
}
ASYNC = {
    "async httpx": open_httpx,
    "trio httpx": open_httpx,
    "aiohttp": open_aiohttp,
    "async curl_cffi": open_curl,
    "wrapped curl_cffi": open_wrapped_curl,
}
if niquests:
    SYNC["niquests"] = lambda url: niquests.post(url, stream=True)
    ASYNC |= {"async niquests": open_niquests, "async urllib3-future": open_niquests_raw}
needs_niquests = pytest.mark.skipif(not niquests, reason="needs niquests")


@pytest.fixture(params=[*SYNC, *ASYNC])
def client(request):
    return request.param


def skip_where_http_chunks_come_whole(client, framing):
    if (client, framing) == ("requests", "one chunk") and hasattr(urllib3.HTTPResponse, "read1"):
        pytest.skip("requests itself reads a chunked body")


def read(client, url, on_item, parser=dsse, twins=("stream", "astream")):
    """Hands each item of one response to `on_item`, until that returns true."""

    async def read_async():
        async with AsyncExitStack() as stack:
            async with getattr(parser, twins[1])(await ASYNC[client](stack, url)) as stream:
                async for item in stream:
                    if on_item(item):
                        break
            return stream

    if client in ASYNC:
        return pytest.importorskip("trio").run(read_async) if client.startswith("trio") else asyncio.run(read_async())
    with SYNC[client](url) as response, getattr(parser, twins[0])(response) as stream:
        any(map(on_item, stream))
    return stream


@pytest.mark.parametrize("gzip", [False, True], ids=["plain", "gzip"])
@pytest.mark.parametrize("framing", ["chunked", "one chunk", "close", "length"])
def test_nothing_is_buffered_and_the_reply_equals_that_of_the_bytes(client, framing, gzip, server):
    def open_gate(delta):
        if delta.text.endswith("茶"):  # the last token that the server has sent
            server.gate.set()

    skip_where_http_chunks_come_whole(client, framing)
    if gzip and client == "urllib":  # it does not decode
        with pytest.raises(dsse.BrokenStreamError, match="decompress"):
            read(client, server.answer(WHOLE, framing=framing, gzip=True), open_gate)
        return
    stream = read(client, server.answer(START, GATE, REST, framing=framing, gzip=gzip), open_gate)
    assert not server.gave_up
    assert stream.reply.to_dict() == dsse.parse(WHOLE).to_dict()


@pytest.mark.parametrize("framing", ["chunked", "close"])
@pytest.mark.parametrize("client", [name for name in SYNC | ASYNC if name != "urllib"])
def test_a_packet_that_decompresses_to_little_or_nothing_is_neither_the_end_nor_held_back(client, framing, server):
    url = server.answer(b"", PAUSE, START[:-3], PAUSE, START[-3:], GATE, REST, framing=framing, gzip=True)
    stream = read(client, url, lambda delta: delta.text.endswith("茶") and server.gate.set())
    assert (stream.reply.text, server.gave_up) == (TEXT, False)


def test_a_dropped_connection_raises_the_clients_error_and_can_be_resumed(client, server):
    parser, deltas = dsse.Parser(), []

    def keep(delta):
        deltas.append(delta)
        server.gate.set()

    with pytest.raises(Exception) as raised:  # noqa: PT011 (each client has its own)
        read(client, server.answer(START + b'data: {"v', GATE, drop=True), keep, parser)
    assert not isinstance(raised.value, (dsse.Error, TypeError, AttributeError))
    assert (parser.reply.outcome, parser.reply.can_continue) == ("truncated", True)
    read(client, server.answer(wire.RESUMED), keep, parser)
    assert text_of(deltas) == parser.reply.text == TEXT


@pytest.mark.parametrize("gzip", [False, True], ids=["plain", "gzip"])
@pytest.mark.parametrize("framing", ["chunked", "one chunk", "close", "length"])
@pytest.mark.parametrize("client", ["requests", "urllib3"])
def test_the_text_before_a_drop_is_kept(client, framing, gzip, server):
    skip_where_http_chunks_come_whole(client, framing)
    parser = dsse.Parser()
    url = server.answer(START, GATE, framing=framing, gzip=gzip, drop=True)
    # Whether the client notices the drop depends on the framing, and on its version.
    with pytest.raises((dsse.IncompleteError, requests.RequestException, urllib3.exceptions.HTTPError)):
        read(client, url, lambda delta: server.gate.set(), parser)
    assert (parser.reply.outcome, parser.reply.text, server.gave_up) == ("truncated", wire.START_TEXT, False)


@pytest.mark.parametrize("framing", ["chunked", "length"])
def test_urllib3_can_use_its_connection_again(server, framing):
    with urllib3.HTTPConnectionPool(*server.server_address, block=True) as pool:
        for _ in range(2):
            server.answer(WHOLE, framing=framing, gzip=True, keep_alive=True)
            response = pool.request("POST", "/", preload_content=False, pool_timeout=0)
            assert dsse.parse(response).text == TEXT
        assert pool.num_connections == 1


def error_of(consume, response):
    """The kind of error that reading the response raises, and the kind that it wraps."""
    with response, pytest.raises(requests.RequestException) as raised:
        consume(response)
    return type(raised.value), type(raised.value.args[0])


def read_with_requests(response):
    return list(response.iter_content(1024))


@pytest.mark.parametrize(
    ("pieces", "options"),
    [
        pytest.param([START], {"framing": "length", "drop": True}, id="short"),
        pytest.param([START], {"framing": "chunked", "drop": True}, id="dropped"),
        pytest.param([WHOLE], {"framing": "close", "is_corrupt": True}, id="corrupt"),
        pytest.param([WHOLE], {"framing": "chunked", "is_corrupt": True}, id="corrupt chunks"),
    ],
)
def test_requests_raises_what_it_would_without_dsse(server, pieces, options):
    def post():
        response = requests.post(server.answer(*pieces, **options), stream=True)
        response.raw.enforce_content_length = True  # the default only since urllib3 2
        return response

    assert error_of(dsse.parse, post()) == error_of(read_with_requests, post())


@pytest.mark.parametrize("error", [TimeoutError(), ConnectionResetError(), ssl.SSLError("bad record")], ids=repr)
def test_requests_reports_a_failing_socket_as_it_would_without_dsse(error):
    class FailingSocket(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            raise error

    def respond():
        response = requests.Response()
        response.raw = urllib3.HTTPResponse(io.BufferedReader(FailingSocket()), preload_content=False)
        return response

    assert error_of(dsse.parse, respond()) == error_of(read_with_requests, respond())


@needs_niquests
@pytest.mark.parametrize("client", ["niquests", "async niquests"])
@pytest.mark.parametrize(
    ("options", "error"),
    [({"drop": True}, "ChunkedEncodingError"), ({"is_corrupt": True}, "ContentDecodingError")],
)
@pytest.mark.parametrize("framing", ["chunked", "length"])
def test_niquests_raises_its_own_errors(client, server, framing, options, error):
    with pytest.raises(getattr(niquests.exceptions, error)):
        read(client, server.answer(START, framing=framing, **options), lambda delta: None)


@needs_niquests
def test_a_response_of_niquests_that_was_already_read(server):
    async def main():
        async with niquests.AsyncSession() as session:
            streamed = await session.get(server.answer(WHOLE), stream=True)
            await streamed.content
            responses = [streamed, await session.get(server.answer(WHOLE)), niquests.get(server.answer(WHOLE))]
        return [(await dsse.aparse(response)).text for response in responses]

    assert asyncio.run(main()) == [TEXT] * 3


@pytest.mark.parametrize("framing", ["chunked", "close"])
def test_requests_knows_that_its_body_was_consumed(server, framing):
    with SYNC["requests"](server.answer(WHOLE, framing=framing)) as response:
        assert dsse.parse(response).text == TEXT
        with pytest.raises(requests.exceptions.StreamConsumedError):
            dsse.parse(response)


def test_an_early_break_can_be_resumed(client, server):
    parser, deltas = dsse.Parser(), []
    read(client, server.answer(START, GATE), lambda delta: deltas.append(delta) or server.gate.set() or True, parser)
    assert parser.reply.can_continue
    read(client, server.answer(wire.RESUMED), deltas.append, parser)
    assert text_of(deltas) == TEXT


@pytest.mark.parametrize("client", ["async httpx", "trio httpx", "aiohttp", "async curl_cffi"])
def test_a_cancelled_task_can_be_resumed(client, server):
    parser, deltas = dsse.Parser(), []

    async def consume(cancel):
        async with AsyncExitStack() as stack:
            async for delta in parser.astream(await ASYNC[client](stack, server.answer(START, GATE))):
                deltas.append(delta)
                if delta.text.endswith("茶"):
                    cancel()

    async def under_trio():
        with trio.CancelScope() as scope:
            await consume(scope.cancel)
        assert scope.cancelled_caught

    if client.startswith("trio"):
        trio = pytest.importorskip("trio")
        trio.run(under_trio)
    else:
        with pytest.raises(asyncio.CancelledError):
            asyncio.run(consume(lambda: asyncio.current_task().cancel()))
    assert parser.reply.outcome == "truncated"
    read(client, server.answer(wire.RESUMED), deltas.append, parser)
    assert text_of(deltas) == TEXT


@pytest.mark.parametrize(
    ("status", "body", "error", "words"),
    [
        (429, b"<html>slow down</html>", dsse.UpstreamError, "http_429"),
        (503, b"", dsse.UpstreamError, "http_503"),
        (401, b'{"code":40003,"msg":"bad token"}', dsse.UpstreamError, "40003.*bad token"),
        (200, b'{"code":40003,"msg":"bad token"}', dsse.UpstreamError, "40003.*bad token"),
        (200, b"<!DOCTYPE html>\n<p>Blocked", dsse.BrokenStreamError, "HTML page"),
        (200, b"", dsse.BrokenStreamError, "empty body"),
    ],
)
def test_a_response_that_is_no_stream_raises(client, server, status, body, error, words):
    with pytest.raises(error, match=words):
        read(client, server.answer(body, status=status), pytest.fail if status != 200 else lambda delta: None)


def test_only_the_start_of_an_error_body_is_read(client, server):
    with pytest.raises(dsse.UpstreamError, match="http_500"):
        read(client, server.answer(b"x" * 70_000, GATE, status=500, framing="close"), pytest.fail)
    assert not server.gave_up


def test_raw_events_can_be_read_and_a_bad_status_raises(client, server):
    events = []
    read(client, server.answer(START, REST), events.append, twins=("events", "aevents"))
    assert events == list(dsse.events(WHOLE))
    with pytest.raises(dsse.UpstreamError, match="http_404"):
        read(client, server.answer(b"data: x\n\n", status=404), pytest.fail, twins=("events", "aevents"))


@pytest.mark.parametrize("framing", ["chunked", "close"])
@pytest.mark.parametrize(
    "get", [httpx.get, requests.get, curl.get, lambda url: urllib3.PoolManager().request("GET", url)]
)
def test_a_response_that_was_already_read(get, framing, server):
    response = get(server.answer(WHOLE, framing=framing, gzip=True))
    assert dsse.parse(response).text == dsse.parse(response).text == TEXT
    assert dsse.parse(get(server.answer(b"no", status=429)), check=False).error.reason == "http_429"


def test_an_async_response_that_was_already_read_and_released(server):
    async def main():
        async with aiohttp.ClientSession() as session, session.get(server.answer(WHOLE)) as released:
            await released.read()
        async with httpx.AsyncClient() as client, curl.AsyncSession() as session:
            responses = [released, await client.get(server.answer(WHOLE)), await session.get(server.answer(WHOLE))]
        return [(await dsse.aparse(response)).text for response in responses]

    assert asyncio.run(main()) == [TEXT] * 3


@pytest.mark.parametrize("client", ["httpx", "requests", "curl_cffi"])
def test_the_line_iterator_that_users_already_have(client, server):
    with SYNC[client](server.answer(wire.DEMO)) as response:
        assert dsse.parse(response.iter_lines(), lines=True).to_dict() == dsse.parse(wire.DEMO).to_dict()


def test_the_wrong_twin_is_named(client, server):
    async def main():
        async with AsyncExitStack() as stack:
            response = await ASYNC[client](stack, server.answer(WHOLE))
            with pytest.raises(TypeError, match="use aparse, astream"):
                dsse.stream(response)

    if client in ASYNC:
        asyncio.run(main())
    else:
        with SYNC[client](server.answer(WHOLE)) as response, pytest.raises(TypeError, match="use parse, stream"):
            dsse.astream(response)


def test_a_request_that_was_not_entered_is_named(server):
    with pytest.raises(TypeError, match="`with`"):
        dsse.stream(httpx.stream("POST", server.url))


@pytest.mark.skipif(not shutil.which("chromium") or "LD_PRELOAD" in os.environ, reason="needs chromium, unsanitized")
def test_a_response_of_async_playwright(server):
    playwright = pytest.importorskip("playwright.async_api")

    async def main(content_type):
        async with playwright.async_playwright() as driver:
            page = await (await driver.chromium.launch(executable_path=shutil.which("chromium"))).new_page()
            await page.route(server.url, lambda route: route.fulfill(body="a page"))
            await page.route("**/favicon.ico", lambda route: route.abort())
            await page.goto(server.answer(WHOLE, content_type=content_type))
            async with page.expect_response("**/completion") as caught:
                await page.evaluate("fetch('/completion').then(response => response.text())")
            return await dsse.aparse(await caught.value)

    assert asyncio.run(main("text/event-stream; charset=utf-8")).to_dict() == dsse.parse(WHOLE).to_dict()
    with pytest.raises(ValueError, match="garbles"):
        asyncio.run(main("text/event-stream"))


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="Playwright's driver needs to run unsanitized")
def test_an_api_response_of_playwright_never_passed_through_chromium(server):
    sync_api, async_api = pytest.importorskip("playwright.sync_api"), pytest.importorskip("playwright.async_api")

    async def main():
        async with async_api.async_playwright() as driver:
            return await dsse.aparse(await (await driver.request.new_context()).post(server.answer(WHOLE)))

    assert asyncio.run(main()).text == TEXT
    with sync_api.sync_playwright() as driver:
        assert dsse.parse(driver.request.new_context().post(server.answer(WHOLE))).text == TEXT
