import json
import random
from pathlib import Path

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsml
import dsse
import invariants
import mutations
import wire

points = st.lists(st.integers(0, 5000), max_size=12)
markers = st.sampled_from(["keep", "strip", "link"])
seeds = st.integers(0, 2**32).map(random.Random)
OPENING = wire.snapshot(wire.answer("")) + wire.tokens("")


@given(st.lists(st.tuples(st.booleans(), st.lists(st.text(), min_size=1, max_size=6)), max_size=5), points, st.data())
def test_any_text_comes_out_as_it_went_in(fragments, points, data):
    body = wire.ready() + wire.snapshot()
    for is_answer, (first, *rest) in fragments:
        body += wire.add((wire.answer if is_answer else wire.think)(first)) + wire.tokens("")
        for token in rest:
            body += b"data: %s\n\n" % json.dumps({"v": token}, ensure_ascii=data.draw(st.booleans())).encode()
    reply, deltas = invariants.feed_rounds([invariants.cut(body, points)])
    expected = tuple("".join("".join(texts) for kind, texts in fragments if kind is wanted) for wanted in (True, False))
    assert (reply.text, reply.thinking) == invariants.standing(deltas) == expected


@given(st.lists(st.sampled_from(mutations.SCRAPS[5:24]) | st.binary(max_size=4), max_size=5).map(b"".join))
def test_the_hot_path_takes_a_token_exactly_as_orjson_does(token):
    payload = b'{"v":"%s"}' % token
    parser = dsse.Parser()
    parser.feed(OPENING)
    deltas = parser.feed_event(payload)
    try:
        expected = orjson.loads(payload)["v"]
    except orjson.JSONDecodeError:
        assert (deltas, parser.reply.outcome) == ([], "broken")
    else:
        assert wire.text_of(deltas) == parser.reply.text == expected


@pytest.mark.parametrize("scrap", mutations.SCRAPS)
@pytest.mark.parametrize("markers", ["keep", "strip"])
def test_an_odd_token_deep_in_a_long_run_is_read_as_on_the_general_path(scrap, markers):
    start = wire.snapshot(wire.search("https://a.example/"), wire.answer("")) + wire.tokens("")
    run = wire.bare("a", "bcdefghijk" * 20) * 15
    invariants.check_parser([start + run + b'data: {"v":"x%s"}\n\n' % scrap + run], [1000], markers)


def test_every_character_survives_the_hot_path():
    characters = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
    pieces = ["".join(characters[at : at + 64]) for at in range(0, len(characters), 64)]
    escaped = b"".join(b"data: %s\n\n" % json.dumps({"v": piece}).encode() for piece in pieces)
    for frames in (wire.bare(*pieces), escaped):
        assert dsse.parse(OPENING + frames + wire.FINISHED).text == "".join(characters)


@pytest.mark.parametrize(
    "spelling", [b'data: {"v":"a"}\n\n', b'data:{"v": "a"}\r\n\r\n', b'{"v":"a"}\n', b'{"v":"a"}\r']
)
def test_tokens_run_no_python(spelling, monkeypatch):
    parser = dsse.Parser()
    parser.feed(OPENING)
    monkeypatch.setattr("dsse._state.patches.Scope.apply", lambda *_: pytest.fail("the general path ran"))
    assert parser.feed(spelling * 3) == [dsse.Delta("text", "aaa")]
    with pytest.raises(pytest.fail.Exception):
        parser.feed(b'data: { "v":"a"}\n\n')


@pytest.mark.parametrize("markers", ["keep", "link"])
def test_the_appends_that_name_their_path_run_no_patch_in_python(markers, monkeypatch):
    batch = [{"p": "content", "o": "APPEND", "v": "[reference:0]"}, {"p": "references", "v": [{"id": 1}]}]
    parser = dsse.Parser(markers=markers)
    parser.feed(wire.snapshot(wire.search("https://a.example/")) + wire.add(wire.answer("", references=[])))
    monkeypatch.setattr("dsse._state.patches.Scope.apply", lambda *_: pytest.fail("the general path ran"))
    body = wire.patch(wire.CONTENT, None, "a") + wire.patch("response/fragments/-1", "BATCH", batch) + wire.bare(batch)
    assert wire.text_of(parser.feed(body + b": \n\n" + wire.tokens("b", "c"))) == parser.reply.render(markers)
    assert parser.reply.text == "a[reference:0][reference:0]bc"


@given(seeds, points, markers)
def test_no_result_depends_on_the_cut_or_the_path(rng, points, markers):
    invariants.check_parser(mutations.stream(rng).split(b"\f"), points, markers)


@given(seeds, st.binary(min_size=4, max_size=4))
def test_nor_does_it_on_damaged_streams(rng, options):
    body = mutations.stream(rng)
    for _ in range(rng.randrange(1, 5)):
        body = mutations.mutate(body, rng)
    invariants.check_everything(options + body)


@given(st.lists(st.sampled_from([*mutations.SCRAPS, b"data", b"id", b"a", "茶".encode() * 50])).map(b"".join), points)
def test_events_follow_the_standard(body, points):
    invariants.check_events(body + b"\n\n", points)


@given(seeds, markers, st.sampled_from([None, dsml.TOOLS]))
def test_streamed_text_is_what_render_gives_when_the_pages_come_first(rng, markers, tools):
    body = wire.snapshot(
        wire.search("https://a.example/", "https://b.example/"), wire.search("https://c.example/", id=5)
    )
    for _ in range(rng.randrange(1, 4)):
        first, *rest = mutations.pieces(mutations.text(rng, mutations.PROSE) + mutations.text(rng), rng)
        body += wire.add(wire.answer(first, references=[{"id": rng.choice([1, 5])}])) + wire.tokens("", *rest)
    ending = rng.choice([wire.FINISHED, wire.status("INCOMPLETE"), b""])
    stream = dsse.stream(wire.by_byte(body + ending), markers=markers, tools=tools, check=False)
    assert wire.text_of(stream) == stream.reply.render(markers=markers)


@pytest.mark.parametrize("markers", ["keep", "link"])
def test_a_cut_anywhere_is_never_short_and_resumes_to_the_whole_text(markers):
    whole = dsse.parse(wire.DEMO)
    resumed = wire.ready(2) + wire.frame({"v": whole.state})
    for at in range(len(wire.DEMO)):
        parser = dsse.Parser(markers=markers)
        deltas = list(parser.stream(wire.DEMO[:at], check=False))
        assert parser.reply.outcome != "finished" or parser.reply.text == whole.text
        deltas += parser.stream(resumed)
        assert wire.text_of(deltas) == whole.render(markers=markers)


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "data/fuzz").glob("*")), ids=lambda path: path.name)
def test_inputs_that_the_fuzzer_found_or_starts_from(path):
    invariants.check_everything(path.read_bytes())
