"""Shows that ten times the input takes about ten times the time and memory, in every shape and marker mode."""

import gc
import logging
import time
import tracemalloc

import orjson

import dsse
from shapes import CONTENT, pieces

SMALL = 3000


def frame(**fields):
    return b"data: %s\n\n" % orjson.dumps(fields)


def add(kind, **fields):
    return frame(p="response/fragments", o="APPEND", v=[{"type": kind, **fields}])


def page(n):
    return {"url": f"https://site{n}.example/", "cite_index": n}


def snapshot(text):
    fragments = [{"id": 1, "type": "SEARCH", "results": [page(0)]}, {"type": "RESPONSE", "content": text}]
    return frame(v={"response": {"message_id": 2, "status": "WIP", "fragments": fragments}})


def token(text):
    return frame(p=CONTENT, o="APPEND", v=text)


def reference(n):
    cited = [{"p": "content", "o": "APPEND", "v": f"[reference:{n}]"}, {"p": "references", "v": [{"id": 1}]}]
    return frame(p="response/fragments/-1", o="BATCH", v=cited)


def each(make):
    return lambda count: [make(n) for n in range(count)]


SHAPES = {
    "tokens": each(lambda n: frame(v="茶 a") * 10),
    "tokens on the general path": each(lambda n: token("a[")),
    "references": each(reference),
    "results and citations": each(
        lambda n: frame(p="response/fragments/0/results", o="APPEND", v=[page(n + 1)]) + token(f"[citation:{n}]")
    ),
    "fragments": each(lambda n: add("THINK", content=None) + token("a") + add("RESPONSE", content="b")),
    "tool calls": each(
        lambda n: (
            add("TOOL_OPEN", id=n + 2, status="WIP", result=page(n))
            + frame(p="response/fragments/-1/status", o="SET", v="FINISHED")
            + add("RESPONSE", content="[reference:0]", references=[{"id": n + 2}])
        )
    ),
    "unknown paths": each(lambda n: frame(p=f"response/new{n}", o="SET", v=n)),
    # Each snapshot repeats the text, so the input grows with the square of the rounds.
    "continue rounds": lambda count: [
        snapshot("a" + "b" * 50 * n) + token("b" * 50) for n in range(int(count**0.5) * 4)
    ],
    "one huge line in 16-byte chunks": lambda count: pieces(token("茶" * 100 * count), 16),
    "1-byte chunks": lambda count: pieces(frame(v="茶 a") * count, 1),
}


def consume(chunks, markers):
    stream = dsse.stream(chunks, markers=markers)
    length = sum(len(delta.text) for delta in stream)
    assert length == len(stream.reply.render(markers=markers))
    return stream.reply.citations, stream.reply.sources


def seconds(chunks, markers):
    gc.collect()
    gc.disable()  # its full passes set in between the two sizes, which would look like growth
    start = time.process_time()
    consume(chunks, markers)
    spent = time.process_time() - start
    gc.enable()
    return spent


def peak_bytes(chunks, markers):
    tracemalloc.start()
    consume(chunks, markers)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    logging.disable()
    print("| growth for ten times the input | time: keep, strip, link | memory: keep, strip, link |\n|---|---|---|")
    for name, make in SHAPES.items():
        ending = frame(p="response/status", o="SET", v="FINISHED")
        small, large = ([snapshot("a"), token(""), *make(count), ending] for count in (SMALL, SMALL * 10))
        scale = 10 * sum(map(len, small)) / sum(map(len, large))
        times, peaks = [], []
        for markers in ("keep", "strip", "link"):
            runs = [(seconds(small, markers), seconds(large, markers)) for _ in range(3)]
            fast_small, fast_large = map(min, zip(*runs, strict=True))
            times.append(f"{scale * fast_large / fast_small:.1f}")
            peaks.append(f"{scale * peak_bytes(large, markers) / peak_bytes(small, markers):.1f}")
        print(f"| {name} | {', '.join(times)} | {', '.join(peaks)} |", flush=True)


if __name__ == "__main__":
    main()
