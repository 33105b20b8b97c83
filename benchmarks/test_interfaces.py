"""Every way into dsse, each beside the plain hand-written loop or the cost that it cannot avoid."""

import subprocess
import sys
import urllib.request
from contextlib import closing
from functools import partial
from itertools import chain, repeat

import aiohttp
import curl_cffi.requests
import httpx
import pytest
import requests

import consumers
import dsse
import handwritten
from consumers import LOOP, arriving
from shapes import ARRIVALS, english, plain_reply


def encoded_text(api, output):
    payloads = [event.json() for event in dsse.events(output) if event.data != "[DONE]"]
    if api is dsse.openai:
        return "".join(payload["choices"][0]["delta"].get("content", "") for payload in payloads)
    return "".join(payload.get("delta", {}).get("text", "") for payload in payloads)


def encoder_contender(api, chunks, text):
    """The ids differ from run to run, so one output is read in full and the timed ones must be as long."""
    output = b"".join(api.stream(chunks, model="m"))
    assert encoded_text(api, output) == text
    return lambda: sum(map(len, api.stream(chunks, model="m"))), len(output)


@pytest.mark.parametrize("arrival", ARRIVALS)
@pytest.mark.parametrize("shape", ["Chinese", "tiny", "search"])
def test_in_memory(race, sample_of, shape, arrival):
    sample = sample_of(shape)
    chunks, texts, reply = ARRIVALS[arrival](sample.body), (sample.thinking, sample.text), dsse.parse(sample.body)
    contenders = {
        "plain": (partial(handwritten.plain, chunks), texts),
        "parse": (partial(consumers.parse, chunks), texts),
        "stream": (partial(consumers.stream, chunks), texts),
        "astream": (lambda: LOOP.run_until_complete(consumers.astream(arriving(chunks))), texts),
        "feed": (partial(consumers.feed, chunks), texts),
    }
    for mode in ("keep", "strip", "link"):
        contenders[f"markers={mode}"] = partial(consumers.streamed_text, chunks, mode), reply.render(markers=mode)
    for name in ("openai", "anthropic"):
        contenders[name] = encoder_contender(getattr(dsse, name), chunks, reply.render(markers="link"))
    if arrival == "live":
        events = [(event.data, event.event) for event in dsse.events(sample.body)]
        contenders["lines"] = partial(consumers.stream, sample.body.splitlines(), lines=True), texts
        contenders["feed_event"] = partial(consumers.feed_event, events), texts
    race("interfaces", [shape, arrival], sample.events, contenders)


@pytest.mark.parametrize("tokens", [300, 1000])
def test_ten_thousand_streams_at_once(race, tokens):
    sample = plain_reply(english, tokens)
    chunks, count = ARRIVALS["live"](sample.body), 10_000
    deltas = len(list(dsse.stream(chunks)))

    def read(at_once):
        texts = set()
        for _ in range(count // at_once):
            streams = [dsse.stream(chunks) for _ in range(at_once)]
            for delta in map(next, chain.from_iterable(repeat(streams, deltas))):
                _ = delta.text
            texts.update(consumers.texts(stream.reply) for stream in streams if not list(stream))
        return texts

    expected = {(sample.thinking, sample.text)}
    contenders = {"one after another": (partial(read, 1), expected), "interleaved": (partial(read, count), expected)}
    race("10,000 live streams", [f"{tokens} tokens each"], sample.events * count, contenders)


async def with_aiohttp(url, read):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return await read(response)


async def count_aiohttp(response):
    return sum([len(chunk) async for chunk in response.content.iter_any()])


def in_context(open_response):
    def fetch(url, read):
        with open_response(url) as response:
            return read(response)

    return fetch


HTTPX = httpx.Client()
# How to make a request, how the client alone reads the bytes, and how dsse reads the reply.
CLIENTS = {
    "httpx": (in_context(partial(HTTPX.stream, "GET")), lambda r: sum(map(len, r.iter_bytes())), consumers.stream),
    "requests": (
        in_context(partial(requests.get, stream=True)),
        lambda response: sum(map(len, response.iter_content(None))),
        consumers.stream,
    ),
    "curl_cffi": (
        in_context(lambda url: closing(curl_cffi.requests.get(url, stream=True))),
        lambda response: sum(map(len, response.iter_content())),
        consumers.stream,
    ),
    "urllib": (in_context(urllib.request.urlopen), lambda r: sum(map(len, iter(r.read1, b""))), consumers.stream),
    "aiohttp": (lambda url, read: LOOP.run_until_complete(with_aiohttp(url, read)), count_aiohttp, consumers.astream),
}


@pytest.fixture
def capture(sample_of, tmp_path):
    (tmp_path / "capture.sse").write_bytes(sample_of("English").body)
    return tmp_path / "capture.sse"


@pytest.mark.parametrize("arrival", ARRIVALS)
@pytest.mark.parametrize("client", CLIENTS)
def test_over_loopback(race, sample_of, capture, client, arrival):
    sample, (fetch, count, parse) = sample_of("English"), CLIENTS[client]
    size = [] if arrival == "live" else ["--chunk-bytes", str(len(ARRIVALS[arrival](sample.body)[0]))]
    command = [sys.executable, "-m", "dsse", "replay", "--port", "0", *size, capture]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            contenders = {
                "client and dsse": (partial(fetch, url, parse), (sample.thinking, sample.text)),
                "client alone": (partial(fetch, url, count), len(sample.body)),
            }
            race("loopback", [client, arrival], sample.events, contenders)
        finally:
            server.kill()


@pytest.mark.benchmark(min_rounds=40)
def test_processes(race, sample_of, capture, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # an installed package has its bytecode

    def python(*arguments):
        return partial(subprocess.check_output, [sys.executable, *arguments])

    contenders = {
        "import orjson": (python("-c", "import orjson"), b""),
        "import dsse": (python("-c", "import dsse"), b""),
        "dsse text": (python("-m", "dsse", "text", capture), sample_of("English").text.encode()),
    }
    race("processes", ["ms"], 10**6, contenders)  # a million "events" turn ns into ms
