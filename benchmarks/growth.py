"""Fails unless ten times the input takes about ten times the time and memory, in every shape."""

import gc
import logging
import sys
import time
import tracemalloc
from functools import partial

import dsse
from frames import CALL, CALLS, FINISHED, START, add, frame, har, history, message, page, snapshot, token
from shapes import TOOLS, pieces

SMALL, LARGE = 900, 9000  # two fragments for each are just within the limits
MOST = 25  # linear growth is 10, and quadratic 100. Caches and noise take some of the room between them
TRIES = 5
ANSWER = "茶 a"


def reference(n):
    cited = [{"p": "content", "o": "APPEND", "v": f"[reference:{n}]"}, {"p": "references", "v": [{"id": 1}]}]
    return frame(p="response/fragments/-1", o="BATCH", v=cited)


def each(make):
    return lambda count: [make(n) for n in range(count)]


def spoken(text):
    return [frame(v=piece) for piece in pieces(text, 4)]


STREAMS = {
    "tokens": each(lambda n: frame(v=ANSWER) * 50),
    "tokens that name their path": each(lambda n: token("a[") * 10),
    "references": each(reference),
    "results and citations": each(
        lambda n: frame(p="response/fragments/0/results", o="APPEND", v=[page(n + 1)]) + token(f"[citation:{n}]")
    ),
    "fragments": each(lambda n: add("THINK", content=None) + token("a") + add("RESPONSE", content="b")),
    "opened pages": each(
        lambda n: (
            add("TOOL_OPEN", id=n + 2, status="WIP", result=page(n))
            + frame(p="response/fragments/-1/status", o="SET", v="FINISHED")
            + add("RESPONSE", content="[reference:0]", references=[{"id": n + 2}])
        )
    ),
    "unknown paths": each(lambda n: frame(p=f"response/new{n}", o="SET", v=n)),
    # Each snapshot repeats the text, so the input grows with the square of the rounds.
    "continue rounds": lambda count: [
        snapshot("aa" + "b" * 50 * n) + token("b" * 50) for n in range(int(count**0.5) * 4)
    ],
    "one huge line in 16-byte chunks": lambda count: pieces(token("茶" * 100 * count), 16),
    "1-byte chunks": lambda count: pieces(frame(v=ANSWER) * count, 1),
    "one long tool call": lambda count: spoken(CALLS % (CALL % ("if a < b: c[0]\n" * 10 * count))),
    "many tool calls": lambda count: spoken(CALLS % (CALL % "a" * count)),
    "quoted tool calls": lambda count: spoken(f"\n```\n{CALL % 'a'}```\n" * count + "a"),
    "text that looks like tags": lambda count: spoken("<b> `<i>` <calls x " * count + "."),
}
FILES = {
    "a recording": lambda count: [START + FINISHED] * (count // 4),
    "a HAR": lambda count: [har([START + FINISHED] * (count // 4))],
    "a chat's history": lambda count: [history([message(ANSWER, "FINISHED")] * (count // 4))],
}


def read(chunks, **options):
    stream = dsse.stream(chunks, **options)
    length, reply = sum(len(delta.text) for delta in stream), stream.reply
    assert length == len(reply.render(options.get("markers", "keep")))
    return reply.citations, reply.sources


def load(chunks):
    turns = dsse.load(chunks)
    assert {turn.reply.outcome for turn in turns} == {"finished"}


def reparse(chunks):
    """Is quadratic on purpose."""
    for end in range(0, len(chunks), 50):
        dsse.parse(chunks[:end], check=False)


USES = {
    "stream": read,
    "strip": partial(read, markers="strip"),
    "link and tools": partial(read, markers="link", tools=TOOLS),
    "responses": lambda chunks: sum(map(len, dsse.responses.stream(chunks, model="m"))),
}


def whole_stream(make):
    return lambda count: [START, *make(count), FINISHED]


def seconds(use, chunks):
    gc.collect()
    gc.disable()  # its full passes set in between the two sizes, which would look like growth
    start = time.process_time()
    use(chunks)
    spent = time.process_time() - start
    gc.enable()
    return spent


def peak_bytes(use, chunks):
    tracemalloc.start()
    use(chunks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(use, small, large):
    """Returns by how much the time and the memory grow for ten times the bytes."""
    scale = 10 * sum(map(len, small)) / sum(map(len, large))
    runs = [(seconds(use, small), seconds(use, large)) for _ in range(TRIES)]
    fast_small, fast_large = map(min, zip(*runs, strict=True))
    return scale * fast_large / fast_small, scale * peak_bytes(use, large) / peak_bytes(use, small)


def is_linear(name, make, uses):
    small, large = make(SMALL), make(LARGE)
    slower, larger = map(max, zip(*(growth(use, small, large) for use in uses), strict=True))
    is_within = max(slower, larger) <= MOST
    print(f"| {name} | {slower:.1f} | {larger:.1f} |{'' if is_within else ' not linear'}", flush=True)
    return is_within


def main():
    logging.disable()
    print("| growth for ten times the input, in the worst mode | time | memory |\n|---|--:|--:|")
    results = [is_linear(name, whole_stream(make), USES.values()) for name, make in STREAMS.items()]
    results += [is_linear(f"load: {name}", make, [load]) for name, make in FILES.items()]
    if is_linear("a control that must fail", whole_stream(each(lambda n: frame(v=ANSWER))), [reparse]):
        sys.exit("the check took quadratic work for linear")
    if not all(results):
        sys.exit(f"{results.count(False)} of the shapes grew more than {MOST} times")


if __name__ == "__main__":
    main()
