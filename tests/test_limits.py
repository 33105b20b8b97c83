import itertools

import pytest

import dsse
import wire
from invariants import feed_rounds
from wire import START, START_TEXT, add, answer, by_byte, patch, snapshot, tokens

LIMITS = {"max_event_bytes": 2000, "max_stream_bytes": 20_000}
LONG = snapshot(answer("x" * 1500))
TOOL = wire.search("https://a.example/" + "x" * 1500)


@pytest.mark.parametrize(
    ("start", "again", "limit"),
    [
        (b"data: ", b"x", "max_event_bytes"),
        (b"", b"data: x\n", "max_event_bytes"),
        (b"{\n", b' "a": 1,\n', "max_event_bytes"),
        (b"", wire.bare("x"), "max_stream_bytes"),
        (b"", b"\r\n", "max_stream_bytes"),
        (b"", b": \n", "max_stream_bytes"),
    ],
)
def test_endless_input_ends_at_the_same_point_however_it_is_cut(start, again, limit):
    with pytest.raises(dsse.LimitError, match=limit) as raised:
        dsse.parse(itertools.chain([START, start], itertools.repeat(again)), **LIMITS)
    assert raised.value.reply.text.startswith(START_TEXT)
    body = START + start + again * 20_000
    for chunks in ([body], by_byte(body[:21_000])):
        assert feed_rounds([chunks], **LIMITS)[0].to_dict() == raised.value.reply.to_dict()


def test_endless_empty_lines_end():
    with pytest.raises(dsse.LimitError):
        dsse.parse(itertools.repeat(""), lines=True, **LIMITS)


def test_input_of_exactly_the_limits_passes():
    line, size = max(map(len, wire.DEMO.splitlines())), len(wire.DEMO)
    assert dsse.parse(wire.DEMO, max_event_bytes=line, max_stream_bytes=size).outcome == "finished"
    for limits in ({"max_event_bytes": line - 1}, {"max_stream_bytes": size - 1}):
        with pytest.raises(dsse.LimitError):
            dsse.parse(wire.DEMO, **limits)


def test_the_hot_path_and_feed_event_obey_the_event_limit():
    for feed, token in (("feed", wire.bare("x" * 500)), ("feed_event", '{"v":"%s"}' % ("x" * 500))):
        parser = dsse.Parser(max_event_bytes=400)
        parser.feed(START)
        assert getattr(parser, feed)(token) == []
        assert isinstance(parser.reply.error, dsse.LimitError)


def nested(depth):
    return b'data: {"p":"x","o":"SET","v":%s%s}\n\n' % (b"[" * (depth - 1), b"]" * (depth - 1))


@pytest.mark.parametrize(
    "frame",
    [
        nested(101),
        nested(100_000),
        patch("a/" * 101, "SET", 1),
        patch("a" * 2000, "SET", 1),
        patch("a/" * 60, "BATCH", [{"p": "a/" * 60, "v": 1}]),
    ],
    ids=["nesting", "nesting past orjson's limit", "segments", "characters", "segments in a batch"],
)
def test_depth_is_limited(frame):
    with pytest.raises(dsse.LimitError) as raised:
        dsse.parse(START + frame + wire.REST)
    assert raised.value.reply.text == START_TEXT


def test_depth_up_to_the_limit_and_brackets_in_strings_pass():
    body = START + tokens('\\"' + "[" * 500) + nested(100) + patch("a/" * 100, "SET", 1) + wire.FINISHED
    assert dsse.parse(body).to_dict()["text"].endswith("[" * 500)


def test_the_patches_before_a_limit_in_a_batch_are_delivered():
    batch = patch("", "BATCH", [{"p": wire.CONTENT, "o": "APPEND", "v": "!"}, {"p": "a/" * 101, "v": 1}])
    reply, deltas = feed_rounds([[START + batch]])
    assert wire.text_of(deltas) == reply.text == START_TEXT + "!"


def test_work_that_small_frames_cause_counts_against_the_stream_limit():
    body = LONG + add(answer("")) + patch("fragments/0/content", "APPEND", "y") * 30
    assert len(body) < 5000
    assert isinstance(feed_rounds([[body]], **LIMITS)[0].error, dsse.LimitError)


def test_many_fragments_that_start_empty_are_no_rewrites():
    body = snapshot() + (add(answer(None)) + patch(wire.CONTENT, "SET", "a") + tokens("b")) * 2000 + wire.FINISHED
    assert dsse.parse(body, max_stream_bytes=len(body)).text == "ab" * 2000


@pytest.mark.parametrize(("limit", "error"), [(0, ValueError), (-1, ValueError), (None, TypeError), (1.5, TypeError)])
def test_a_limit_is_a_positive_int(limit, error):
    with pytest.raises(error, match="max_stream_bytes"):
        dsse.Parser(max_stream_bytes=limit)
