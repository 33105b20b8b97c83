"""Builds saved files for the tests."""

import json

import wire

SECRET = "NOT-TO-BE-PRINTED"


def reply(text, message_id=2, parent_id=None, *, status="FINISHED", start=1):
    """A response whose snapshot holds the first `start` characters."""
    ids = {"request_message_id": parent_id or message_id - 1, "response_message_id": message_id}
    snapshot = wire.snapshot(wire.answer(text[:start]), message_id=message_id)
    ending = wire.status(status) + wire.CLOSE if status else b""
    return wire.frame(ids, "ready") + snapshot + wire.tokens(text[start:]) + ending


def entry(body, endpoint="completion", *, status=200, content=None, extra=None, chat="c", **request):
    secrets = {"headers": [{"name": "authorization", "value": SECRET}], "cookies": [{"name": "id", "value": SECRET}]}
    text = {} if body is None else {"text": body.decode()}
    return {
        "request": {
            "method": "POST",
            "url": f"https://chat.example/api/v0/chat/{endpoint}",
            **secrets,
            "postData": {"mimeType": "application/json", "text": json.dumps({"chat_session_id": chat, **request})},
        },
        "response": {
            "status": status,
            **secrets,
            "content": {"mimeType": "text/event-stream", **text, **(content or {})},
        },
        **(extra or {}),
    }


def har(*entries, indent=2):
    return json.dumps({"log": {"version": "1.2", "entries": list(entries)}}, indent=indent).encode()


def message(message_id, parent_id, text, **fields):
    role, kind = ("USER", "REQUEST") if text.endswith("?") else ("ASSISTANT", "RESPONSE")
    ids = {"message_id": message_id, "parent_id": parent_id}
    return {**ids, "role": role, "status": "FINISHED", "fragments": [{"type": kind, "content": text}], **fields}


def history(*messages, current=None, title="Tea", indent=None):
    inside = {"chat_session": {"id": "c", "title": title, "current_message_id": current}, "chat_messages": messages}
    return json.dumps({"code": 0, "data": {"biz_code": 0, "biz_data": inside}}, indent=indent).encode()


def rows(body, row="\t{}\t{}\t10:00:01.250\n"):
    events = [event.split("\n") for event in body.decode().split("\n\n")[:-1]]
    names = [event[0].removeprefix("event: ") if len(event) > 1 else "message" for event in events]
    return "".join(row.format(n, e[-1].removeprefix("data: ")) for n, e in zip(names, events, strict=True)).encode()


MESSAGES = [
    message(1, None, "Tea?"),
    message(2, 1, "Black."),
    message(3, 1, "Green."),
    message(4, 3, "How hot?"),
    message(5, 4, "80 °C."),
]
HISTORY = history(*MESSAGES, current=5)
HAR = har(
    entry(b'{"code":0}', "create_pow_challenge"),
    entry(reply("Green 茶", status="INCOMPLETE"), chat="a", prompt="Tea?"),
    entry(reply("They hunt."), chat="b", prompt="Owls?"),
    entry(reply("Green 茶.", start=7), "continue", chat="a", message_id=2),
    entry(wire.RATE_LIMITED, chat="c", prompt="More?"),
)
