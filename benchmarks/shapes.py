"""Seeded streams with the frames, token lengths and proportions of real captures."""

import json
import random
import re
import string
from dataclasses import dataclass
from functools import cached_property

CONTENT = "response/fragments/-1/content"

ARRIVALS = {
    "whole": lambda body: [body],
    "16 KiB": lambda body: pieces(body, 16384),
    "1,400 B": lambda body: pieces(body, 1400),
    "live": lambda body: re.findall(rb"(?s).+?(?:\n\n|\Z)", body),
}


def pieces(body, size):
    return [body[at : at + size] for at in range(0, len(body), size)]


@dataclass
class Sample:
    body: bytes
    thinking: str
    text: str

    @cached_property
    def events(self):
        return len(re.findall(rb"(?m)^data:", self.body))


def english(rng):
    if rng.random() < 0.15:
        return rng.choice([",", ".", ".\n\n", ":", " **", "**", "1"])
    return " " * (rng.random() < 0.85) + "".join(
        rng.choices(string.ascii_lowercase, k=rng.choice([1, 2, 3, 3, 4, 5, 8]))
    )


def chinese(rng):
    if rng.random() < 0.2:
        return rng.choice(["，", "。", "。\n\n", "、", "**", " ", "2", "SSE"])
    return "".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(rng.choice([1, 1, 2, 2, 2, 3])))


def code(rng):
    return rng.choice(['("', '")\n', "\\n", "\n", "\t", "    ", '":', " {\n", "\\\\", "[", english(rng), english(rng)])


def emoji(rng):
    return chr(rng.randrange(0x1F600, 0x1F650)) if rng.random() < 0.3 else english(rng)


class Builder:
    def __init__(self, token, spaced=False):
        self.rng = random.Random(1)
        self.token = lambda: token(self.rng)
        self.separators = (", ", ": ") if spaced else (",", ":")
        self.frames, self.fragments = [], []

    def send(self, payload, event=None):
        data = json.dumps(payload, ensure_ascii=False, separators=self.separators)
        self.frames.append((f"event: {event}\n" if event else "") + f"data: {data}\n\n")

    def patch(self, path, op, value):
        self.send({"p": path, "o": op, "v": value})

    def start(self, **fields):
        self.send({"request_message_id": 1, "response_message_id": 2, "model_type": "default"}, "ready")
        self.send({"updated_at": 1798000000.25}, "update_session")
        flags = "thinking_enabled ban_edit ban_regenerate search_enabled has_pending_fragment auto_continue"
        response = {"message_id": 2, "parent_id": 1, "model": "", "role": "ASSISTANT", "status": "WIP", "files": []}
        response |= dict.fromkeys(flags.split(), False) | {"accumulated_token_usage": 0, "inserted_at": 1798000000.5}
        self.send({"v": {"response": response | (fields or {"fragments": self.fragments})}})

    def new(self, kind, **fields):
        self.fragments.append({"id": len(self.fragments) + 2, "type": kind, "stage_id": 1, **fields})
        return self.fragments[-1]

    def add_text(self, kind):
        self.patch("response/fragments", "APPEND", [self.new(kind, content=self.token(), references=[])])

    def say(self, count, path=CONTENT):
        first, *rest = tokens = [self.token() for _ in range(count)]
        self.patch(path, "APPEND", first)
        for token in rest:
            self.send({"v": token})
        self.fragments[-1]["content"] += "".join(tokens)

    def page(self):
        host = f"site{self.rng.randrange(10**6)}.example"
        title, snippet = ("".join(self.token() for _ in range(count)) for count in (12, 55))
        found = {"url": f"https://{host}/news/2027/story.html", "title": title, "snippet": snippet, "cite_index": None}
        icon = f"https://icons.example/site-icons/{host}"
        return found | {"published_at": 1798000000.0, "site_icon": icon, "site_name": host, "query_indexes": [0]}

    def use_tools(self, kind, count):
        def fields():
            is_search = kind == "TOOL_SEARCH"
            return {"content": None, "queries": [{"query": self.token()}]} if is_search else {"result": self.page()}

        tools = [self.new(kind, status="WIP", **fields()) for _ in range(count)]
        self.patch("response/has_pending_fragment", "SET", True)
        added = [{"p": "fragments", "o": "APPEND", "v": tools}, {"p": "has_pending_fragment", "o": "SET", "v": False}]
        self.patch("response", "BATCH", added)
        for index in range(-count, 0):
            if kind == "TOOL_SEARCH":
                self.patch(f"response/fragments/{index}/results", "SET", [self.page() for _ in range(8)])
            self.patch(f"response/fragments/{index}/status", "SET", "FINISHED")
        return tools

    def cite(self, number, tool):
        marker = f"[reference:{number}]"
        self.fragments[-1]["content"] += marker
        batch = [{"p": "content", "o": "APPEND", "v": marker}, {"p": "references", "v": [{"id": tool["id"]}]}]
        self.patch("response/fragments/-1", "BATCH", batch)

    def finish(self):
        self.patch(
            "response", "BATCH", [{"p": "accumulated_token_usage", "v": 9}, {"p": "quasi_status", "v": "FINISHED"}]
        )
        self.patch("response/status", "SET", "FINISHED")
        self.send({"updated_at": 1798000009.25}, "update_session")
        self.send({"content": "A title"}, "title")
        self.send({"click_behavior": "none", "auto_resume": False}, "close")
        texts = ("".join(f["content"] for f in self.fragments if f["type"] == kind) for kind in ("THINK", "RESPONSE"))
        return Sample("".join(self.frames).encode(), *texts)


def plain_reply(token, count, spaced=False, continued=False):
    builder = Builder(token, spaced)
    builder.new("THINK", content=builder.token())
    builder.start()
    builder.say(count * 2 // 3)
    if continued:
        builder.patch("response/status", "SET", "INCOMPLETE")
        builder.start()
    builder.patch("response/fragments/-1/elapsed_secs", "SET", 1.5)
    builder.add_text("RESPONSE")
    builder.say(count // 3)
    return builder.finish()


def flat_reply(count):
    builder = Builder(english)
    builder.start(content="", thinking_content=None, search_results=None)
    for kind, path in (("THINK", "response/thinking_content"), ("RESPONSE", "response/content")):
        builder.new(kind, content="")
        builder.say(count // 2, path)
    return builder.finish()


def search_reply():
    builder = Builder(chinese)
    builder.new("THINK", content=builder.token())
    builder.start()
    for kind, count in (("TOOL_SEARCH", 6), ("TOOL_OPEN", 11)):
        builder.say(40)
        tools = builder.use_tools(kind, count)
        builder.add_text("THINK")
    builder.add_text("RESPONSE")
    for number in range(13):
        builder.say(15)
        builder.cite(number, builder.rng.choice(tools))
    return builder.finish()


SHAPES = {
    "English": lambda: plain_reply(english, 6000),
    "Chinese": lambda: plain_reply(chinese, 6000),
    "code": lambda: plain_reply(code, 6000),
    "emoji": lambda: plain_reply(emoji, 6000),
    "flat": lambda: flat_reply(6000),
    "spaced": lambda: plain_reply(english, 6000, spaced=True),
    "very long": lambda: plain_reply(chinese, 50_000, continued=True),
    "tiny": lambda: plain_reply(chinese, 170),
    "search": search_reply,
}
