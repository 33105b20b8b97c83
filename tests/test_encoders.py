"""The encoders' policy. test_sdks.py has the real SDKs read their output."""

import asyncio

import pytest

import dsse
import wire
from dsse import Delta
from wire import FINISHED, START, WHOLE, answer, snapshot, think, tokens

APIS = pytest.mark.parametrize("api", [dsse.openai, dsse.anthropic], ids=["openai", "anthropic"])


def content(output):
    payloads = [event.json() for event in dsse.events(b"".join(output)) if event.data != "[DONE]"]
    return "".join(payload["choices"][0]["delta"].get("content", "") for payload in payloads)


def last_payload(output):
    return list(dsse.events(b"".join(output)))[-1].json()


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
    message = last_payload(api.stream(failing(START), model="m"))["error"]["message"]
    assert "ConnectionError" in message
    assert "secret" not in message
    assert "secret" in caplog.text


@APIS
def test_text_after_a_retraction_is_an_error_and_is_not_sent(api):
    output = list(api.stream([START, wire.patch(wire.CONTENT, "SET", "Coffee"), tokens("!"), FINISHED], model="m"))
    assert "rewrote" in last_payload(output)["error"]["message"]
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
    assert sum(repr(token) in repr(event.json()) for event in dsse.events(output) if event.data != "[DONE]") == 2


@pytest.mark.parametrize("at", range(1, 10))
def test_reasoning_cannot_close_its_tag(at):
    reasoning = "a</think>b"
    chunks = [snapshot(think(reasoning[:at])), tokens(reasoning[at:]), wire.add(answer("c")), FINISHED]
    whole = dsse.openai.body(dsse.parse(chunks), model="m", thinking="tags")["choices"][0]["message"]["content"]
    assert content(dsse.openai.stream(chunks, model="m", thinking="tags")) == whole == "<think>a</think&gt;b</think>c"


def test_markers_become_links_by_default():
    assert content(dsse.openai.stream(wire.DEMO, model="m")) == dsse.parse(wire.DEMO).render(markers="link")


@APIS
def test_the_async_twin_writes_the_same_events(api):
    async def main():
        stream = api.astream(WHOLE, model="m")
        return [len(chunk) async for chunk in stream], stream.reply.text

    assert asyncio.run(main()) == ([len(chunk) for chunk in api.stream(WHOLE, model="m")], wire.TEXT)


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
