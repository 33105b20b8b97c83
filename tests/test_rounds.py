"""When `Rounds` asks, what it raises and what it closes. test_rounds_clients.py has the real HTTP clients."""

import asyncio
import io
import typing
from contextlib import asynccontextmanager, contextmanager

import pytest

import dsse
import wire
from replies import PAUSED, error_body, in_turn, round_of
from wire import CLOSE, FINISHED, RESUMED, START, START_TEXT, TEXT, WHOLE, text_of


class Upstream:
    """Gives each response in a context manager. A response is a body, or a list of chunks and exceptions."""

    def __init__(self, *responses, is_async):
        self.responses = list(responses)
        self.is_async = is_async
        self.asked = []
        self.open = 0

    def ask(self, reply):
        assert not self.open
        self.asked.append(reply.next_request)
        response = self.responses.pop(0)
        if isinstance(response, BaseException):
            raise response
        chunks = self.chunks(response if isinstance(response, list) else [response])
        return self.async_response(chunks) if self.is_async else self.response(chunks)

    def chunks(self, pieces):
        for piece in pieces:
            if isinstance(piece, BaseException):
                raise piece
            yield piece

    @contextmanager
    def response(self, chunks):
        self.open += 1
        try:
            yield chunks
        finally:
            self.open -= 1

    @asynccontextmanager
    async def async_response(self, chunks):
        async def async_chunks():
            for chunk in chunks:
                yield chunk

        with self.response(chunks):
            yield async_chunks()

    def read(self, deltas=None, *, parser=dsse, limit=20, **options):
        """Returns the reply, and adds its deltas to `deltas`."""
        rounds, deltas = dsse.Rounds(self.ask, limit=limit), [] if deltas is None else deltas

        async def read_async():
            async for delta in stream:
                deltas.append(delta)

        stream = (parser.astream if self.is_async else parser.stream)(rounds, **options)
        try:
            asyncio.run(read_async()) if self.is_async else deltas.extend(stream)
        finally:
            assert not self.open
        return stream.reply


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def serve(request):
    return lambda *responses: Upstream(*responses, is_async=request.param)


def test_a_whole_reply_takes_one_round(serve):
    upstream = serve(WHOLE)
    assert (upstream.read().to_dict(), upstream.asked) == (dsse.parse(WHOLE).to_dict(), [None])


@pytest.mark.parametrize(
    ("first", "request_"),
    [
        (START + PAUSED, "continue"),
        (START + wire.status("INCOMPLETE") + wire.hint("generation_err"), "continue"),
        (START, "resume_stream"),
        ([START + b'data: {"v":"', OSError()], "resume_stream"),
        ([START, ValueError()], "resume_stream"),
        ([wire.ready(), OSError()], "resume_stream"),
        ([START + PAUSED, OSError()], "continue"),
    ],
    ids=["pause", "failed pause", "end", "drop", "any exception", "drop after ready", "drop after a pause"],
)
def test_the_next_round_gets_the_rest(serve, first, request_):
    upstream, deltas = serve(first, RESUMED), []
    assert upstream.read(deltas).text == text_of(deltas) == TEXT
    assert upstream.asked == [None, request_]


def test_parse_and_its_twin_take_rounds():
    assert dsse.parse(in_turn(START, RESUMED)).text == asyncio.run(dsse.aparse(in_turn(START, RESUMED))).text == TEXT


def test_one_rounds_object_serves_any_number_of_replies():
    rounds = dsse.Rounds(lambda reply: RESUMED if reply.next_request else START, limit=2)
    assert [dsse.parse(rounds).text for _ in range(3)] == [TEXT] * 3


def test_a_long_reply_is_served_a_round_at_a_time(serve):
    """Each snapshot also holds two characters that were never streamed."""
    text = "".join(f"{number} " for number in range(4000))
    rounds = [round_of(text, start + 2, start + 1000) for start in range(0, len(text), 1000)]
    responses = [[body, OSError()] if number % 3 else body + PAUSED for number, body in enumerate(rounds[:-1])]
    upstream, deltas = serve(*responses, rounds[-1] + FINISHED + CLOSE), []
    assert upstream.read(deltas).text == text_of(deltas) == text
    assert len(upstream.asked) == len(rounds) == 19


@pytest.mark.parametrize("limit", [1, 3])
def test_the_limit_counts_every_round(serve, limit):
    upstream = serve(*(round_of("abcdefgh", size, size + 1) + PAUSED for size in range(1, 6)))
    with pytest.raises(dsse.IncompleteError) as raised:
        upstream.read(limit=limit)
    assert (len(upstream.asked), raised.value.reply.can_continue, raised.value.__cause__) == (limit, True, None)


def test_only_two_idle_rounds_in_a_row_end_it(serve):
    short, long = (round_of("abcdefgh", 1, size) + PAUSED for size in (3, 6))
    upstream = serve(short, short, long, long, long, WHOLE)
    assert (upstream.read(check=False).text, len(upstream.asked)) == ("abcdef", 5)


def test_reasoning_is_progress(serve):
    rounds = [wire.ready() + wire.snapshot(wire.think("Hmm."[:size])) + PAUSED for size in range(1, 5)]
    assert serve(*rounds, RESUMED).read().text == TEXT


@pytest.mark.parametrize("refusal", [wire.RATE_LIMITED, error_body(11), b"<html>", b""])
def test_a_refused_round_ends_it_and_the_parser_can_try_later(serve, refusal):
    upstream, parser, deltas = serve(START + PAUSED, refusal, RESUMED), dsse.Parser(), []
    with pytest.raises((dsse.UpstreamError, dsse.BrokenStreamError)):
        upstream.read(deltas, parser=parser)
    assert (len(upstream.asked), parser.reply.can_continue) == (2, False)
    assert upstream.read(deltas, parser=parser).text == text_of(deltas) == TEXT
    assert upstream.asked == [None, "continue", "continue"]


def test_a_round_that_drops_before_its_first_byte_is_no_refusal(serve):
    upstream = serve(START + PAUSED, [OSError()], RESUMED)
    assert (upstream.read().text, upstream.asked) == (TEXT, [None, "continue", "continue"])


@pytest.mark.parametrize("check", [True, False])
def test_a_drop_that_cannot_be_resumed_is_raised(serve, check):
    upstream = serve([b"event: rea", OSError("dropped")])
    with pytest.raises(OSError, match="dropped"):
        upstream.read(check=check)
    assert upstream.asked == [None]


def test_the_last_drop_is_the_cause(serve):
    last = OSError("last")
    for rest in ([[START, OSError()], [START, last]], [[START, last], START], [[START, last], wire.RATE_LIMITED]):
        with pytest.raises(dsse.Error) as raised:
            serve([START, OSError()], *rest).read()
        assert (raised.value.__cause__, raised.value.reply.text) == (last, START_TEXT)


def test_without_check_a_drop_that_could_be_resumed_is_not_raised(serve):
    assert serve([START, OSError()]).read(limit=1, check=False).outcome == "truncated"


def test_a_drop_after_the_reply_is_final_is_only_logged(serve, caplog):
    assert serve([START + FINISHED, OSError("late")]).read().outcome == "finished"
    assert "late" in caplog.text


@pytest.mark.parametrize("before", [[], [START], [[START, OSError()]]], ids=["first", "second", "after a drop"])
def test_an_exception_from_ask_passes_through_after_the_deltas(serve, before):
    error, deltas = KeyError(), []
    with pytest.raises(KeyError) as raised:
        serve(*before, error, RESUMED).read(deltas, check=False)
    assert (raised.value, text_of(deltas)) == (error, START_TEXT if before else "")


def test_an_exception_from_entering_passes_through():
    @contextmanager
    def ask(reply):
        if reply.next_request:
            raise ConnectionRefusedError
        yield START

    with pytest.raises(ConnectionRefusedError):
        dsse.parse(dsse.Rounds(ask))
    with pytest.raises(ConnectionRefusedError):
        asyncio.run(dsse.aparse(dsse.Rounds(ask)))


def test_held_text_waits_for_the_next_round_and_comes_out_after_the_last(serve):
    first, second = (
        wire.ready() + wire.snapshot(wire.search("https://tea.example/"), wire.answer(text))
        for text in ("a[cita", "a[citation:1]b")
    )
    for limit, expected in ((1, "a[cita"), (2, "ab")):
        upstream, deltas = serve(first + PAUSED, second + FINISHED), []
        upstream.read(deltas, limit=limit, check=False, markers="strip")
        assert text_of(deltas) == expected


# Closing.


def test_break_close_and_with_close_the_round():
    upstream = Upstream(*[[START, wire.REST]] * 3, is_async=False)
    for _ in dsse.stream(dsse.Rounds(upstream.ask)):
        assert upstream.open
        break
    assert not upstream.open
    stream = dsse.stream(dsse.Rounds(upstream.ask))
    next(stream)
    stream.close()
    assert (upstream.open, list(stream)) == (0, [])
    with dsse.openai.stream(dsse.Rounds(upstream.ask), model="m") as stream:
        next(stream)
    assert (upstream.open, upstream.asked) == (0, [None] * 3)


def test_nothing_is_asked_before_the_first_read():
    upstream = Upstream(is_async=False)
    stream = dsse.stream(dsse.Rounds(upstream.ask))
    stream.close()
    assert (list(stream), upstream.asked) == ([], [])


def test_ctrl_c_is_no_drop_and_closes_the_round():
    upstream = Upstream([START, KeyboardInterrupt()], RESUMED, is_async=False)
    with pytest.raises(KeyboardInterrupt):
        upstream.read()
    assert upstream.asked == [None]


def test_a_chunk_of_a_wrong_type_is_no_drop_and_closes_the_round(serve):
    upstream = serve([START, 7], RESUMED)
    with pytest.raises(TypeError):
        upstream.read()
    assert upstream.asked == [None]


def test_aclose_closes_the_round():
    async def main():
        async with dsse.astream(dsse.Rounds(upstream.ask)) as stream:
            await anext(stream)
            assert upstream.open
        return upstream.open, [delta async for delta in stream]

    upstream = Upstream([START, wire.REST], is_async=True)
    assert asyncio.run(main()) == (0, [])


class Stalling:
    """A response that never gets past one of its steps."""

    def __init__(self, step):
        self.step, self.stalled, self.steps = step, asyncio.Event(), []

    async def take(self, step):
        self.steps.append(step)
        if step == self.step:
            self.stalled.set()
            await asyncio.Event().wait()

    async def __aenter__(self):
        await self.take("enter")
        return self

    async def __aexit__(self, *exc_info):
        await self.take("exit")

    async def aiter_bytes(self):
        try:
            yield START
            await self.take("read")
            yield wire.REST
        finally:
            await self.take("stop reading")


@pytest.mark.parametrize("step", ["enter", "read", "stop reading", "exit"])
def test_a_cancellation_at_any_step_exits_what_was_entered(step):
    async def main():
        async def read():
            async for _ in stream:
                pass

        response = Stalling(step)
        stream = dsse.openai.astream(dsse.Rounds(lambda reply: response), model="m")
        task = asyncio.create_task(read())
        await response.stalled.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return list(response.steps)

    assert asyncio.run(main()) == (["enter"] if step == "enter" else ["enter", "read", "stop reading", "exit"])


class Closable:
    is_closed = False

    def __iter__(self):
        yield WHOLE

    async def __aiter__(self):
        yield WHOLE


class WithClose(Closable):
    def close(self):
        self.is_closed = True


class WithAsyncClose(Closable):
    async def close(self):
        self.is_closed = True


class WithAclose(Closable):
    async def aclose(self):
        self.is_closed = True

    def close(self):
        raise RuntimeError("this response is async")


@pytest.mark.parametrize("kind", [WithClose, WithAsyncClose, WithAclose])
def test_what_ask_returns_is_awaited_until_it_is_a_response_and_then_closed(kind):
    async def ask(reply):
        return asyncio.sleep(0, response)

    response = kind()
    assert (asyncio.run(dsse.aparse(dsse.Rounds(ask))).text, response.is_closed) == (TEXT, True)


def test_ask_may_return_any_sync_source(tmp_path):
    response, file, path = WithClose(), io.BytesIO(WHOLE), tmp_path / "reply.sse"
    path.write_bytes(WHOLE)
    assert [dsse.parse(in_turn(source)).text for source in (response, file, path, WHOLE.decode())] == [TEXT] * 4
    assert (response.is_closed, file.closed) == (True, True)
    assert dsse.parse(in_turn(START.splitlines(), RESUMED.splitlines()), lines=True).text == TEXT


# Misuse.


@pytest.mark.filterwarnings("error")
def test_an_async_ask_in_a_sync_call_says_what_to_use():
    async def ask(reply):
        return WHOLE

    for wrong in (ask, Upstream(WHOLE, is_async=True).ask):
        with pytest.raises(TypeError, match="use aparse"):
            dsse.parse(dsse.Rounds(wrong))


def test_wrong_arguments_are_refused():
    with pytest.raises(TypeError, match="ask must be a function"):
        dsse.Rounds(WHOLE)
    with pytest.raises(TypeError, match="limit"):
        in_turn(limit=None)
    with pytest.raises(ValueError, match="limit"):
        in_turn(limit=0)
    with pytest.raises(TypeError, match="got NoneType"):
        dsse.parse(in_turn(None))
    assert typing.get_type_hints(dsse.Rounds.__init__)["limit"] is int
