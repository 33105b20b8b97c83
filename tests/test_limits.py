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


def results(count):
    return wire.search(*(f"https://a.example/{n}" for n in range(count)))


def flips(path, count):
    return (patch(path, "SET", "a") + patch(path, "SET", "b")) * (count // 2)


COSTLY = {
    "one frame": (lambda: patch("x", "SET", [0] * 250_000), "more than 250,000 items"),
    "many frames": (lambda: patch("x", "SET", [0] * 200_000) * 3, "more than 500,000 items"),
    "pretty JSON": (lambda: b'{\n"x": [' + b"0," * 250_000 + b"0]\n}\n", "more than 250,000 items"),
    "fragments": (lambda: add(*[0] * 20_001), "20,000 fragments"),
    "markers": (lambda: add(TOOL, answer("[citation:1]" * 20_001)), "20,000 citation markers"),
    "stray lines": (lambda: b"x\n" * 20_001, "20,000 lines"),
    "rewritten text": (lambda: add(answer("x" * 100_000)) + flips("fragments/0/content", 50), "rewritten"),
    "brackets sent again": (lambda: add(answer("[" * 20_000)) + flips("fragments/0/content", 8), "500,000 items"),
    "indexing again": (lambda: add(*[{"type": "FILE"}] * 10_000) + flips("fragments/0/id", 50), "500,000 items"),
    "results read again": (lambda: add(results(5000)) + flips("fragments/-1/results/0/url", 100), "500,000 items"),
    "results after rewrites": (lambda: add(results(5000)) + flips("fragments/0/id", 100), "500,000 items"),
    "a tool sent again": (lambda: add(results(5000)) + flips("fragments/-1/status", 30), "500,000 items"),
    "deep paths": (lambda: b"".join(patch(f"a{n}" + "/b" * 99, "SET", 1) for n in range(5000)), "500,000 items"),
    "a growing label": (
        lambda: add(TOOL | {"content": "x" * 10**6}) + tokens("x") + flips("fragments/-1/status", 20),
        "500,000 items",
    ),
    "two texts in turn": (
        lambda: (patch("fragments/0/content", "APPEND", "a") + tokens("b")) * 12_500,
        "500,000 items",
    ),
    "a growing id": (lambda: patch("message_id", "SET", "x" * 10**5) + patch("message_id", "APPEND", "x") * 50, "rewr"),
}


@pytest.mark.parametrize(("make", "words"), COSTLY.values(), ids=COSTLY)
def test_structure_and_repeated_work_are_limited_alike_in_every_entry_point(make, words):
    body = START + make() + wire.FINISHED
    with pytest.raises(dsse.LimitError, match=words) as raised:
        dsse.parse(body)
    assert raised.value.reply.text.startswith(START_TEXT)
    for markers in ("keep", "link"):
        with pytest.raises(dsse.LimitError) as streamed:
            list(dsse.stream(body, markers=markers))
        assert str(streamed.value) == str(raised.value)


def test_ten_thousand_fragments_and_markers_pass_also_over_a_continue():
    cited = [{"p": "content", "o": "APPEND", "v": "[reference:0]"}, {"p": "references", "v": [{"id": 1}]}]
    piece = add(answer("a", references=[], stage_id=1)) + patch("response/fragments/-1", "BATCH", cited)
    first = snapshot(wire.search("https://a.example/")) + piece * 10_000
    again = wire.frame({"v": dsse.parse(first, check=False).state}) + wire.FINISHED
    reply, deltas = feed_rounds([[first], [again]], markers="link")
    assert (reply.outcome, wire.text_of(deltas)) == ("finished", "a[1](https://a.example/)" * 10_000)


def test_tokens_are_no_items_however_they_are_spelled():
    token = b'data: {"v": "[{,", "o": "APPEND", "p": "%s"}\n\n' % wire.CONTENT.encode()
    assert len(dsse.parse(snapshot(answer("," * 600_000)) + token * 90_000 + wire.FINISHED).text) == 870_000


def test_a_long_page_of_html_is_still_named():
    with pytest.raises(dsse.LimitError, match="HTML page"):
        dsse.parse(b"<html>\n" + b"<p>a\n" * 20_001)


def test_urls_are_repeated_only_up_to_a_limit():
    body = snapshot(wire.search("https://a.example/" + "x" * 30_000), answer("[citation:1]" * 1000)) + wire.FINISHED
    stream = dsse.stream(body, markers="link")
    assert 16_000_000 < len(text := wire.text_of(stream)) < 16_100_000
    assert text == stream.reply.render("link")
    with pytest.raises(dsse.LimitError, match="URLs") as raised:
        stream.reply.to_dict()
    assert len(raised.value.reply.citations) == 1000


def test_a_lower_stream_limit_also_lowers_what_may_be_rewritten():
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
