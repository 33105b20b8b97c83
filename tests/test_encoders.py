"""The encoders' policy. test_sdks.py has the real SDKs read their output."""

import asyncio
import inspect
import time
import typing

import pytest

import dsse
import replies
import wire
from dsse import Delta
from replies import PAUSED, TOOLS, comparable, error_body, in_turn, payloads, refused
from wire import CLOSE, FINISHED, START, WHOLE, answer, snapshot, think, tokens

APIS = pytest.mark.parametrize("api", TOOLS, ids=lambda api: api.__name__)
PINGS = {dsse.openai: b": ping\n\n", dsse.responses: b"event: response.in_progress", dsse.anthropic: b"event: ping"}
CLEAN = {dsse.openai: b'"stop"', dsse.responses: b"response.completed", dsse.anthropic: b'"end_turn"'}
LENGTH = {dsse.openai: b'"length"', dsse.responses: b'"max_output_tokens"', dsse.anthropic: b'"max_tokens"'}


def content(output):
    return "".join(payload["choices"][0]["delta"].get("content", "") for payload in payloads(output))


def error_message(output):
    last = payloads(output)[-1]
    return last.get("response", last)["error"]["message"]


def failing(*chunks):
    yield from chunks
    raise ConnectionError("https://upstream.example/?token=secret")


@APIS
@pytest.mark.parametrize(
    ("source", "error"),
    [
        (lambda: wire.RATE_LIMITED, dsse.UpstreamError),
        (lambda: b"<html>", dsse.BrokenStreamError),
        (lambda: wire.ready() + snapshot(), dsse.IncompleteError),
        (lambda: failing(wire.ready(), snapshot()), ConnectionError),
    ],
)
def test_a_failure_before_any_text_is_raised_by_the_first_next(api, source, error):
    with pytest.raises(error):
        next(api.stream(source(), model="m"))


@APIS
def test_omitted_reasoning_does_not_start_the_stream(api):
    with pytest.raises(dsse.UpstreamError):
        next(api.stream(snapshot(think("hm")) + wire.hint("backend_err"), model="m", thinking="omit"))


@APIS
def test_a_later_exception_becomes_an_error_event_that_leaks_nothing(api, caplog):
    message = error_message(api.stream(failing(START), model="m"))
    assert "ConnectionError" in message
    assert "secret" not in message
    assert "secret" in caplog.text


@APIS
def test_text_after_a_retraction_is_an_error_and_is_not_sent(api):
    output = list(api.stream([START, wire.patch(wire.CONTENT, "SET", "Coffee"), tokens("!"), FINISHED], model="m"))
    assert "rewrote" in error_message(output)
    assert b"Coffee" not in b"".join(output)


@APIS
def test_only_end_sends_an_ending_and_only_once(api):
    encoder = api.Encoder(model="m")
    assert [encoder.encode(delta) for delta in (Delta("status", value="FINISHED"), Delta("text"))] == [b"", b""]
    assert encoder.encode(Delta("text", "a"))
    assert encoder.end(dsse.parse(WHOLE))
    assert encoder.end(dsse.parse(WHOLE)) == encoder.encode(Delta("text", "a")) == b""


@APIS
def test_a_token_cannot_leave_its_event(api):
    token = '"}\n\ndata: [DONE]\r\u2028\u2029\x85\0'
    output = b"".join(api.stream(wire.by_byte(snapshot(answer(token)) + tokens(token) + FINISHED), model="\0"))
    assert output.decode().splitlines() == output.decode().split("\n")[:-1]
    assert sum(repr(token) in repr(payload) for payload in payloads([output])) == 2


@pytest.mark.parametrize("at", range(1, 10))
def test_reasoning_cannot_close_its_tag(at):
    reasoning = "a</think>b"
    chunks = [snapshot(think(reasoning[:at])), tokens(reasoning[at:]), wire.add(answer("c")), FINISHED]
    whole = dsse.openai.body(dsse.parse(chunks), model="m", thinking="tags")["choices"][0]["message"]["content"]
    assert content(dsse.openai.stream(chunks, model="m", thinking="tags")) == whole == "<think>a</think&gt;b</think>c"


def test_markers_become_links_by_default():
    assert content(dsse.openai.stream(wire.DEMO, model="m")) == dsse.parse(wire.DEMO).render(markers="link")


@APIS
@pytest.mark.parametrize(
    "rounds", [[WHOLE], replies.SPLIT_CALL, [START + wire.FILTER], [START, wire.RATE_LIMITED]], ids=range(4)
)
def test_the_async_twin_writes_the_same_events(api, rounds):
    async def main():
        stream = api.astream(in_turn(*rounds), model="m", tools=TOOLS[api])
        return comparable([chunk async for chunk in stream]), stream.reply.text

    stream = api.stream(in_turn(*rounds), model="m", tools=TOOLS[api])
    assert asyncio.run(main()) == (comparable(stream), stream.reply.text)


@APIS
def test_body_raises_for_a_reply_that_failed(api):
    for body, error in ((wire.RATE_LIMITED, dsse.UpstreamError), (START, dsse.IncompleteError)):
        with pytest.raises(error):
            api.body(dsse.parse(body, check=False), model="m")


@APIS
def test_a_wrong_thinking_mode_is_refused(api):
    with pytest.raises(ValueError, match="'field', 'tags' or 'omit'"):
        api.stream(WHOLE, model="m", thinking=True)


def test_reasoning_that_is_rewritten_is_not_sent_twice():
    chunks = [snapshot(think("abc")), wire.patch(wire.CONTENT, "SET", "abX"), wire.add(answer("d")), FINISHED]
    assert content(dsse.openai.stream(chunks, model="m", thinking="tags")) == "<think>abc</think>d"


@APIS
def test_the_twins_take_the_same_options_and_all_hints_resolve(api):
    sync, twin = (list(inspect.signature(function).parameters.values())[1:] for function in (api.stream, api.astream))
    assert sync == twin
    encoder = api.Encoder
    for function in (api.stream, api.astream, api.body, api.error, encoder.end, encoder.tool_call, encoder.ping):
        assert "return" in typing.get_type_hints(function)


@APIS
@pytest.mark.parametrize("limit", ["max_event_bytes", "max_stream_bytes"])
def test_the_limits_apply(api, limit):
    with pytest.raises(dsse.LimitError, match=limit):
        next(api.stream(WHOLE, model="m", **{limit: 20}))
    chunks = [START, wire.bare("x" * 2000), wire.REST]
    assert limit in error_message(api.stream(chunks, model="m", **{limit: 1000}))

    async def main():
        return [chunk async for chunk in api.astream(b"".join(chunks), model="m", **{limit: 1000})]

    assert limit in error_message(asyncio.run(main()))


# Endings.


@APIS
@pytest.mark.parametrize(
    "rest",
    [
        PAUSED,
        wire.status("AUTO_CONTINUE"),
        wire.patch("response/auto_continue", "SET", True) + CLOSE,
        wire.patch("response/quasi_status", "SET", "INCOMPLETE"),
    ],
    ids=["status", "other status", "flag", "quasi_status"],
)
def test_a_pause_that_deepseek_announced_is_length(api, rest):
    assert LENGTH[api] in list(api.stream(START + rest, model="m"))[-1]


@APIS
@pytest.mark.parametrize("rest", [CLOSE, wire.frame({}, "finish"), b"data: [DONE]\n\n"])
def test_a_stream_that_merely_closed_is_an_error(api, rest):
    assert "stopped before" in error_message(api.stream(START + rest, model="m"))
    with pytest.raises(dsse.IncompleteError):
        api.body(dsse.parse(START + rest, check=False), model="m")


@APIS
@pytest.mark.parametrize("body", [WHOLE, START + wire.FILTER + CLOSE], ids=["finished", "filtered"])
def test_nothing_is_read_after_the_close_of_a_final_reply(api, body):
    source = iter([body, b": more\n\n"])
    assert comparable(api.stream(source, model="m")) == comparable(api.stream(body, model="m"))
    assert list(source) == [b": more\n\n"]


@APIS
def test_another_round_may_follow_the_close_of_a_paused_reply(api):
    assert CLEAN[api] in list(api.stream([START + PAUSED, wire.RESUMED], model="m"))[-1]


@APIS
def test_a_source_that_fails_after_the_reply_is_final_is_only_logged(api, caplog):
    assert CLEAN[api] in list(api.stream(failing(START + FINISHED), model="m"))[-1]
    assert "secret" in caplog.text


@APIS
def test_the_last_drop_is_logged_when_the_rounds_run_out(api, caplog):
    output = list(api.stream(dsse.Rounds(lambda reply: failing(START)), model="m"))
    assert "stopped before" in error_message(output)
    assert (b"secret" in b"".join(output), "secret" in caplog.text) == (False, True)


def test_held_text_goes_out_before_the_ending_of_a_paused_reply():
    assert content(dsse.openai.stream(snapshot(answer("a [cita")) + PAUSED, model="m")) == "a [cita"


@APIS
@pytest.mark.parametrize("rest", [wire.FILTER, wire.hint("backend_err"), b"data: {\n\n"], ids=range(3))
def test_a_call_is_not_sent_if_the_reply_goes_wrong_after_it(api, rest):
    chunks = [wire.ready() + snapshot(answer(replies.CALLING)) + FINISHED, rest]
    assert b"boil" not in b"".join(api.stream(chunks, model="m", tools=TOOLS[api]))
    assert b"boil" in b"".join(api.stream(chunks[:1], model="m", tools=TOOLS[api]))


@APIS
def test_end_with_an_error_sends_no_call_and_none_of_its_text(api):
    encoder, stream = api.Encoder(model="m"), dsse.stream(replies.saying(replies.CALLING), tools=TOOLS[api])
    output = [*map(encoder.encode, stream), encoder.end(stream.reply, error=KeyError("secret"))]
    assert "KeyError" in error_message(output)
    assert not any(word in b"".join(output) for word in (b"secret", b"boil"))
    assert encoder.ping() == encoder.tool_call("call_1", "boil", {}) == b""


@APIS
def test_stopped_ends_cleanly_unless_the_reply_failed(api):
    parser = dsse.Parser()
    parser.feed(START)
    for reply in (parser.reply, dsse.parse(START, check=False), dsse.parse(START + PAUSED, check=False)):
        assert CLEAN[api] in api.Encoder(model="m").end(reply, stopped=True)
    assert "stopped before" in error_message([api.Encoder(model="m").end(parser.reply)])
    parser.feed(wire.hint("backend_err"))
    assert "backend_err" in error_message([api.Encoder(model="m").end(parser.reply, stopped=True)])


@APIS
def test_usage_may_be_a_function_of_the_ended_reply(api):
    def usage(reply):
        return {"output_tokens": len(reply.text)}

    for payload in (
        payloads(api.stream(wire.by_byte(WHOLE), model="m", usage=usage))[-2 if api is dsse.anthropic else -1],
        api.body(dsse.parse(WHOLE), model="m", usage=usage),
    ):
        assert payload.get("response", payload)["usage"]["output_tokens"] == len(wire.TEXT)


@APIS
def test_an_error_can_follow_an_ending_that_could_not_be_written(api):
    encoder, reply = api.Encoder(model="m"), dsse.parse(WHOLE)
    with pytest.raises(TypeError) as raised:
        encoder.end(reply, {"cost": object()})
    assert "TypeError" in error_message([encoder.end(reply, error=raised.value)])


@APIS
@pytest.mark.parametrize(
    "arguments", ["[1]", "7", '{"a":', '{"a":NaN}', r'{"a":"\ud800"}', [1], None, {"a": {1}}], ids=ascii
)
def test_arguments_that_are_no_json_object_are_refused_by_name(api, arguments):
    with pytest.raises(ValueError, match="the arguments of 'boil'"):
        api.Encoder(model="m").tool_call("call_1", "boil", arguments)
    for call in (("call_1", "boil", arguments), dsse.ToolCall("call_1", "boil", arguments)):
        with pytest.raises(ValueError, match="the arguments of 'boil'"):
            api.body(dsse.parse(WHOLE), model="m", tool_calls=[call])


def test_chat_has_the_fields_that_its_spec_requires():
    for payload in (*payloads(dsse.openai.stream(WHOLE, model="m")), dsse.openai.body(dsse.parse(WHOLE), model="m")):
        assert payload["choices"][0]["logprobs"] is None
    assert payloads(dsse.openai.stream(START, model="m"))[-1]["error"]["param"] is None


def test_a_thinking_block_is_signed_just_before_it_stops():
    events = payloads(dsse.anthropic.stream(WHOLE, model="m"))
    stop = events.index({"type": "content_block_stop", "index": 0})
    assert events[stop - 1]["delta"] == {"type": "signature_delta", "signature": "unsigned"}


# Keep-alives. With 0 seconds, one is always due.

THOUGHTS = [wire.ready(), snapshot(think("a")), tokens("b"), b": heartbeat\n\n"]


@APIS
def test_input_that_gives_no_output_gives_a_ping(api):
    output = list(
        api.stream([*THOUGHTS, wire.add(answer("c")), FINISHED + CLOSE], model="m", thinking="omit", keepalive=0)
    )
    assert comparable(output[:1]) == comparable([api.Encoder(model="m").ping()])
    assert [chunk.startswith(PINGS[api]) for chunk in output[1:]] == [True, True, True, False, False]


def test_a_ping_is_due_once_the_seconds_have_passed():
    def slowly():
        for chunk in THOUGHTS:
            time.sleep(0.04)  # longer than the coarsest clock's tick
            yield chunk

    output = dsse.openai.stream(slowly(), model="m", thinking="omit", keepalive=0.01)
    assert b"".join(output).count(PINGS[dsse.openai]) == len(THOUGHTS)


@APIS
@pytest.mark.parametrize("keepalive", [None, 3600])
def test_no_ping_is_sent_before_it_is_due(api, keepalive):
    with pytest.raises(dsse.IncompleteError):
        next(api.stream(THOUGHTS, model="m", thinking="omit", keepalive=keepalive))


@APIS
def test_a_failure_after_a_ping_is_an_error_event(api):
    assert "backend_err" in error_message(api.stream([wire.ready(), wire.hint("backend_err")], model="m", keepalive=0))


@APIS
@pytest.mark.parametrize("body", [wire.RATE_LIMITED, error_body(40003), b"<html>\n"], ids=["hint", "body", "html"])
def test_input_that_fails_the_reply_gives_no_ping(api, body):
    with pytest.raises(dsse.Error):
        next(api.stream([body], model="m", keepalive=0))


@pytest.mark.parametrize("keepalive", [-1, float("nan")])
def test_a_wrong_keepalive_is_refused(keepalive):
    with pytest.raises(ValueError, match="keepalive"):
        dsse.openai.stream(WHOLE, model="m", keepalive=keepalive)


# HTTP errors.


@APIS
@pytest.mark.parametrize(
    ("body", "status"),
    [
        (refused("rate_limit_reached"), 429),
        (refused("parallel_chat_limit"), 429),
        (refused("context_length_exceeded"), 400),
        (START + wire.status("CONTEXT_LENGTH_EXCEEDED"), 400),
        (error_body(40003), 503),
        (b'{"code":0,"data":{"biz_code":5}}', 503),
        (error_body(40301), 503),
        (replies.saying("<｜DSML｜tool_calls>\nwhat"), 502),
        (refused("backend_err"), 502),
        (START, 502),
        (b"<html>", 502),
    ],
    ids=[
        "rate_limit",
        "parallel",
        "too_long",
        "long_status",
        "auth",
        "muted",
        "blocked",
        "tool_call",
        "other",
        "truncated",
        "broken",
    ],
)
def test_error_goes_by_the_kind(api, body, status):
    got, headers, body = api.error(dsse.parse(body, check=False, tools=TOOLS[api]).error)
    assert (got, headers) == (status, {"x-should-retry": "false"} if status == 503 else {})
    error = body["error"]
    assert error["type"] == {400: "invalid_request_error", 429: "rate_limit_error"}.get(status, "api_error")
    if api is dsse.anthropic:
        assert (body["type"], error["message"].startswith("prompt is too long")) == ("error", status == 400)
    else:
        assert (error["code"] == "context_length_exceeded") == (status == 400)


@APIS
def test_error_holds_no_foreign_text(api):
    caused = dsse.parse(START, check=False).error
    caused.__cause__ = OSError("secret")
    quoted = dsse.parse(error_body(40003, "the token secret is bad"), check=False).error
    for exception, status in ((ValueError("secret"), 502), (OSError(1, "secret"), 502), (caused, 502), (quoted, 503)):
        assert api.error(exception)[0] == status
        assert "secret" not in repr(api.error(exception))


@APIS
def test_malformed_tools_are_the_clients_fault(api):
    with pytest.raises(ValueError, match="needs a name") as raised:
        api.stream(WHOLE, model="m", tools=[{"type": "function"}])
    status, _, body = api.error(raised.value)
    assert (status, body["error"]["message"]) == (400, str(raised.value))
