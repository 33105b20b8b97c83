"""Measures peak memory, the cost of an open parser, leaks, and how endless input ends. It needs Linux."""

import gc
import logging
import resource
import sys
import time
import tracemalloc
from contextlib import suppress
from itertools import chain, repeat

import dsse
from frames import FINISHED, START, frame, token
from shapes import REPLIES


def traced(function):
    """Returns its result, the bytes that it left allocated, and its peak."""
    tracemalloc.start()
    result = function()
    memory = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return result, *memory


def hundred_megabytes(text, tokens_a_chunk):
    chunk = frame(v=text) * tokens_a_chunk
    return chain([START], repeat(chunk, 10**8 // len(chunk)), [FINISHED])


def peaks():
    for name, text in (("English", " word"), ("Chinese", "绿茶"), ("emoji", "🍵")):
        for per_chunk in (1000, 1):
            answer, _, peak = traced(lambda: dsse.parse(hundred_megabytes(text, per_chunk)).text)  # noqa: B023
            print(f"100 MB of {name}, {per_chunk} a chunk: peak {peak / sys.getsizeof(answer):.2f} times the text")
    count, _, peak = traced(lambda: sum(1 for _ in dsse.events(hundred_megabytes(" word", 1000))))
    print(f"events, {count:,} of them: peak {peak / 1000:.0f} KB")


def open_parsers():
    unfinished = REPLIES["short"](0).live[:-5]
    large = b": " + b"x" * 10**7 + b"\n\n"

    def opened(count, extra):
        parsers = [dsse.Parser() for _ in range(count)]
        for parser in parsers:
            for chunk in (*unfinished, *extra):
                parser.feed(chunk)
        return parsers

    for name, count, extra in (("", 1000, []), (" after a 10 MB line in two chunks", 20, [large[:-9], large[-9:]])):
        parsers, held, _ = traced(lambda: opened(count, extra))  # noqa: B023
        text = sys.getsizeof(parsers[0].reply.text) + sys.getsizeof(parsers[0].reply.thinking)
        print(f"an open parser{name}: {held / count - text:,.0f} bytes beyond its text")


def leaks():
    failures = [b"", b"<html>", b'{"code":1}', START + b"data: {\n\n", b"data: {" + b"[" * 200, START + b'data: {"v']
    bodies = [START + token("[citation:0]") + frame(x=1) + FINISHED, *failures]

    def churn(count):
        for n in range(count):
            body = bodies[n % len(bodies)]
            with suppress(dsse.Error):
                if n % 3 == 0:
                    dsse.parse(body)
                elif n % 3 == 1:
                    next(dsse.stream([body], markers="link"), None)
                else:
                    list(dsse.openai.stream([body], model="m"))
        shared = [None, "", "text", dsse.Delta, dsse.Parser, *bodies]
        return sys.getallocatedblocks(), sum(map(sys.getrefcount, shared))

    gc.disable()  # so a reference cycle counts as a leak too
    churn(10_000)
    before, after = churn(10_000), churn(1_000_000)
    gc.enable()
    print(f"a million parsers: {after[0] - before[0]:+} memory blocks, {after[1] - before[1]:+} references")


def endless():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    for name, start, again in (
        ("line", b"data: ", b"x" * 65536),
        ("event", b"", b"data: x\n" * 8192),
        ("answer", b"", frame(v=" word") * 3000),
        ("answer in long tokens with an emoji", b"", frame(v="🍵" + "x" * 900) * 70),
        ("answer in long tokens with a Chinese character", b"", frame(v="茶" + "x" * 900) * 70),
        ("nesting", b'data: {"v":', b"[" * 65536 + b"\n"),
        ("path", b"", frame(p="a/" * 30_000, v=1)),
    ):
        began = time.perf_counter()
        error = dsse.parse(chain([START, start], repeat(again)), check=False).error
        assert isinstance(error, dsse.LimitError), name
        print(f"endless {name}, in 1 GiB: LimitError after {time.perf_counter() - began:.2f} s")
        del error


if __name__ == "__main__":
    logging.disable()
    for measure in (peaks, open_parsers, leaks, endless):
        measure()
