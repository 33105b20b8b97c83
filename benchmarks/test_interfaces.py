"""Each way into dsse and out of it, on small and large replies."""

import pickle
import subprocess
import sys
import time
import urllib.request
from contextlib import closing
from functools import partial
from itertools import cycle, islice, zip_longest
from operator import attrgetter, methodcaller

import aiohttp
import curl_cffi.requests
import httpx
import orjson
import pytest
import requests

import consumers
import dsse
from consumers import LOOP, Contender, arriving, texts
from frames import har, history
from shapes import REPLIES, pieces, pool, prose

KINDS = ["short", "long", "search, references"]
# The answer's text in one event of each format.
ENCODERS = {
    "openai": lambda event: event["choices"][0]["delta"].get("content", ""),
    "responses": lambda event: event["delta"] if event["type"] == "response.output_text.delta" else "",
    "anthropic": lambda event: event.get("delta", {}).get("text", ""),
}


def encoder(name):
    def answer_in(output):
        lines = b"".join(output).split(b"\n")
        return "".join([ENCODERS[name](orjson.loads(line[6:])) for line in lines if line.startswith(b"data: {")])

    stream = getattr(dsse, name).stream
    return Contender(lambda chunks: list(stream(chunks, model="m")), expected=attrgetter("streamed"), read=answer_in)


def responses_of(sample):
    starts = [at for at, chunk in enumerate(sample.live) if chunk.startswith(b"event: ready")]
    return [sample.live[start:end] for start, end in zip_longest(starts, starts[1:])]


@pytest.mark.parametrize("kind", KINDS)
def test_streams(race, kind):
    contenders = {
        "stream, in chunks of 1,400 bytes": Contender(consumers.stream, lambda sample: pieces(sample.body, 1400)),
        "stream, lines=True": Contender(partial(consumers.stream, lines=True), lambda sample: sample.body.splitlines()),
        'stream, markers="link"': Contender(consumers.linked_text, expected=attrgetter("streamed")),
        "stream of Rounds": Contender(consumers.rounds, responses_of),
        "astream": Contender(lambda chunks: LOOP.run_until_complete(consumers.astream(arriving(chunks)))),
        "Parser.feed": Contender(consumers.feed),
        **{f"{name}.stream": encoder(name) for name in ENCODERS},
    }
    race("interfaces, µs a reply", kind, pool(kind), contenders)


@pytest.mark.parametrize("kind", KINDS)
def test_a_finished_reply(race, kind):
    def parsed(sample):
        return dsse.parse(sample.body)

    def of_reply(run, field, read=lambda result: result):
        return Contender(run, parsed, attrgetter(field), read)

    contenders = {
        "sources": of_reply(attrgetter("sources"), "urls", lambda pages: {page.url for page in pages}),
        "citations": of_reply(attrgetter("citations"), "markers", len),
        'render("link")': of_reply(methodcaller("render", "link"), "linked"),
        "to_dict()": of_reply(methodcaller("to_dict"), "texts", lambda fields: (fields["thinking"], fields["text"])),
        "pickle.dumps": of_reply(pickle.dumps, "texts", lambda stored: texts(pickle.loads(stored))),
        "pickle.loads": Contender(pickle.loads, lambda sample: pickle.dumps(parsed(sample)), read=texts),
        "openai.body": of_reply(
            partial(dsse.openai.body, model="m"), "linked", lambda body: body["choices"][0]["message"]["content"]
        ),
    }
    race("a finished reply, µs", kind, pool(kind), contenders)


@pytest.mark.parametrize("replies", [1, 100])
def test_load(race, replies):
    def of_file(write, part):
        return Contender(
            dsse.load,
            given=lambda file: write(map(attrgetter(part), file)),
            expected=lambda file: [sample.texts for sample in file],
            read=lambda turns: [texts(turn.reply) for turn in turns],
        )

    samples = [REPLIES["typical"](seed) for seed in range(200)]
    contenders = {
        "a recording": of_file(b"".join, "body"),
        "a HAR": of_file(har, "body"),
        "a chat's history": of_file(history, "response"),
    }
    race("load, µs a typical reply", f"{replies} in a file", pieces(samples, replies), contenders, units=len(samples))


@pytest.mark.parametrize("at_once", [100, 10_000])
def test_many_streams_at_once(race, at_once):
    def interleaved(sources):
        streams = [dsse.stream(chunks) for chunks in sources]
        for _ in zip_longest(*streams):
            pass
        return [texts(stream.reply) for stream in streams]

    samples = list(islice(cycle(pool("short")), 10_000))
    contender = Contender(interleaved, lambda group: [s.live for s in group], lambda group: [s.texts for s in group])
    groups = pieces(samples, at_once)
    race("open at once, µs a short reply", f"{at_once:,}", groups, {"stream": contender}, units=len(samples))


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
def saved(tmp_path):
    """One reply that is too long for the processor to learn, and its file."""
    sample = prose(40_000, seed=0)
    (tmp_path / "capture.sse").write_bytes(sample.body)
    return sample, tmp_path / "capture.sse"


@pytest.mark.parametrize("client", CLIENTS)
def test_over_loopback(race, saved, client):
    (sample, path), (fetch, count, parse) = saved, CLIENTS[client]
    command = [sys.executable, "-m", "dsse", "replay", "--port", "0", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            contenders = {
                "the client alone": Contender(partial(fetch, url), lambda _: count, lambda sample: len(sample.body)),
                "with dsse": Contender(partial(fetch, url), lambda _: parse),
            }
            table = "over loopback, ns of the client's CPU an event"
            race(table, client, [sample], contenders, units=len(sample.live), clock=time.process_time)
        finally:
            server.kill()


def test_start_up(race, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # an installed package has its bytecode

    def python(*arguments, expected=lambda sample: b""):
        def run(body):
            return subprocess.check_output([sys.executable, *arguments], input=body)

        return Contender(run, attrgetter("body"), expected)

    contenders = {
        "import orjson": python("-c", "import orjson"),
        "import dsse": python("-c", "import dsse"),
        "dsse text": python("-m", "dsse", "text", "-", expected=lambda sample: sample.text.encode()),
    }
    race("start-up, ms", "a whole process", pool("typical")[:3], contenders)
