"""What must hold for any bytes at all. The property tests and the fuzzer share it."""

import array
import json
import pickle
import re
from dataclasses import replace
from itertools import groupby, pairwise

import dsml
import dsse
from dsse._parser import new_parser
from dsse._reply.reply import record_of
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


def general_parser(markers="keep", tools=None, **limits):
    return new_parser(Budget(**limits), markers=markers, tools=tools, has_hot_path=False)


def feed_rounds(rounds, *, hot=True, **options):
    parser = dsse.Parser(**options) if hot else general_parser(**options)
    deltas = []
    for chunks in rounds:
        for chunk in chunks:
            deltas += parser.feed(chunk)
        deltas += parser.end(check=False)
    return parser.reply, merged(deltas + parser.close())


def without_ids(reply, deltas=()):
    """The ids of calls are random."""
    fields = reply.to_dict()
    fields["tool_calls"] = [call | {"id": ""} for call in fields["tool_calls"]]
    return fields, [replace(delta.value, id="") if delta.kind == "tool_call" else delta for delta in deltas]


def check_parser(bodies, points, markers="keep", **options):
    whole = [[body] for body in bodies]
    reply, deltas = feed_rounds(whole, markers=markers, **options)
    for hot, chunks in ((False, whole), (True, [cut(body, points) for body in bodies])):
        assert without_ids(*feed_rounds(chunks, hot=hot, markers=markers, **options)) == without_ids(reply, deltas)
    if len(bodies) == 1:
        assert without_ids(dsse.parse(bodies[0], check=False, **options)) == without_ids(reply)
    fields, copy = reply.to_dict(), pickle.loads(pickle.dumps(reply))
    assert json.loads(json.dumps(fields, allow_nan=False)) == copy.to_dict() == fields
    assert copy.render("link") == reply.render("link")
    check_calls(reply, deltas)
    if reply.refusal is None and not options.get("tools"):
        check_render(reply)
    if not isinstance(reply.error, dsse.LimitError) and is_settled_as_it_comes(bodies, options):
        text, thinking = standing(deltas)
        assert text == ("" if reply.refusal is not None else reply.render(markers))
        assert thinking == reply.thinking or markers != "keep"
    elif markers == "keep" and not options.get("tools"):
        assert standing(deltas) == ("" if reply.refusal is not None else reply.text, reply.thinking)


def check_render(reply):
    """Stripping removes exactly the citations, and linking writes nothing else in their place but links."""
    edges = [0, *(edge for each in reply.citations for edge in (each.start, each.end)), len(reply.text)]
    between = [reply.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    assert [reply.text[each.start : each.end] for each in reply.citations] == [each.marker for each in reply.citations]
    assert (reply.render(), reply.render("strip")) == (reply.text, "".join(between))
    rest = reply.render("link").removeprefix(between[0])
    for citation, prose in zip(reply.citations, between[1:], strict=True):
        if len(citation.sources) == 1 and citation.sources[0].url.startswith("https://"):
            rest = rest[re.match(r"[ \n]?\[\d+\]\(https://[^ ()]*\)", rest).end() :]
        assert rest.startswith(prose)
        rest = rest[len(prose) :]
    assert not rest


def check_calls(reply, deltas):
    sent = [delta.value for delta in deltas if delta.kind == "tool_call"]
    assert reply.tool_calls == (sent if reply.outcome == "finished" else [])


def is_settled_as_it_comes(bodies, options):
    """Whether each marker's pages came before it, and no text came after an ending had let out what was waiting."""
    parser, steps, ended = dsse.Parser(**options), [], []
    for body in bodies:
        for line in body.splitlines(keepends=True):
            parser.feed(line)
            steps.append((parser.reply.text, cited(parser.reply), has_search(parser.reply)))
            ended += [parser.reply.text] * (parser.reply.status == "FINISHED")
        parser.end(check=False)
        ended += [parser.reply.text] * (parser.reply.next_request is None)
    text, citations = parser.reply.text, cited(parser.reply)
    return all(earlier == text for earlier in ended) and all(
        so_far == [each for each in citations if each[0] <= len(start)] and searched == has_search(parser.reply)
        for start, so_far, searched in steps
        if start
    )


def cited(reply):
    return [(each.end, [page.url for page in each.sources]) for each in reply.citations]


def has_search(reply):
    return record_of(reply).shown.index.has_markers()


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


def check_encoders(body, points, **options):
    """Each ends cleanly or in an error, and nothing in the reply can start a line."""
    for api, endings in (
        (dsse.openai, {"[DONE]"}),
        (dsse.anthropic, {"message_stop"}),
        (dsse.responses, {"response.completed", "response.incomplete"}),
    ):
        stream = api.stream(cut(body, points), model="m", keepalive=None, **options)
        try:
            output = b"".join(stream)
        except dsse.Error:
            continue
        assert len(output.decode().splitlines()) == output.count(b"\n")
        *others, last = dsse.events(output)
        errors = [event for event in others if "error" in event.json()]
        if last.data in endings or last.event in endings:
            assert not errors
            assert stream.reply.outcome in ("finished", "filtered", "incomplete")
        else:
            assert "error" in last.json() or (last.event == "response.failed" and errors == others[-1:])
            assert b'"call_' not in output


def check_everything(data):
    """The first bytes choose the options, and a form feed separates the rounds."""
    head, body = data[:4].ljust(4, b"\0"), data[4:]
    points = [head[1] * step + head[2] for step in range(1, 2 + head[0] // 16)]
    options = {"max_event_bytes": 30 + head[2], "max_stream_bytes": 1 + head[1] * 8} if head[3] % 8 == 7 else {}
    options["tools"] = dsml.TOOLS if head[3] & 16 else None
    check_parser(body.split(b"\f"), points, ("keep", "strip", "link")[head[0] % 3], **options)
    check_events(body, points)
    check_encoders(body, points, thinking=("field", "tags", "omit")[head[3] % 3], **options)
