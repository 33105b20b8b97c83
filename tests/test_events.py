import pickle

import pytest

import dsse
from dsse import Event
from wire import by_byte


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b"data: a\ndata:  b\ndata\n\n", [Event(data="a\n b\n")]),
        (b"event: tea\ndata: a\n\ndata: b\n\n", [Event("tea", "a"), Event(data="b")]),
        (b"event: unused\n\n: note\ndata: a\r\r", [Event(data="a")]),
        (b"data: a\r\nevent: late\r\n\r\n", [Event("late", "a")]),
        (b"id: 7\n\ndata: a\n\nid: x\0\ndata: b\n\n", [Event(data="a", id="7"), Event(data="b", id="7")]),
        (b"retry: 20\n\nretry: 2x\nretry: -1\ndata: a\n\n", [Event(data="a", retry=20)]),
        (b"retry: " + b"9" * 5000 + b"\ndata: a\n\n", [Event(data="a")]),
        (b"\xef\xbb\xbfdata: a\n\n\xef\xbb\xbfdata: b\n\n", [Event(data="a")]),
        (b"data: \xe8\x8c\n\n", [Event(data="\ufffd")]),
        ("data: a\u2028b\x85c\n\n".encode(), [Event(data="a\u2028b\x85c")]),
        (b'data: {"v":"a"}\ndata: {"v":"b"}\n', []),
    ],
)
def test_events_are_read_by_the_standard(body, expected):
    assert list(dsse.events(body)) == list(dsse.events(by_byte(body))) == expected
    assert list(dsse.events(body.splitlines(), lines=True)) == expected


def test_a_reconnection_keeps_only_the_id_of_a_whole_event():
    parser = dsse.EventParser()
    parser.feed(b"retry: 5\nid: 1\ndata: a\n\nid: 2\ndata: cut")
    assert (parser.end(), parser.last_event_id, parser.retry) == ([], "1", 5)
    assert parser.feed("\ufeffdata: b\n\n") == [Event(data="b", id="1", retry=5)]


def test_the_events_before_a_limit_are_delivered():
    body = b"data: a\n\ndata: " + b"x" * 100
    parser = dsse.EventParser(max_event_bytes=50)
    assert parser.feed(body) == [Event(data="a")]
    for call in (lambda: parser.feed(b""), parser.end):
        with pytest.raises(dsse.LimitError, match=r"line 3.*max_event_bytes=50"):
            call()
    events = dsse.events(body, max_event_bytes=50)
    assert next(events).data == "a"
    with pytest.raises(dsse.LimitError):
        next(events)


def test_events_and_deltas_are_values():
    event, delta = Event("e", '{"a":1}', "1", 2), dsse.Delta("tip", value="x")
    assert event.json() == {"a": 1}
    for value in (event, delta):
        copy = pickle.loads(pickle.dumps(value))
        assert (copy, hash(copy)) == (value, hash(value))
        assert eval(repr(value), vars(dsse)) == value
    with pytest.raises(AttributeError):
        delta.text = "other"
