"""dsse as its users call it. The streaming ones touch every delta; all return the reasoning and the answer."""

import asyncio

import dsse

LOOP = asyncio.new_event_loop()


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


def feed_event(events):
    parser = dsse.Parser()
    for data, name in events:
        for delta in parser.feed_event(data, name):
            _ = delta.text
    parser.end()
    return texts(parser.reply)


def streamed_text(chunks, markers):
    return "".join([delta.text for delta in dsse.stream(chunks, markers=markers)])
