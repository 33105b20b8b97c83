"""Pickles. Each file in data/ was written by the release that brought its format, and must open in every later one."""

import pickle
import sys
import threading
from pathlib import Path

import pytest

import dsml
import dsse
import wire

DATA = Path(__file__).parent / "data"
TOAST = wire.frame({"type": "error", "content": "odd"}, "toast")
BODIES = {
    "refused": wire.RATE_LIMITED,
    "truncated": wire.START,
    "damaged": wire.START + b"data: {\n\n",
    "over a limit": b"data: {" + b"[" * 200,
    "too many fragments": wire.START + wire.add(*[0] * 20_001),
    "toast": wire.START + TOAST,
    "bad call": b"".join(wire.spoken(["a\n", dsml.block()])),
    "HTTP status": b'HTTP/2 429\n\n{"code":1}',
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_errors_pickle_with_their_reply(body):
    error = dsse.parse(body, check=False, tools=dsml.TOOLS).error
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.reply.to_dict()) == (type(error), str(error), error.reply.to_dict())
    assert vars(copy) | {"reply": None} == vars(error) | {"reply": None}
    assert copy.reply.render() == error.reply.render()


def test_replies_of_format_1_still_open():
    finished, lagging, failed = pickle.loads((DATA / "replies-1.pickle").read_bytes())
    assert (finished.outcome, finished.title, finished.thinking_seconds) == ("finished", "Brewing green tea", 1.2)
    assert finished.render(markers="link").endswith("[2](https://kettle.example/times), then pour it all out. 🍵")
    assert (lagging.text, lagging.can_continue, lagging.unknown) == ("abc", True, [dsse.Unknown("event", "mood", {})])
    assert (failed.error.reason, failed.error.kind) == ("rate_limit_reached", "rate_limit")
    assert [reply.next_request for reply in (finished, lagging, failed)] == [None, "resume_stream", None]


def test_errors_of_format_1_still_open_with_all_that_their_replies_held():
    """Beside each error stands what its reply's `to_dict` gave when it was stored."""
    for error, fields in pickle.loads((DATA / "errors-1.pickle").read_bytes()):
        now = pickle.loads(pickle.dumps(error.reply)).to_dict()
        stored = fields.pop("error")
        assert (str(error), now["error"]["type"], now["error"]["reason"]) == (
            stored["message"],
            stored["type"],
            stored["reason"],
        )
        assert now.items() >= fields.items()
        assert getattr(error, "kind", None) == now["error"]["kind"]


def test_replies_of_format_2_still_open():
    called, refused, bad_call = pickle.loads((DATA / "replies-2.pickle").read_bytes())
    assert (called.render(), dsml.plain(called.tool_calls), called.tips) == ("a", [("run", {"cmd": "ls"})], ["odd"])
    assert (refused.outcome, refused.next_request, refused.can_continue) == ("failed", "resume_stream", False)
    assert (bad_call.error.kind, bad_call.error.payload, bad_call.render()) == ("tool_call", dsml.block(), "a")


def test_a_reply_of_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="newer dsse"):
        dsse.parse(wire.WHOLE).__setstate__({"version": 99})


def test_a_live_reply_can_be_pickled_from_another_thread():
    parser, done = dsse.Parser(), threading.Event()

    def feed():
        try:
            parser.feed(wire.START)
            for n in range(1000):
                parser.feed(wire.patch(f"x{n}", "SET", n) + TOAST + wire.add(wire.answer("a")) + wire.tokens("b"))
        finally:
            done.set()

    interval, thread, texts = sys.getswitchinterval(), threading.Thread(target=feed), []
    sys.setswitchinterval(1e-6)
    try:
        thread.start()
        while not done.is_set() or not texts:
            texts.append(pickle.loads(pickle.dumps(parser.reply)).text)
    finally:
        thread.join()
        sys.setswitchinterval(interval)
    assert all(map(parser.reply.text.startswith, texts))
