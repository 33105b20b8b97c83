"""What must hold for any bytes at all. The property tests and the fuzzer share it."""

import array
import json
import pickle
import re
from itertools import groupby, pairwise

import orjson

import dsse
from dsse._parser import new_parser
from dsse._reading.trace import Trace
from dsse._scanner.core import Budget


def standing(deltas):
    """The answer and the reasoning that a reader who obeys `retract` ends with."""
    text = thinking = ""
    for delta in deltas:
        if delta.kind == "retract":
            text = thinking = ""
        elif delta.kind != "refusal":
            text, thinking = text + delta.text, thinking + delta.thinking
    return text, thinking


def merged(deltas):
    result = []
    for kind, group in groupby(deltas, lambda delta: delta.kind):
        run = list(group)
        is_token = kind in ("text", "thinking")
        result += [dsse.Delta(kind, *standing(run))] if is_token else run
    return result


def cut(body, points):
    """Each piece is a buffer of exactly its size, so that a sanitizer sees a read one byte past it."""
    edges = [0, *sorted(point % (len(body) + 1) for point in points), len(body)]
    return [array.array("B", list(body[start:end])) for start, end in pairwise(edges)]


def general_parser(markers="keep", **limits):
    """A parser that is observed has no hot path."""
    return new_parser(Budget(**limits), markers=markers, trace=Trace())


def feed_rounds(rounds, *, hot=True, **options):
    parser = dsse.Parser(**options) if hot else general_parser(**options)
    deltas = []
    for chunks in rounds:
        for chunk in chunks:
            deltas += parser.feed(chunk)
        deltas += parser.end(check=False)
    return parser.reply, merged(deltas)


def check_parser(bodies, points, markers="keep", **limits):
    reply, deltas = feed_rounds([[body] for body in bodies], markers=markers, **limits)
    fields = reply.to_dict()
    for hot, chunks in ((False, [[body] for body in bodies]), (True, [cut(body, points) for body in bodies])):
        other, other_deltas = feed_rounds(chunks, hot=hot, markers=markers, **limits)
        assert other.to_dict() == fields
        assert other_deltas == deltas
    assert json.loads(orjson.dumps(fields)) == fields
    assert pickle.loads(pickle.dumps(reply)).to_dict() == fields
    for mode in ("strip", "link"):
        reply.render(markers=mode)
    if not isinstance(reply.error, dsse.LimitError):
        text, thinking = standing(deltas)
        assert thinking == reply.thinking
        if markers == "keep":
            assert text == ("" if reply.refusal is not None else reply.text)
            if len(bodies) == 1:
                assert dsse.parse(bodies[0], check=False, **limits).to_dict() == fields


def events_by_the_standard(body):
    """The standard's algorithm, step by step and with no thought of speed."""
    events, data, name, last_id, retry = [], [], "", "", None
    for line in re.split("\r\n|\r|\n", body.decode(errors="replace").removeprefix("\ufeff"))[:-1]:
        field, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if not line:
            if data:
                events.append(dsse.Event(name or "message", "\n".join(data), last_id, retry))
            data, name = [], ""
        elif field == "data":
            data.append(value)
        elif field == "event":
            name = value
        elif field == "id" and "\0" not in value:
            last_id = value
        elif field == "retry" and re.fullmatch("0*[0-9]{1,640}", value):
            retry = int(value.lstrip("0") or 0)
    return events


def check_events(body, points):
    assert list(dsse.events(cut(body, points))) == events_by_the_standard(body)


def check_encoders(body, points, thinking):
    for api, last in ((dsse.openai, "[DONE]"), (dsse.anthropic, '{"type":"message_stop"}')):
        try:
            output = b"".join(api.stream(cut(body, points), model="m", thinking=thinking))
        except dsse.Error:
            continue
        assert len(output.decode().splitlines()) == output.count(b"\n")
        *others, ending = dsse.events(output)
        assert all("error" not in event.json() for event in others)
        assert ending.data == last or "error" in ending.json()


def check_everything(data):
    """The first bytes choose the options, and a form feed separates the rounds."""
    head, body = data[:4].ljust(4, b"\0"), data[4:]
    points = [head[1] * step + head[2] for step in range(1, 2 + head[0] // 16)]
    limits = {"max_event_bytes": 30 + head[2], "max_stream_bytes": 1 + head[1] * 8} if head[3] % 8 == 7 else {}
    check_parser(body.split(b"\f"), points, ("keep", "strip", "link")[head[0] % 3], **limits)
    check_events(body, points)
    check_encoders(body, points, ("field", "tags", "omit")[head[3] % 3])
