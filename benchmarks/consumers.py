"""dsse as its users call it. The streaming ones touch every delta; all return the reasoning and the answer."""

import asyncio
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

import dsse

LOOP = asyncio.new_event_loop()


class Contender(NamedTuple):
    """Only `run` is timed. For each sample, `read(run(given(sample)))` must equal `expected(sample)`."""

    run: Callable
    given: Callable = attrgetter("live")
    expected: Callable = attrgetter("texts")
    read: Callable = lambda result: result


def texts(reply):
    return reply.thinking, reply.text


def parse(chunks):
    return texts(dsse.parse(chunks[0] if len(chunks) == 1 else chunks))


def stream(source, **options):
    deltas = dsse.stream(source, **options)
    for delta in deltas:
        _ = delta.text
    return texts(deltas.reply)


async def astream(source):
    deltas = dsse.astream(source)
    async for delta in deltas:
        _ = delta.text
    return texts(deltas.reply)


async def arriving(chunks):
    for chunk in chunks:
        yield chunk


def feed(chunks):
    parser = dsse.Parser()
    for chunk in chunks:
        for delta in parser.feed(chunk):
            _ = delta.text
    parser.end()
    return texts(parser.reply)


def rounds(responses):
    left = iter(responses)
    return stream(dsse.Rounds(lambda reply: next(left)))


def linked_text(chunks):
    return "".join([delta.text for delta in dsse.stream(chunks, markers="link")])
