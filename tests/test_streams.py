"""A round's lifetime."""

import asyncio
import gc
import io
import weakref
from types import SimpleNamespace

import pytest

import dsse
import wire
from wire import RESUMED, START, START_TEXT, TEXT, WHOLE, text_of


async def arriving(*chunks):
    for chunk in chunks:
        if isinstance(chunk, BaseException):
            raise chunk
        yield chunk


def failing(error, *chunks):
    yield from chunks
    raise error


async def collect(stream):
    return [item async for item in stream]


def test_a_break_ends_the_round_and_keeps_the_deltas_that_were_not_read():
    parser = dsse.Parser()
    chunks = (chunk for chunk in (START, wire.REST))
    for _ in parser.stream(chunks):
        break
    assert (parser.reply.outcome, parser.reply.can_continue) == ("truncated", True)
    assert text_of(parser.stream(RESUMED)) == TEXT
    assert next(chunks) == wire.REST


@pytest.mark.parametrize("resume", [lambda parser: parser.stream(RESUMED), lambda parser: parser.feed(RESUMED)])
def test_a_stream_that_was_left_open_gives_way_to_the_next_round(resume):
    parser = dsse.Parser()
    old = parser.stream([START + b'data: {"v":"cut', wire.REST])
    next(old)
    assert text_of(resume(parser)) == TEXT
    assert (list(old), parser.reply.outcome) == ([], "finished")


@pytest.mark.parametrize("error", [ConnectionError(), KeyboardInterrupt()])
def test_an_exception_of_the_source_passes_through_and_the_parser_resumes(error):
    parser, deltas = dsse.Parser(), []
    for chunks in ([START.rstrip()], []):
        with pytest.raises(type(error)) as raised:
            deltas.extend(parser.stream(failing(error, *chunks)))
        assert (raised.value, parser.reply.outcome, parser.reply.text) == (error, "truncated", START_TEXT)
    assert text_of([*deltas, *parser.stream(RESUMED)]) == TEXT


def test_a_failure_is_raised_after_the_last_delta_and_only_once():
    stream, deltas = dsse.stream(START), []
    with pytest.raises(dsse.IncompleteError, match="resume_stream"):
        deltas.extend(stream)
    assert (text_of(deltas), list(stream)) == (START_TEXT, [])


def test_end_may_be_called_twice():
    parser = dsse.Parser()
    parser.feed(WHOLE)
    assert parser.end() == parser.end() == []


def test_the_outcome_is_streaming_while_a_round_is_open():
    parser = dsse.Parser()
    for _ in range(2):
        parser.feed(START)
        assert parser.reply.outcome == "streaming"
        parser.end(check=False)


def test_a_reply_does_not_keep_its_parser_or_source():
    gc.disable()
    try:
        parser, source = dsse.Parser(), io.BytesIO(WHOLE)
        list(parser.stream(source))
        reply, references = parser.reply, [weakref.ref(parser), weakref.ref(source)]
        del parser, source
        assert ([reference() for reference in references], reply.text) == ([None, None], TEXT)
    finally:
        gc.enable()


@pytest.mark.parametrize("run", ["asyncio", "trio"])
def test_the_async_twins_give_the_same(run):
    async def main():
        assert (await dsse.aparse(arriving(START, wire.REST))).to_dict() == dsse.parse(WHOLE).to_dict()
        assert (await dsse.aparse(WHOLE)).text == TEXT
        assert text_of(await collect(dsse.astream(arriving(*WHOLE.splitlines()), lines=True))) == TEXT
        assert await collect(dsse.aevents(arriving(WHOLE))) == list(dsse.events(WHOLE))
        parser = dsse.Parser()
        async with parser.astream(arriving(START, wire.REST)) as stream:
            await anext(stream)
        with pytest.raises(ConnectionError):
            await collect(parser.astream(arriving(ConnectionError())))
        assert parser.reply.can_continue

    asyncio.run(main()) if run == "asyncio" else pytest.importorskip("trio").run(main)


def test_sync_and_async_streams_are_separate_types():
    assert not hasattr(dsse.stream(WHOLE), "__aiter__")
    assert not hasattr(dsse.astream(WHOLE), "__iter__")


def test_reading_on_in_the_middle_of_an_abandoned_response_is_no_success():
    parser, lines = dsse.Parser(), iter(WHOLE.splitlines(keepends=True))
    any(delta.thinking == "m" for delta in parser.stream(lines))
    with pytest.raises(dsse.BrokenStreamError, match="start is missing"):
        list(parser.stream(lines))


def test_a_stream_that_is_read_on_after_a_cancellation_still_fails():
    async def cancel_and_read_on(stream):
        with pytest.raises(asyncio.CancelledError):
            await collect(stream)
        return await collect(stream)

    with pytest.raises(dsse.IncompleteError):
        asyncio.run(cancel_and_read_on(dsse.astream(arriving(START, asyncio.CancelledError()))))
    encoded = dsse.openai.astream(arriving(START, asyncio.CancelledError()), model="m")
    assert b'"error"' in asyncio.run(cancel_and_read_on(encoded))[-1]


def test_closing_a_stream_that_never_started_ends_its_round():
    with dsse.stream(WHOLE) as stream:
        pass
    assert stream.reply.outcome == "truncated"


def test_a_bad_status_counts_whatever_came_before_or_is_in_its_body():
    parser = dsse.Parser()
    parser.feed(START)
    with pytest.raises(dsse.UpstreamError, match="http_502"):
        list(parser.stream(SimpleNamespace(status=502, read=io.BytesIO(b"HTTP/1.1 200 OK\n").read)))
