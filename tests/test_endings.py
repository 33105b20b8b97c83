"""How replies end, where the cases of test_cases.py leave a choice open."""

from types import SimpleNamespace

import pytest

import dsse
import wire
from invariants import feed_rounds
from wire import CLOSE, FINISHED, RATE_LIMITED, RESUMED, START, WHOLE, frame, status

PAUSED = START + status("INCOMPLETE") + CLOSE
TEMPLATE = wire.patch("fragments", "SET", [{"type": "TEMPLATE_RESPONSE", "content": "Too long."}])
TOAST = frame({"type": "error", "content": "odd", "finish_reason": "input_exceeds_limit"}, "toast")


def read(*bodies):
    return feed_rounds([[body] for body in bodies])


def dropping(*chunks):
    yield from chunks
    raise ConnectionError


def response(code, body):
    return SimpleNamespace(status=code, iter_content=lambda: [body])


@pytest.mark.parametrize(
    ("rest", "outcome", "text"),
    [
        (TEMPLATE + FINISHED, "filtered", "Too long."),
        (TEMPLATE + status("FAILED"), "failed", ""),
        (TEMPLATE + TOAST + CLOSE, "failed", ""),
        (wire.hint("backend_err") + TEMPLATE, "failed", ""),
        (wire.hint("backend_err") + TOAST + wire.FILTER, "filtered", "No."),
    ],
)
def test_a_template_is_a_refusal_unless_it_words_a_failure(rest, outcome, text):
    reply, _ = read(START + rest)
    assert (reply.outcome, reply.text, reply.render("link"), reply.refusal) == (outcome, text, text, text or None)


@pytest.mark.parametrize("rounds", [[START + TOAST + FINISHED], [WHOLE + TOAST], [START + TOAST, RESUMED]])
def test_an_error_toast_is_a_tip_once_the_reply_finishes(rounds):
    reply, deltas = read(*rounds)
    assert (reply.outcome, reply.tips) == ("finished", ["odd"])
    assert [delta.value for delta in deltas if delta.kind == "tip"] == ["odd"]


@pytest.mark.parametrize(
    ("rest", "next_request"), [(b"", "resume_stream"), (CLOSE, None), (status("INCOMPLETE"), "continue")]
)
def test_an_error_toast_fails_a_reply_that_does_not_finish(rest, next_request):
    reply, _ = read(START + TOAST + rest)
    assert (reply.error.kind, reply.tips, reply.next_request) == ("too_long", [], next_request)


@pytest.mark.parametrize("payload", [b"it broke", b'{"message":"it broke"}', b'{"error":{"message":"it broke"}}'])
def test_an_error_event_fails_the_reply_whatever_it_holds(payload):
    assert read(START + b"event: error\ndata: " + payload + b"\n\n" + FINISHED)[0].error.message == "it broke"


def test_a_202_is_the_firewalls_challenge_only_if_it_has_no_stream():
    for source in (response(202, b""), response(202, b"<html>"), b"HTTP/2 202\r\n\r\n"):
        error = dsse.parse(source, check=False).error
        assert (error.reason, error.kind) == ("http_202", "blocked")
    assert dsse.parse(response(202, WHOLE)).text == wire.TEXT


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (wire.hint("parallel_chat_limit_vip"), "rate_limit"),
        (response(429, b'{"code":77}'), "rate_limit"),
        (wire.hint("context_length_exceeded"), "too_long"),
        (response(401, b""), "auth"),
        (response(403, b'{"code":40003}'), "auth"),
        (b'{"code":0,"data":{"biz_code":14}}', "muted"),
        (b'{"code":40301}', "blocked"),
        (response(403, b"<html>"), "blocked"),
        (response(500, b""), "other"),
    ],
)
def test_the_kind_of_an_error(source, kind):
    assert dsse.parse(source, check=False).error.kind == kind


@pytest.mark.parametrize("name", [b"title", b"update_session", b"update_file"])
def test_a_damaged_event_that_the_answer_does_not_need_is_unknown(name):
    reply, _ = read(START + b'event: %s\ndata: {"a":\n\n' % name + wire.REST)
    assert (reply.outcome, reply.text, reply.unknown[0].name) == ("finished", wire.TEXT, name.decode())


def test_a_stream_without_its_snapshot_is_broken_and_a_mock_is_not():
    events = wire.DEMO.split(b"\n\n")
    first, second = (index for index, event in enumerate(events) if event.startswith(b'data: {"v":{"response"'))
    for kept in (events[:first] + events[first + 1 : second - 2], events[:second] + events[second + 1 :]):
        assert read(b"\n\n".join(kept))[0].outcome == "broken"
    assert read(wire.ready() + wire.tokens("a") + FINISHED)[0].outcome == "finished"


@pytest.mark.parametrize(("first", "next_request"), [(PAUSED, "continue"), (START, "resume_stream")])
class TestARoundThatBringsNothing:
    @pytest.mark.parametrize("refusal", [RATE_LIMITED, wire.ready() + TOAST + CLOSE, b"<html>", response(503, b"")])
    def test_is_not_repeated_at_once_if_it_was_refused(self, first, next_request, refusal):
        parser, deltas = dsse.Parser(), []
        for source in (first, refusal, refusal):
            deltas += parser.stream(source, check=False)
        assert (parser.reply.can_continue, parser.reply.next_request) == (False, next_request)
        assert wire.text_of([*deltas, *parser.stream(RESUMED)]) == wire.TEXT

    @pytest.mark.parametrize(("chunks", "again"), [([], True), ([wire.ready()], True), ([RATE_LIMITED], False)])
    def test_is_no_refusal_if_it_only_dropped(self, first, next_request, chunks, again):
        parser = dsse.Parser()
        for source in (first, RATE_LIMITED):
            list(parser.stream(source, check=False))
        with pytest.raises(ConnectionError):
            list(parser.stream(dropping(*chunks)))
        assert (parser.reply.can_continue, parser.reply.next_request) == (again, next_request)


@pytest.mark.parametrize(
    ("first", "second", "next_request"),
    [
        (PAUSED, RATE_LIMITED, "continue"),
        (START, RATE_LIMITED, "resume_stream"),
        (PAUSED, b'{"code":40003}', "continue"),
        (PAUSED, b'{"code":0,"data":{"biz_code":7}}', None),
    ],
)
def test_responses_in_one_recording_count_as_rounds(first, second, next_request):
    for reply, _ in (read(first, second), read(first + second)):
        assert (reply.can_continue, reply.next_request) == (False, next_request)


def test_a_snapshot_clears_an_error_toast():
    reply, _ = read(PAUSED, wire.ready() + TOAST + CLOSE, START + status("AUTO_CONTINUE"))
    assert (reply.outcome, reply.can_continue) == ("incomplete", True)


@pytest.mark.parametrize(
    "start", [wire.ready() + b"event: update_session\ndata: {\n\n", frame({}, "update_session") + wire.ready()]
)
def test_any_update_session_shows_that_there_was_a_snapshot(start):
    assert read(start + wire.tokens("reasoning") + FINISHED)[0].outcome == "broken"


def test_a_pause_can_be_continued_even_before_its_round_is_ended():
    parser = dsse.Parser()
    parser.feed(PAUSED)
    assert (parser.reply.can_continue, parser.reply.next_request) == (True, "continue")


@pytest.mark.parametrize("body", [START + FINISHED, START + wire.FILTER])
def test_a_source_that_fails_after_the_reply_is_final_is_only_logged(body, caplog):
    assert dsse.parse(dropping(body)).error is None
    assert "ConnectionError" in caplog.text
