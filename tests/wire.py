"""Builds streams for the tests."""

import json
from importlib.resources import files

CONTENT = "response/fragments/-1/content"
DEMO = files("dsse._cli").joinpath("demo.sse").read_bytes()


def frame(payload, event=None):
    data = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    return (f"event: {event}\n" if event else "").encode() + f"data: {data}\n\n".encode()


def patch(path, op, value):
    return frame({key: item for key, item in (("p", path), ("o", op)) if item is not None} | {"v": value})


def ready(message_id=8):
    return frame({"request_message_id": 7, "response_message_id": message_id}, "ready")


def snapshot(*fragments, **fields):
    return frame({"v": {"response": {"message_id": 8, "status": "WIP", "fragments": list(fragments), **fields}}})


def answer(content, **fields):
    return {"id": 3, "type": "RESPONSE", "content": content, **fields}


def think(content, **fields):
    return {"id": 2, "type": "THINK", "content": content, **fields}


def search(*urls, id=1):
    results = [{"url": url, "title": f"title {n}", "cite_index": n} for n, url in enumerate(urls, 1)]
    return {"id": id, "type": "SEARCH", "status": "FINISHED", "content": None, "results": results}


def add(*fragments):
    return patch("response/fragments", "APPEND", list(fragments))


def bare(*texts):
    return b"".join(frame({"v": text}) for text in texts)


def tokens(first, *rest):
    return patch(CONTENT, "APPEND", first) + bare(*rest)


def status(word):
    return patch("response/status", "SET", word)


def hint(reason):
    return frame({"type": "error", "content": "busy", "finish_reason": reason}, "hint")


FINISHED = status("FINISHED")
CLOSE = frame({"click_behavior": "none", "auto_resume": False}, "close")
FILTER = patch(
    "response",
    "BATCH",
    [
        {"p": "status", "v": "CONTENT_FILTER"},
        {"p": "fragments", "v": [{"type": "TEMPLATE_RESPONSE", "content": "No."}]},
    ],
)
RATE_LIMITED = ready() + hint("rate_limit_reached") + CLOSE

# A whole small reply, and the two rounds of the same reply when its connection drops.
START = ready() + snapshot(think("Hm")) + tokens("m", ".") + add(answer("Te")) + tokens("a", " ", "茶")
REST = bare("\u2028", "🍵") + FINISHED + frame({"content": "Tea"}, "title") + CLOSE
WHOLE = START + REST
RESUMED = ready() + snapshot(think("Hmm."), answer("Tea 茶\u2028")) + tokens("🍵") + FINISHED + CLOSE
START_TEXT, TEXT, THINKING = "Tea 茶", "Tea 茶\u2028🍵", "Hmm."


def by_byte(body):
    return [body[i : i + 1] for i in range(len(body))]


def text_of(deltas):
    return "".join(delta.text for delta in deltas)


def spoken(pieces, ending="FINISHED", fragment=answer):
    """The events of a reply whose one fragment comes in these tokens."""
    return [snapshot(fragment("")), tokens(""), *map(bare, pieces), status(ending)]
