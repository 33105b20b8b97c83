"""dsse against other parsers, in memory."""

from functools import partial

import pytest

import consumers
import dsse
import handwritten
import libraries
from shapes import ARRIVALS

HANDWRITTEN = {"plain": handwritten.plain, "welded": handwritten.welded, "token first": handwritten.token_first}


@pytest.mark.parametrize("arrival", ARRIVALS)
def test_against_handwritten_loops(race, sample_of, every_shape, arrival):
    sample = sample_of(every_shape)
    chunks = ARRIVALS[arrival](sample.body)
    parsers = {"dsse.parse": consumers.parse, "dsse.stream": consumers.stream, **HANDWRITTEN}
    contenders = {name: (partial(parse, chunks), (sample.thinking, sample.text)) for name, parse in parsers.items()}
    contenders["floor: loop"] = partial(handwritten.bare_loop, chunks), len(chunks)
    contenders["floor: newlines"] = partial(handwritten.newline_scan, chunks), sample.body.count(b"\n")
    race("hand-written loops", [getattr(every_shape, "name", every_shape), arrival], sample.events, contenders)


@pytest.mark.benchmark(min_rounds=20)
@pytest.mark.parametrize("arrival", ARRIVALS)
def test_the_whole_job_against_libraries(race, sample_of, arrival):
    sample = sample_of("English")
    chunks = ARRIVALS[arrival](sample.body)
    parsers = {"dsse.parse": consumers.parse, "dsse.stream": consumers.stream, **HANDWRITTEN}
    for name, framer in libraries.FRAMERS.items():
        parsers[f"{name} + orjson"] = lambda chunks, framer=framer: handwritten.from_payloads(framer(chunks))
    if arrival in ("whole", "live"):
        parsers["g4f"] = libraries.g4f
    contenders = {name: (partial(parse, chunks), (sample.thinking, sample.text)) for name, parse in parsers.items()}
    race("the whole job", [arrival], sample.events, contenders)


@pytest.mark.benchmark(min_rounds=20)
@pytest.mark.parametrize("arrival", ARRIVALS)
def test_framing_against_libraries(race, sample_of, arrival):
    sample = sample_of("English")
    chunks = ARRIVALS[arrival](sample.body)
    payloads = [line[6:] for line in sample.body.decode().split("\n") if line.startswith("data: ")]
    framers = {"dsse": lambda chunks: (event.data for event in dsse.events(chunks)), **libraries.FRAMERS}
    contenders = {name: (lambda framer=framer: list(framer(chunks)), payloads) for name, framer in framers.items()}
    race("framing", [arrival], sample.events, contenders)


def test_what_orjson_alone_needs_for_a_search_reply(race, sample_of):
    sample = sample_of("search")
    rare = [event.data.encode() for event in dsse.events(sample.body) if not event.data.startswith('{"v":"')]
    expected = sample.thinking, sample.text
    contenders = {
        "dsse": (partial(consumers.parse, [sample.body]), expected),
        "plain": (partial(handwritten.plain, [sample.body]), expected),
        "floor: orjson on the frames that are no tokens": (lambda: len(list(map(handwritten.loads, rare))), len(rare)),
    }
    race("search", ["whole"], sample.events, contenders)
