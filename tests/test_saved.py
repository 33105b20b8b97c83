import base64
import io
import json
import logging
import pickle
import typing
import zipfile

import pytest

import dsse
import wire
from saving import HAR, HISTORY, MESSAGES, SECRET, entry, har, history, message, reply, rows

ROWS = rows(reply("a|b\tc}"))
TWO = reply("One.") + reply("Two.")
FILES = {
    HAR: [("Tea?", "finished", "Green 茶."), ("Owls?", "finished", "They hunt."), ("More?", "failed", "")],
    HISTORY: [("Tea?", "finished", "Black."), ("Tea?", "finished", "Green."), ("How hot?", "finished", "80 °C.")],
    TWO: [(None, "finished", "One."), (None, "finished", "Two.")],
    ROWS: [(None, "finished", "a|b\tc}")],
}
each_file = pytest.mark.parametrize("file", FILES, ids=["har", "history", "recording", "rows"])


def turns(source, **options):
    return [(turn.prompt, turn.reply.outcome, turn.reply.text) for turn in dsse.load(source, **options)]


def replies(source, **options):
    return [turn[1:] for turn in turns(source, **options)]


def superseded(source):
    return [turn.reply.text for turn in dsse.load(source) if turn.superseded]


@each_file
def test_how_a_file_was_saved_or_is_passed_changes_nothing(file, tmp_path):
    path = tmp_path / "茶.bin"
    path.write_bytes(b"\xef\xbb\xbf" + file.replace(b"\n", b"\r\n"))
    for source in (file, path, file.decode(), io.BytesIO(file), wire.by_byte(file), file.replace(b"\n", b"\r")):
        assert turns(source) == FILES[file]


def test_turns_can_be_pickled_and_have_type_hints():
    turn = pickle.loads(pickle.dumps(dsse.load(HISTORY)))[0]
    assert (turn.conversation, turn.superseded, turn.reply.title) == ("c", True, "Tea")
    assert typing.get_type_hints(dsse.Turn)["reply"] is dsse.Reply
    assert typing.get_type_hints(dsse.load)["return"] == list[dsse.Turn]


# Recordings.


@pytest.mark.parametrize("body", [wire.DEMO, wire.WHOLE, wire.START, wire.START + wire.FILTER, wire.RATE_LIMITED])
def test_one_reply_is_what_parse_gives(body):
    assert [turn.reply.to_dict() for turn in dsse.load(body)] == [dsse.parse(body, check=False).to_dict()]


CUT = reply("Tea is", status=None)
REFUSED = wire.ready(2) + wire.hint("rate_limit_reached")
DONE = ("finished", "Tea is hot")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (CUT + reply("Tea is hot", start=7), [DONE]),
        (CUT + reply("Tea is hot", start=2), [DONE]),
        (CUT + b'data: {"v":" h' + reply("Tea is hot", start=7), [DONE]),
        (CUT + REFUSED + reply("Tea is hot", start=7), [DONE]),
        (CUT + b'{"code":40003}' + reply("Tea is hot", start=7), [DONE]),
        (CUT + b"data: {\n\n" + wire.bare("t") + reply("Tea is hot", start=10), [DONE]),
        (CUT + wire.ready(2) + wire.tokens("x") + wire.FINISHED, [("broken", "Tea isx")]),
        (CUT + reply("Tea is hot", 4, start=7), [("truncated", "Tea is"), DONE]),
        (CUT + reply("Owls"), [("truncated", "Tea is"), ("finished", "Owls")]),
        (CUT + reply("Toads"), [("truncated", "Tea is"), ("finished", "Toads")]),
        (REFUSED + reply("Tea is hot"), [("failed", ""), DONE]),
        (reply("Tea is hot") * 2, [DONE, DONE]),
        (reply("Tea is hot") + b'{"code":40003}\n', [DONE, ("failed", "")]),
        (b"HTTP/2 429\r\n\r\n<html>\nHTTP/2 200\r\na: b\r\n\r\n" + reply("Tea is hot"), [("failed", ""), DONE]),
        ((wire.snapshot(wire.answer("Tea is hot")) + wire.FINISHED) * 2, [DONE, DONE]),
        (HISTORY + b"\n" + reply("Tea is hot"), [DONE]),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_response_joins_only_the_reply_that_it_goes_on_with(body, expected):
    assert replies(body) == replies(wire.by_byte(body)) == expected


def test_an_answer_about_streams_is_not_cut_up():
    text = reply("x").decode() + 'HTTP/1.1 200\n{"code":1} event: ready'
    assert replies(reply(text)) == [("finished", text)]


def test_a_recording_of_bare_payloads():
    lines = [line.removeprefix(b"data: ") for line in TWO.splitlines(keepends=True) if line.startswith(b"data")]
    assert turns(lines) == FILES[TWO]


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("ID\tType\tData\tTime\n", "\t{}\t{}\t10:00:01.250\t\n"),
        ("", "{}\t{}\n"),
        ("", "7\t{}\t{}\t10:00:01.250\n"),
        ("My chat\n\n|Type | Data | Time |\n|--|--|--|\n", "{}| {}|10:00:01.250\n"),
        ("", "| | {} | {} | 10:00:01.250 |\n"),
    ],
)
def test_rows(head, row):
    assert turns(head.encode() + rows(TWO, row)) == FILES[TWO]


def test_a_damaged_row_breaks_its_reply():
    assert replies(ROWS.replace(b'c}"}', b"c")) == [("broken", "a")]


# HARs.


def events_of(body, *, sanitized=False):
    data = (lambda event: {}) if sanitized else (lambda event: {"data": event.data})
    messages = [{"time": 1, "eventName": event.event, "eventId": "", **data(event)} for event in dsse.events(body)]
    return {"_eventSourceMessages": messages}


def test_a_body_is_text_base64_or_events():
    encoded = {"text": base64.b64encode(wire.WHOLE).decode(), "encoding": "base64"}
    for each in (entry(wire.WHOLE), entry(None, content=encoded), entry(None, extra=events_of(wire.WHOLE))):
        assert dsse.load(har(each))[0].reply.to_dict() == dsse.parse(wire.WHOLE).to_dict()


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({}, "did not keep"),
        ({"status": 0}, "did not keep"),
        ({"extra": events_of(wire.WHOLE, sanitized=True)}, "sanitized"),
        ({"content": {"text": "a", "encoding": "base64"}}, "base64"),
        ({"endpoint": "history_messages"}, "did not keep"),
        ({"status": 429}, "http_429"),
    ],
)
def test_an_entry_with_no_body_says_so_and_the_rest_is_read(bad, words):
    first, second = dsse.load(har(entry(None, **bad), entry(reply("Tea"))))
    assert words in str(first.reply.error)
    assert (first.reply.outcome, second.reply.text) == ("failed" if words == "http_429" else "broken", "Tea")
    assert len(dsse.load(har(entry(None, **bad)))) == 1


def test_a_missing_round_keeps_the_text_and_a_later_one_mends_it():
    entries = [entry(CUT), entry(None, "resume_stream", message_id=2)]
    assert replies(har(*entries)) == [("broken", "Tea is")]
    assert replies(har(*entries, entry(reply("Tea is hot", start=7), "resume_stream", message_id=2))) == [DONE]


def test_other_traffic_is_left_out():
    login = {"request": {"url": "https://example.com/continue"}, "response": {"content": {"text": "\ud83d"}}}
    preflight = entry(None)
    preflight["request"]["method"] = "OPTIONS"
    assert replies(har(login, preflight, 7, {}, entry(None, status=307), entry(reply("Tea is hot")))) == [DONE]


def test_of_two_copies_the_final_one_counts():
    stored = entry(history(message(1, None, "Tea?"), message(2, 1, "Tea is hot"), current=2), "history_messages")
    early = entry(history(message(1, None, "Tea?"), message(2, 1, "Te", status="WIP")), "history_messages")
    for entries in ([entry(CUT, prompt="Tea?"), stored], [entry(reply("Tea is hot"), prompt="Tea?"), early]):
        assert turns(har(*entries)) == [("Tea?", *DONE)]
    assert turns(har(early, entry(reply("Tea is hot", start=4), "resume_stream", message_id=2))) == [("Tea?", *DONE)]


def test_a_refused_prompt_is_kept_when_another_takes_its_id():
    file = har(entry(REFUSED, prompt="Owls?"), entry(reply("Tea is hot"), prompt="Tea?"))
    assert turns(file) == [("Owls?", "failed", ""), ("Tea?", *DONE)]


ASKED = [
    entry(reply("Black."), prompt="Tea?", parent_message_id=None),
    entry(reply("Hot.", 4), prompt="How?", parent_message_id=2),
]


def test_regenerating_supersedes_and_keeps_the_prompt():
    file = har(*ASKED, entry(reply("Cold.", 5, 3), "regenerate", child_message_id=4))
    assert (turns(file)[-1], superseded(file)) == (("How?", "finished", "Cold."), ["Hot."])
    refused = har(*ASKED, entry(wire.RATE_LIMITED, "regenerate", child_message_id=4))
    assert (turns(refused)[-1], superseded(refused)) == (("How?", "failed", ""), [])


def test_editing_supersedes_all_that_followed():
    file = har(*ASKED, entry(reply("Strong.", 6), "edit_message", message_id=1, prompt="Coffee?"))
    assert (turns(file)[-1], superseded(file)) == (("Coffee?", "finished", "Strong."), ["Black.", "Hot."])


def test_a_gap_in_a_chat_supersedes_nothing():
    assert superseded(har(*ASKED, entry(reply("Yes.", 10), prompt="So?", parent_message_id=8))) == []


# Histories.


def test_what_is_off_the_way_to_the_current_message_is_superseded():
    assert superseded(HISTORY) == ["Black."]
    assert superseded(history(*MESSAGES, current=2)) == ["Green.", "80 °C."]
    assert superseded(history(*MESSAGES)) == []
    assert superseded(history(message(1, 2, "Round."), message(2, 1, "And round."), current=2)) == []


def test_a_history_as_other_tools_leave_it():
    body = json.loads(HISTORY)
    floats = json.loads(HISTORY, parse_int=float)
    backwards = history(*reversed(MESSAGES), current=5)
    for each in (body["data"], body["data"]["biz_data"], floats):
        assert turns(json.dumps(each, indent=1, sort_keys=True)) == FILES[HISTORY]
    assert dsse.load(json.dumps(floats))[0].reply.message_id == 2
    assert turns(backwards) == FILES[HISTORY][::-1]


def test_a_flat_history_and_a_bad_message():
    flat = [message(1, None, "?", fragments=None, content="Tea?"), message(2, 1, "", fragments=None, content="Yes")]
    assert turns(history(*flat, 7)) == [("Tea?", "finished", "Yes"), (None, "broken", "")]


def test_tools_and_limits_hold_for_each_reply():
    call = reply('<tool_call>{"name":"brew","arguments":{}}</tool_call>')
    assert (
        dsse.load(har(entry(call)), tools=[{"name": "brew", "input_schema": {}}])[0].reply.tool_calls[0].name == "brew"
    )
    outcomes = [turn[0] for turn in replies(reply("a" * 999) + TWO, max_stream_bytes=999)]
    assert outcomes == ["broken", "finished", "finished"]


# What is refused.


def zipped():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", "[]")
    return buffer.getvalue()


EXPORT = [{"id": "c", "title": "Tea", "mapping": {"root": {"children": []}}}]
LOG = b"".join(b"2026-01-02 10:00:01 INFO " + line for line in wire.WHOLE.splitlines(keepends=True))


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (json.dumps(EXPORT), "account export"),
        (json.dumps(EXPORT, indent=2), "account export"),
        (zipped(), "account export"),
        (b"2143:9:websocket;0:~8:response;" + wire.WHOLE, "mitmproxy"),
        (LOG, "prefix"),
        (b"", "empty"),
        (b"<html>", "HTML"),
        (har(), "no request"),
        (HAR[:-99], "cut short"),
        (b"```json\n" + HAR, "not valid JSON"),
        (HAR.replace(b"Tea?", b"Th\xe9?"), "not UTF-8"),
        (HAR.decode().encode("utf-16"), "UTF-16"),
        (history(), "no reply"),
        (b'{"log":{"entries":' + b"[" * 100_000, "nested"),
        (b'{"log":{"entries":[' + b"[]," * 500_000, "lists and objects"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_file_with_no_reply_is_refused_by_name(file, words):
    with pytest.raises(dsse.BrokenStreamError, match=words) as caught:
        dsse.load(file)
    assert caught.value.reply.outcome == "broken"
    assert SECRET not in repr(caught.value.reply.to_dict())


def test_brackets_in_a_body_do_not_count():
    other = {"response": {"content": {"text": '[{\\"' * 400_000}}}
    assert replies(har(other, entry(reply("Tea is hot")))) == [DONE]


def test_a_file_that_is_too_large_is_refused_unread(tmp_path):
    with open(tmp_path / "large.har", "wb") as file:
        file.write(HAR)
        file.truncate(512 * 1024 * 1024 + 1)
    with pytest.raises(dsse.LimitError, match="536,870,912 bytes"):
        dsse.load(tmp_path / "large.har")


@pytest.mark.parametrize(
    ("fields", "count", "words"),
    [({}, 20_001, "responses"), ({"files": [0] * 200_000}, 9, "items")],
    ids=["many", "dense"],
)
def test_replies_share_a_budget_and_those_before_it_are_kept(fields, count, words):
    *read, last = dsse.load(wire.snapshot(wire.answer("a"), status="FINISHED", **fields) * count)
    assert {turn.reply.outcome for turn in read} == {"finished"}
    assert isinstance(last.reply.error, dsse.LimitError)
    assert words in str(last.reply.error)


def test_long_addresses_that_markers_repeat_count_too():
    search = wire.search("https://a.example/" + "x" * 30_000)
    turns = dsse.load(wire.snapshot(search, wire.answer("[citation:1]" * 500), status="FINISHED") * 9)
    assert [turn.reply.outcome for turn in turns] == ["finished", "finished", "broken"]


# Saved files that are given to the parser.


@pytest.mark.parametrize("limits", [{}, {"max_event_bytes": 300}, {"max_stream_bytes": 300}])
@pytest.mark.parametrize(
    ("file", "name"),
    [
        (HAR, "HAR"),
        (har(entry(wire.WHOLE), indent=None), "HAR"),
        (har(entry(wire.WHOLE), *[{}] * 200_000, indent=None), "HAR"),
        (HISTORY, "history_messages"),
        (history(*MESSAGES, indent=1), "history_messages"),
        (ROWS, "EventStream"),
    ],
    ids=["har", "compact", "large", "history", "pretty", "rows"],
)
def test_parse_names_a_saved_file_and_points_to_load(file, name, limits):
    with pytest.raises(dsse.BrokenStreamError, match=f"{name}.*dsse.load"):
        dsse.parse(file, **limits)


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_the_parser_never_repeats_a_header(indent, caplog):
    caplog.set_level(logging.DEBUG)
    one = entry(wire.WHOLE)
    file = har(one, one, indent=indent)
    parts = [json.dumps(part, indent=indent).encode() for part in (one, [one], {"a": 1, "b": json.loads(file)})]
    for body in (
        file,
        file[:-40],
        file[30:],
        wire.WHOLE + file,
        b"data: " + file,
        file.decode().encode("utf-16"),
        *parts,
    ):
        stream = dsse.stream(body + b"\n\n", check=False)
        shown = repr([list(stream), stream.reply.to_dict()]).replace("\\x00", "")
        assert "HAR" in shown
        assert SECRET not in shown + caplog.text
