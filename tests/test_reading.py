"""The reading rules, where test_cases.py leaves a choice open."""

import json
import logging

import orjson
import pytest

import dsse
import wire
from dsse import Delta
from invariants import feed_rounds, standing
from wire import CONTENT, FINISHED, START, add, answer, bare, frame, patch, ready, snapshot, think, tokens

A = snapshot(answer("a"))
FLAT = frame({"v": {"response": {"message_id": 8, "status": "WIP", "content": "", "thinking_content": None}}})


def read(*bodies, **options):
    return feed_rounds([[body] for body in bodies], **options)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (snapshot(answer(None)) + tokens("a", "b"), "ab"),
        (A + add(answer(""), answer(None)), "a"),
        (A + patch(CONTENT, "SET", "ab") + bare("abc"), "abc"),
        (A + patch("response/fragments/1", "SET", answer("b")) + tokens("c"), "abc"),
        (A + patch("response/content", "APPEND", "b") + bare("c"), "abc"),
        (A + patch("/response/fragments/-1/content/", "APPEND", "b"), "ab"),
        (A + tokens("") + frame({"p": None, "o": None, "v": "b"}), "ab"),
        (A + tokens("b") + frame({"v": "c"}, "delta") + frame({"v": None}) + bare("d"), "abcd"),
        (A + patch("", "BATCH", [{"p": "fragments/-1", "o": "BATCH", "v": [{"p": "content", "v": "ab"}]}]), "ab"),
        (A + tokens("b") + frame({"v": [{"p": CONTENT, "o": "APPEND", "v": "c"}]}), "abc"),
        (A + frame({"v": {"content": "not the answer"}}), "a"),
        (
            FLAT + patch("response/content", "APPEND", "a") + patch("accumulated_token_usage", "SET", 1) + bare("b"),
            "ab",
        ),
    ],
)
def test_text_is_found_with_no_retraction(body, text):
    reply, deltas = read(body + FINISHED)
    assert (reply.outcome, reply.text, wire.text_of(deltas)) == ("finished", text, text)


@pytest.mark.parametrize(
    "damage",
    [
        patch("response/fragments/4/content", "APPEND", "x"),
        patch("response/fragments/-9/status", "SET", "FINISHED"),
        patch(CONTENT, "SET", 5),
        patch(CONTENT, "APPEND", {"text": "x"}),
        patch(CONTENT, "REPLACE", "x"),
        patch("response/fragments", "APPEND", answer("x")),
        patch("response", "SET", "x"),
        patch("response", "BATCH", [{"p": "model", "v": ""}, "x"]),
        patch(7, "APPEND", "x"),
        frame({"p": "response/fragments", "o": "APPEND"}),
        frame({"p": "response", "o": "BATCH", "value": []}),
        *(frame({"v": "x"}, name) for name in ("ready", "title", "hint", "close", "update_file")),
        b'event: title\ndata: {"content":"cut{"v":"x"}\n\n',
        add(answer(["x"])),
        wire.status("WIP") + bare("x"),
        patch("response/quasi_status", "SET", "FINISHED") + bare("x"),
        add(wire.search()) + patch("response/fragments/-1/status", "SET", "FINISHED") + bare("x"),
        add({"type": "TIP", "content": "t"}) + patch("fragments/-1/hide_on_wip", "SET", True) + bare("x"),
        b': {"v":"x"}\n',
        b'event: title data: {"v":"x"}\n',
        b'data: [{"v":"x"}]\n\n',
        b'data: {"v":"\\ud83c"}\n\n',
    ],
)
def test_a_frame_that_cannot_be_applied_breaks_the_reply_and_parsing_goes_on(damage):
    with pytest.raises(dsse.BrokenStreamError, match=r"a frame was lost at line \d") as raised:
        dsse.parse(A + damage + add(answer("b")) + FINISHED)
    assert raised.value.reply.text == "ab"


def test_a_bad_frame_in_a_recording_with_no_blank_lines_is_no_dropped_connection():
    reply, _ = read((A + tokens("b") + b'data: {"v":"c\n' + bare("d") + FINISHED).replace(b"\n\n", b"\n"))
    assert (reply.outcome, reply.text) == ("broken", "ab")


def test_a_snapshot_heals_a_hole_in_the_middle():
    reply, deltas = read(A + tokens("b") + b'data: {"v":"c\n\n' + bare("d"), snapshot(answer("abcde")) + FINISHED)
    assert (reply.outcome, reply.withdrawn_text, standing(deltas)[0]) == ("finished", "abd", "abcde")


def test_an_op_that_only_set_could_mean_may_be_left_out():
    reply, _ = read(A + tokens("b") + patch("response/accumulated_token_usage", None, 3) + bare(4) + FINISHED)
    assert (reply.accumulated_token_usage, reply.unknown) == (4, [])


def test_an_append_in_the_middle_retracts_and_sends_again():
    reply, deltas = read(snapshot(think("t"), answer("a"), answer("c")) + patch("fragments/1/content", "APPEND", "b"))
    assert deltas[-3:] == [Delta("retract"), Delta("thinking", thinking="t"), Delta("text", "abc")]
    assert (reply.withdrawn_text, reply.withdrawn_thinking) == ("ac", "t")


def test_only_what_was_sent_counts_as_withdrawn():
    reply, _ = read(A + patch(CONTENT, "BATCH", [{"o": "APPEND", "v": "b"}, {"o": "SET", "v": "z"}]))
    assert (reply.text, reply.withdrawn_text) == ("z", "a")


class TestALaggingSnapshot:
    ROUND = A + tokens("b", "c")

    def test_loses_no_text_if_it_never_catches_up(self):
        reply, deltas = read(self.ROUND, A)
        assert (reply.text, wire.text_of(deltas), reply.can_continue) == ("abc", "abc", True)

    @pytest.mark.parametrize(("rest", "text"), [(tokens("x"), "ax"), (FINISHED, "a"), (add(think("t")), "a")])
    def test_retracts_once_it_differs_or_finishes(self, rest, text):
        reply, deltas = read(self.ROUND, A + rest)
        assert (reply.text, standing(deltas)[0], reply.withdrawn_text) == (text, text, "abc")

    def test_after_the_end_is_a_second_reply(self):
        reply, _ = read(self.ROUND + FINISHED, A)
        assert "second reply" in str(reply.error)


def test_another_message_id_ends_the_parsing():
    reply, deltas = read(START, ready(9) + wire.RESUMED, wire.RESUMED)
    assert "expected message 8, got 9" in str(reply.error)
    assert wire.text_of(deltas) == reply.text == wire.START_TEXT


def test_a_refused_request_may_be_sent_again():
    reply, _ = read(wire.RATE_LIMITED.replace(b":8", b":6"), wire.WHOLE)
    assert (reply.outcome, reply.message_id) == ("finished", 8)


def test_a_filter_with_no_template_still_withdraws():
    reply, deltas = read(START + wire.status("CONTENT_FILTER"))
    assert (reply.outcome, reply.text, reply.refusal, standing(deltas)) == ("filtered", "", None, ("", ""))
    assert reply.withdrawn_text == wire.START_TEXT


def test_a_template_beside_the_answer_replaces_it():
    reply, deltas = read(A + add(answer("b"), {"type": "TEMPLATE_RESPONSE", "content": "No"}) + tokens("."))
    assert (reply.text, reply.withdrawn_text, wire.text_of(deltas)) == ("No.", "a", "a")


def test_tools_and_tips_are_not_repeated_by_a_continue():
    fragments = [wire.search("https://a.example/"), answer("a"), {"type": "TIP", "content": "t"}]
    _, deltas = read(snapshot(*fragments), snapshot(*fragments) + FINISHED)
    assert [delta.kind for delta in deltas] == ["tool", "text", "tip", "status", "status"]


def test_a_tool_delta_does_not_change_with_the_tree():
    _, deltas = read(snapshot(wire.search("https://a.example/")) + patch("fragments/0/results/0/title", "APPEND", "!"))
    assert deltas[0].value == wire.search("https://a.example/")


def test_flat_tips_and_hints_are_tips():
    body = (
        FLAT + patch("response/tips", "SET", [{"content": "one"}]) + frame({"type": "info", "content": "two"}, "hint")
    )
    reply, deltas = read(body)
    assert reply.tips == [delta.value for delta in deltas if delta.kind == "tip"] == ["one", "two"]


def test_thinking_seconds_add_up():
    assert read(snapshot(think("a", elapsed_secs=1.5), think("b", elapsed_secs=2)))[0].thinking_seconds == 3.5
    assert read(FLAT + patch("thinking_elapsed_secs", "SET", 4))[0].thinking_seconds == 4


def test_unknown_things_are_kept_sent_each_time_and_logged_once(caplog):
    caplog.set_level(logging.DEBUG, "dsse")
    body = A + add({"type": "POLL"}) + patch("fragments/1/votes", "SET", 1) + patch("fragments/-1/votes", "SET", 2)
    reply, deltas = read(body + patch("response/model", "DROP", None) + b"stray: line\n")
    assert [(unknown.what, unknown.name) for unknown in reply.unknown] == [
        ("fragment", "POLL"),
        ("path", "response/fragments/*/votes"),
        ("op", "DROP"),
        ("payload", "stray"),
    ]
    assert [delta.value.payload for delta in deltas if delta.kind == "unknown"][1:3] == [1, 2]
    assert reply.state["response"]["fragments"][1] == {"type": "POLL", "votes": 2}
    assert [record.levelname for record in caplog.records] == ["WARNING", "DEBUG", "DEBUG", "DEBUG"]


def test_at_most_a_thousand_unknown_names_are_kept():
    assert len(read(A + b"".join(patch(f"response/x{n}", "SET", n) for n in range(1100)))[0].unknown) == 1000


def test_payloads_and_lines_give_the_same_reply_as_bytes():
    named, unnamed, by_line = dsse.Parser(), dsse.Parser(), dsse.Parser()
    for event in dsse.events(wire.DEMO):
        named.feed_event(event.data, event.event)
        unnamed.feed_event(json.dumps(event.json(), indent=1))
    for line in wire.DEMO.splitlines():
        by_line.feed_line(line)
    for parser in (named, unnamed, by_line):
        parser.end()
        assert parser.reply.to_dict() == dsse.parse(wire.DEMO).to_dict()


def test_a_token_is_sent_as_soon_as_its_line_ends():
    parser = dsse.Parser()
    parser.feed(START)
    assert parser.feed(b'data: {"v":"!"}\r') == [Delta("text", "!")]


HEADERS = b"HTTP/1.1 302 Found\r\nLocation: /x\r\n\r\nHTTP/2 200 \r\ncontent-type: text/event-stream\r\n\r\n"
SAVED = {
    "CRLF": lambda body: body.replace(b"\n", b"\r\n"),
    "CR": lambda body: body.replace(b"\n", b"\r"),
    "CRCRLF": lambda body: body.replace(b"\n", b"\r\r\n"),
    "BOM": lambda body: b"\xef\xbb\xbf" + body,
    "BOM before each round": lambda body: body.replace(b"event: ready", b"\xef\xbb\xbfevent: ready"),
    "trailing spaces": lambda body: body.replace(b"\n", b" \t\n"),
    "no blank lines": lambda body: body.replace(b"\n\n", b"\n"),
    "no last line end": bytes.rstrip,
    "double spaced": lambda body: body.replace(b"\n", b"\n\n"),
    "headers": lambda body: HEADERS + body,
    "headers and no blank lines": lambda body: (HEADERS.replace(b"\r", b"") + body).replace(b"\n\n", b"\n"),
    "pretty payloads": lambda body: b"\n".join(json.dumps(e.json(), indent=2).encode() for e in dsse.events(body)),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("body", [wire.DEMO, wire.RATE_LIMITED], ids=["answer", "failure"])
def test_a_capture_as_people_save_it_equals_the_clean_one(save, body):
    assert dsse.parse(save(body), check=False).to_dict() == dsse.parse(body, check=False).to_dict()


@pytest.mark.parametrize("damage", [b"", b"<html>", b"data: {\n\n"])
def test_damage_does_not_let_another_reply_in(damage):
    reply, _ = read(wire.WHOLE, damage, snapshot(answer("other")) + FINISHED)
    assert (reply.outcome, reply.text) == ("broken", wire.TEXT)


def test_appending_null_is_no_rewrite():
    body = snapshot(answer("x" * 1000)) + tokens("y") + bare(None) * 9 + FINISHED
    assert dsse.parse(body, max_stream_bytes=len(body)).outcome == "finished"


def test_odd_values_in_known_fields_leave_the_reply_plain_json():
    body = snapshot(think("a", elapsed_secs=2**64 - 1), think("b", elapsed_secs=1), message_id="a", status=[0])
    reply, _ = read(body + patch("response/message_id", "APPEND", "b"))
    assert (reply.outcome, reply.status, reply.message_id) == ("broken", None, "ab")
    assert orjson.loads(orjson.dumps(reply.to_dict()))["thinking_seconds"] == 2.0**64


def test_a_str_subclass_may_name_an_event_or_fill_a_delta():
    word = type("Word", (str,), {})("title")
    assert dsse.Parser().feed_event('{"content":"a"}', word) == [Delta(word, value="a")]


def test_the_flat_path_of_the_answer_means_the_last_fragment_if_there_is_one():
    body = snapshot(think("a")) + patch("response/content", "APPEND", "b") + add(answer("c"))
    reply, _ = read(body + patch("response/content", "APPEND", "d") + bare("e"))
    assert (reply.thinking, reply.text, "content" in reply.state["response"]) == ("ab", "cde", False)


def test_a_tool_delta_is_the_callers_own_whenever_it_is_read():
    tool = wire.search("https://a.example/")
    parser = dsse.Parser()
    first, second = (parser.feed(body)[0] for body in (snapshot(tool), patch("fragments/0/status", "SET", "DONE")))
    first.value["results"][0]["title"] = "mine"
    parser.feed(patch("fragments/0/results", "APPEND", [{"url": "u"}]) + patch("fragments/0/results/0/url", "SET", "v"))
    assert second.value == tool | {"status": "DONE"}
    assert parser.reply.sources == [dsse.Source("v", "title 1"), dsse.Source("u")]
