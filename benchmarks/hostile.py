"""Fails if 12 MiB of the costliest input that we know takes too much memory or time, under the default limits.

A reply may finish or end in a `dsse.Error`. Each case runs in a process of its own. It needs Linux.
"""

import json
import logging
import re
import resource
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from math import inf
from operator import le
from pathlib import Path
from typing import NamedTuple

import dsse
from frames import CALL, CALLS, FINISHED, START, add, frame, har, history, snapshot, status, token
from shapes import TOOLS, pieces

MIB = 2**20
SIZE = 12 * MIB
CHUNK = 65536


class Cost(NamedTuple):
    mebibytes: float
    seconds: float
    step_seconds: float  # the longest that one chunk, or the ending, holds up an event loop


BUDGET = Cost(400, 5, 1)


def filled(piece, size=SIZE):
    return piece * (size // len(piece))


def numbered(make):
    return b"".join(map(make, range(SIZE // len(make(10**5)))))


def nested_objects():
    tower = 1
    for _ in range(90):
        tower = {"a": tower}
    return filled(add("FILE", x=[tower] * 400))


def changing_url(n):
    return frame(p="response/fragments/0/results/0/url", o="SET", v=f"https://{n}" + "é&a;" * 8000) + token(
        "[citation:0]"
    )


STREAMS = {
    "empty frames": lambda: filled(b"{}\n"),
    "tokens in an odd spelling": lambda: filled(b'{ "v":"a"}\n'),
    "batches of junk": lambda: filled(frame(p="x", o="BATCH", v=[0] * 200_000)),
    "deep objects": nested_objects,
    "deep paths": lambda: numbered(lambda n: frame(p=f"a{n}/" + "b/" * 95, o="SET", v=1)),
    "edits of old text": lambda: (
        token("🍵" + "x" * (SIZE // 2))
        + add("RESPONSE", content="b")
        + filled(frame(p="response/fragments/1/content", o="APPEND", v="y"), SIZE // 2)
    ),
    "snapshots that lag": lambda: token("🍵" + "x" * (SIZE // 2)) + filled(snapshot("a"), SIZE // 2),
    "a status that flaps": lambda: (
        token("x\n" * (SIZE // 6)) + filled(FINISHED + status("WIP") + token("a"), SIZE // 2)
    ),
    "long URLs that change": lambda: numbered(changing_url),
    "tags in and out of code": lambda: token(filled("`<calls>`<")),
    "tokens that may begin a tag": lambda: filled(frame(v="<")),
    "a call full of tags": lambda: token(CALLS % (CALL % filled("<parameter "))),
    "one huge call with an emoji": lambda: token(CALLS % (CALL % ("🍵" + "x" * SIZE))),
}
FILES = {
    "a recording of tiny replies": lambda: filled(START + FINISHED),
    "a HAR of tiny replies": lambda: har([FINISHED] * (SIZE // len(har([FINISHED])))),
    "a history of tiny replies": lambda: history([{}] * (SIZE // 160)),
}


def as_json(chunks):
    reply = dsse.parse(chunks, check=False, tools=TOOLS)
    return json.dumps(reply.to_dict()), reply.render("link")


USES = {
    "deltas": lambda chunks: [delta.value for delta in dsse.stream(chunks, markers="link", tools=TOOLS)],
    "responses": lambda chunks: sum(map(len, dsse.responses.stream(chunks, model="m", tools=TOOLS))),
    "to_dict": as_json,
}


def resident(field):
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) / 1024


def measure(name, use):
    """Runs in the child. The input's own memory is not counted."""
    resource.setrlimit(resource.RLIMIT_AS, (2048 * MIB, 2048 * MIB))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    logging.disable()
    chunks = pieces(FILES[name]() if use == "load" else START + STREAMS[name]() + FINISHED, CHUNK)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak of building the input
    before, times = resident("VmRSS"), [time.process_time()]

    def arriving():
        for chunk in chunks:
            times.append(time.process_time())
            yield chunk

    with suppress(dsse.Error):
        (dsse.load if use == "load" else USES[use])(arriving())
    times.append(time.process_time())
    step = 0 if use == "load" else max(end - start for start, end in pairwise(times))  # `load` does not stream
    return Cost(resident("VmHWM") - before, times[-1] - times[0], step)


def cost_of(name, use):
    try:
        output = subprocess.check_output([sys.executable, __file__, name, use], timeout=6 * BUDGET.seconds)
    except subprocess.SubprocessError:  # it crashed, or ran far too long
        return Cost(inf, inf, inf)
    return Cost(*json.loads(output))


def is_cheap(name, uses):
    cost = Cost(*map(max, zip(*(cost_of(name, use) for use in uses), strict=True)))
    is_within = all(map(le, cost, BUDGET))
    step = f"{cost.step_seconds:.2f}" if name in STREAMS else ""
    print(f"| {name} | {cost.mebibytes:.0f} | {cost.seconds:.2f} | {step} |{'' if is_within else ' over'}", flush=True)
    return is_within


def main():
    print("| 12 MiB of input, in the worst mode | MiB | seconds | in one step |\n|---|--:|--:|--:|")
    results = [is_cheap(name, USES) for name in STREAMS] + [is_cheap(name, ["load"]) for name in FILES]
    if not all(results):
        sys.exit(f"{results.count(False)} of the inputs passed {BUDGET}")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(*sys.argv[1:])))
    else:
        main()
