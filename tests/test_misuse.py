"""None of this may crash the interpreter, or turn lost text into a finished reply."""

import copy
import logging
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

import dsse
import wire
from wire import REST, START, TEXT, WHOLE, text_of

WITH_A_WARNING = wire.snapshot({"type": "POLL"}, wire.answer("a")) + wire.tokens("b", "c") + wire.FINISHED


@contextmanager
def on_log(action):
    handler = logging.Handler()
    handler.emit = lambda record: action()
    logging.getLogger("dsse").addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger("dsse").removeHandler(handler)


def test_a_logging_handler_may_change_and_resize_the_buffer():
    buffer = bytearray(WITH_A_WARNING)
    with on_log(buffer.clear):
        assert text_of(dsse.Parser().feed(buffer)) == "abc"
    assert not buffer


def test_a_buffer_cannot_be_resized_while_it_is_scanned():
    buffer, refusals = bytearray(WHOLE), []

    def meddle(frame, event, argument):
        if event == "call" and frame.f_code.co_name == "frame":
            buffer[-40:] = b"\xff" * 40
            try:
                buffer.clear()
            except BufferError as error:
                refusals.append(error)

    parser = dsse.Parser()
    sys.setprofile(meddle)
    try:
        parser.feed(buffer)
    finally:
        sys.setprofile(None)
    assert refusals
    assert parser.reply.text == TEXT


def test_a_buffer_may_be_reused_between_calls():
    parser, buffer = dsse.Parser(), bytearray()
    for at in range(0, len(WHOLE), 7):
        buffer[:] = WHOLE[at : at + 7]
        parser.feed(buffer)
    assert parser.reply.text == TEXT


def test_a_chunk_need_not_be_contiguous():
    assert text_of(dsse.Parser().feed(memoryview(WHOLE[::-1])[::-1])) == TEXT


def test_reentry_from_a_logging_handler_raises_and_loses_nothing():
    parser = dsse.Parser()
    with on_log(lambda: parser.feed(b"x")), pytest.raises(RuntimeError, match="re-entered"):
        parser.feed(WITH_A_WARNING)
    assert text_of(parser.end()) == "abc"


@pytest.mark.parametrize("reenter", ["parser.feed(b'x')", "parser.end()", "next(stream)", "stream.close()"])
def test_reentry_from_a_source_raises(reenter):
    def source():
        yield START
        eval(reenter, {"parser": parser, "stream": stream})

    parser = dsse.Parser()
    stream = parser.stream(source())
    with pytest.raises(RuntimeError, match="re-entered"):
        list(stream)
    assert parser.reply.can_continue


def test_two_threads_on_one_parser_take_turns_or_are_refused():
    parser, accepted = dsse.Parser(), []
    parser.feed(wire.snapshot(wire.answer("")) + wire.tokens(""))

    def feed():
        for _ in range(2000):
            with suppress(RuntimeError):
                accepted.append(text_of(parser.feed(b'data: {"v":"a"}\n\ndata: { "v":"b"}\n\n')))
            assert set(parser.reply.text) <= {"a", "b"}

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    threads = [threading.Thread(target=feed) for _ in range(2)]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert parser.reply.text == "".join(accepted) == "ab" * len(accepted)


def test_a_lone_surrogate_is_a_lost_frame():
    reply = dsse.parse(START.decode() + 'data: {"v":"\ud83c"}\n\n' + REST.decode(), check=False)
    assert (reply.outcome, reply.text) == ("broken", TEXT)
    assert set(dsse.EventParser().feed("data: \udc80\n\n")[0].data) == {"\ufffd"}


def test_a_subclass_that_skips_init():
    def skipping(base):
        return type("Skipping", (base,), {"__init__": lambda self: None})()

    parser = skipping(dsse.Parser)
    for call in (lambda: parser.feed(b"x"), parser.end, lambda: parser.reply, lambda: next(parser.stream(WHOLE))):
        with pytest.raises(RuntimeError, match="__init__"):
            call()
    assert skipping(dsse.EventParser).feed(b"data: a\n\n") == [dsse.Event(data="a")]
    with pytest.raises(AttributeError):
        skipping(dsse.openai.Encoder).encode(dsse.Delta("text", "a"))


def test_objects_that_are_made_in_odd_ways():
    assert dsse.openai.Encoder(model="m").encode(dsse.Delta.__new__(dsse.Delta)) == b""
    for call in (dsse.Stream, lambda: dsse.Event.__new__(dsse.Event).json(), lambda: copy.copy(dsse.Parser())):
        with pytest.raises((TypeError, ValueError)):
            call()
    with pytest.raises(RuntimeError, match="already set up"):
        dsse.Parser().__init__()
    chain = None
    for _ in range(200_000):
        chain = dsse.Delta("tip", value=chain)
    del chain


@pytest.mark.spawns
@pytest.mark.skipif(sys.version_info >= (3, 12), reason="newer CPythons themselves crash when some allocations fail")
def test_an_allocation_that_fails_never_gives_a_wrong_answer():
    pytest.importorskip("_testcapi")
    script = Path(__file__).with_name("fail_allocations.py")
    assert int(subprocess.check_output([sys.executable, script])) > 100


def test_a_client_may_return_any_iterable():
    assert dsse.parse(SimpleNamespace(iter_content=lambda: [START, REST])).text == TEXT
    with pytest.raises(TypeError):
        dsse.parse(SimpleNamespace(iter_content=lambda: 5))
    with pytest.raises(TypeError):
        next(dsse.Stream(dsse.Parser(), SimpleNamespace(chunks=5, are_lines=False, must_close=False, http_status=0)))
