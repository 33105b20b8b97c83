"""Small streams with the right result: one for each fault that parsers of this protocol are known for."""

import json
from pathlib import Path

import pytest

import dsse
from invariants import feed_rounds, standing
from wire import by_byte, text_of

CASES = json.loads((Path(__file__).parent / "data/cases.json").read_bytes())
ERRORS = {
    "broken": dsse.BrokenStreamError,
    "failed": dsse.UpstreamError,
    "incomplete": dsse.IncompleteError,
    "truncated": dsse.IncompleteError,
}
VIEWS = {
    "streamed": lambda reply, deltas: text_of(deltas),
    "kinds": lambda reply, deltas: " ".join(delta.kind for delta in deltas),
    "sources": lambda reply, deltas: [source.url for source in reply.sources],
    "strip": lambda reply, deltas: reply.render(markers="strip"),
    "link": lambda reply, deltas: reply.render(markers="link"),
    "citations": lambda reply, deltas: [[source.url for source in each.sources] for each in reply.citations],
    "unknown": lambda reply, deltas: [[each.what, each.name] for each in reply.unknown],
    "tools": lambda reply, deltas: [delta.value for delta in deltas if delta.kind == "tool"],
    "reason": lambda reply, deltas: reply.error.reason,
    "kind": lambda reply, deltas: reply.error.kind,
    "message": lambda reply, deltas: reply.error.message,
}


@pytest.fixture(params=CASES, ids=lambda case: case["name"])
def case(request):
    return [body.encode(errors="surrogateescape") for body in request.param["rounds"]], request.param["expect"]


def arrivals(bodies):
    yield [[body] for body in bodies]
    yield [by_byte(body) or [b""] for body in bodies]
    for at in range(max(map(len, bodies))):
        yield [[body[:at], body[at:]] for body in bodies]


def test_the_result_is_right_whole_by_byte_and_at_every_split(case):
    bodies, expected = case
    expected = dict(expected)
    stripped_thinking = expected.pop("stripped_thinking", None)
    for rounds in arrivals(bodies):
        if stripped_thinking is not None:
            assert standing(feed_rounds(rounds, markers="strip")[1])[1] == stripped_thinking
        reply, deltas = feed_rounds(rounds)
        assert {key: VIEWS[key](reply, deltas) if key in VIEWS else getattr(reply, key) for key in expected} == expected
        assert standing(deltas) == ("" if reply.refusal else reply.text, reply.thinking)
        for mode in {"strip", "link"} & expected.keys():
            assert standing(feed_rounds(rounds, markers=mode)[1])[0] == expected[mode]


def test_check_raises_what_the_outcome_calls_for(case):
    bodies, expected = case
    reply, _ = feed_rounds([[body] for body in bodies])
    if expected["outcome"] in ERRORS:
        with pytest.raises(ERRORS[expected["outcome"]]) as raised:
            reply.check()
        assert raised.value.reply is reply
    else:
        reply.check()
        assert reply.error is None
