"""Seeded replies with the frames, spellings, sizes and token lengths of real ones. The words are random."""

import json
import random
import re
import string
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import count

CONTENT = "response/fragments/-1/content"
POOL_EVENTS = 100_000  # on fewer, the processor learns the order of the tokens and stops mispredicting
MARK = "｜DSML｜ "  # with single bars, which deepseek-recipe can read too
WRITE = {"type": "object", "properties": {"text": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "write", "parameters": WRITE}}]


def pieces(body, size):
    return [body[at : at + size] for at in range(0, len(body), size)]


@dataclass
class Sample:
    """A stream, and what it holds."""

    body: bytes
    response: dict  # the message as it stands at the end
    thinking: str
    text: str
    linked: str  # the text with its markers as links
    streamed: str  # the linked text that goes out live, withdrawn or not
    urls: set
    markers: int
    tokens: list
    written: str | None  # the argument of its tool call

    @cached_property
    def live(self):
        """One event in each chunk."""
        return [event + b"\n\n" for event in self.body.split(b"\n\n")[:-1]]

    @property
    def texts(self):
        return self.thinking, self.text


def english(rng):
    if rng.random() < 0.15:
        return rng.choice([",", ".", ".\n\n", ":", " **", "**", "1"])
    word = "".join(rng.choices(string.ascii_lowercase, k=rng.choice([1, 2, 3, 3, 4, 5, 8])))
    return " " * (rng.random() < 0.85) + word


def chinese(rng):
    if rng.random() < 0.2:
        return rng.choice(["，", "。", "。\n\n", "、", "**", " ", "2", "SSE"])
    return "".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(rng.choice([1, 1, 2, 2, 2, 3])))


def code(rng):
    if rng.random() < 0.4:
        return rng.choice(['("', '")\n', "\\n", "\n", "       ", "   ", '":', " {\n", "[", "]", " <", " =", "._"])
    return english(rng)


@cache
def vocabulary(language):
    rng = random.Random(0)
    return [language(rng) for _ in range(20_000)]


class Patches:
    """Leaves out the path and the op where they are inherited, as the server does."""

    def __init__(self):
        self.last = {"p": "", "o": "SET"}

    def spell(self, path, op, value):
        if op == "BATCH":
            inner = Patches()
            value = [inner.spell(*child) for child in value]
        before, self.last = self.last, {"p": path, "o": op}
        return {key: now for key, now in self.last.items() if now != before[key]} | {"v": value}


class Server:
    """Writes one reply, and keeps what a parser should find in it."""

    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

    def __init__(self, seed, language):
        self.rng, self.vocabulary, self.ids = random.Random(seed), vocabulary(language), count(2)
        self.frames, self.fragments, self.tokens, self.pages, self.links = [], [], [], [], {}
        flags = "thinking_enabled ban_edit ban_regenerate search_enabled has_pending_fragment auto_continue"
        self.response = {
            **{"message_id": 2, "parent_id": 1, "model": "", "role": "ASSISTANT", "status": "WIP", "files": []},
            **{"incomplete_message": None, "accumulated_token_usage": 0, "feedback": None, "inserted_at": self.now()},
            **dict.fromkeys(flags.split(), False),
            **{"conversation_mode": "DEFAULT", "fragments": self.fragments},
        }
        self.replacements = []  # (marker, link), in the order of the text

    def now(self):
        return round(1_798_000_000 + self.rng.random() * 1e6, 6)

    def words(self, about):
        return self.rng.choices(self.vocabulary, k=max(1, round(about * self.rng.uniform(0.7, 1.3))))

    def phrase(self, about):
        return "".join(self.words(about))

    def send(self, payload, event=None):
        self.frames.append((f"event: {event}\n" if event else "") + f"data: {self.encode(payload)}\n\n")

    def patch(self, path, op, value):
        self.send(self.patches.spell(path, op, value))

    def start(self):
        self.patches = Patches()
        self.send({"request_message_id": 1, "response_message_id": 2, "model_type": "default"}, "ready")
        self.send({"updated_at": self.now()}, "update_session")
        self.patch("", "SET", {"response": self.response})

    def new(self, kind, **fields):
        self.fragments.append({"id": next(self.ids), "type": kind, **fields, "stage_id": 1})
        return self.fragments[-1]

    def new_text(self, kind):
        self.tokens.append(self.phrase(1))
        timed = {"elapsed_secs": None} if kind == "THINK" else {}
        return self.new(kind, content=self.tokens[-1], **timed, references=[])

    def add_after_waiting(self, fragments):
        self.patch("response/has_pending_fragment", "SET", True)
        self.frames.append(": \n\n" * (self.rng.random() < 0.3))
        self.patch("response", "BATCH", [("fragments", "APPEND", fragments), ("has_pending_fragment", "SET", False)])

    def say(self, tokens):
        for token in tokens:
            self.patch(CONTENT, "APPEND", token)
        self.tokens += tokens
        self.fragments[-1]["content"] += "".join(tokens)

    def think(self, about):
        self.say(self.words(about))
        self.patch("response/fragments/-1/elapsed_secs", "SET", round(self.rng.uniform(0.5, 9), 9))

    def open_answer(self):
        self.patch("response/fragments", "APPEND", [self.new_text("RESPONSE")])

    def find_page(self, cite_index=None):
        """Searches overlap, so some pages are found twice."""
        if cite_index is None and self.pages and self.rng.random() < 0.4:
            return self.rng.choice(self.pages)
        host = f"site{self.rng.randrange(10**6)}.example"
        page = {
            "url": f"https://www.{host}/news/2027/{self.rng.randrange(10**12)}.html",
            **{"title": self.phrase(10), "snippet": self.phrase(38), "cite_index": cite_index},
            **{"published_at": self.now() // 1, "site_icon": f"https://icons.example/site-icons/{host}"},
            **{"site_name": self.phrase(2), "query_indexes": [0]},
        }
        self.pages.append(page)
        return page

    def new_search(self, kind):
        return self.new(kind, status="WIP", content=None, queries=[{"query": self.phrase(8)}], results=[])

    def search(self, searches, results):
        tools = [self.new_search("TOOL_SEARCH") for _ in range(searches)]
        self.add_after_waiting(tools)
        for index in self.rng.sample(range(-searches, 0), searches):
            tools[index]["results"] = [self.find_page() for _ in range(results)]
            self.patch(f"response/fragments/{index}/results", "SET", tools[index]["results"])
            self.patch(f"response/fragments/{index}/status", "SET", "FINISHED")
        self.add_after_waiting([self.new_text("THINK")])
        return tools

    def open_pages(self, pages, searches):
        origin = {"id": searches[0]["id"], "type": "TOOL_SEARCH"}
        tools = [
            self.new("TOOL_OPEN", status="WIP", result=self.rng.choice(self.pages), reference=origin)
            for _ in range(pages)
        ]
        self.add_after_waiting(tools)
        for index in self.rng.sample(range(-pages, 0), pages):
            self.patch(f"response/fragments/{index}/status", "SET", "FINISHED")
        self.add_after_waiting([self.new_text("THINK")])
        return tools

    def note_marker(self, marker, pages):
        """A marker becomes a link only if it names one page."""
        url, *others = {page["url"] for page in pages}
        link = "" if others else f"[{self.links.setdefault(url, len(self.links) + 1)}]({url})"
        self.replacements.append((marker, link))

    def refer(self, tool):
        answer, entry = self.fragments[-1], {"id": tool["id"], "type": tool["type"]}
        marker, op = f"[reference:{len(answer['references'])}]", "APPEND" if answer["references"] else "SET"
        self.patch("response/fragments/-1", "BATCH", [("content", "APPEND", marker), ("references", op, [entry])])
        answer["content"] += marker
        answer["references"].append(entry)
        self.note_marker(marker, tool.get("results") or [tool["result"]])

    def answer_with_references(self, sentences, length, tools):
        self.open_answer()
        for _ in range(sentences):
            self.say(self.words(length))
            for tool in self.rng.sample(tools, self.rng.choice([1, 1, 2])):
                self.refer(tool)

    def end_round(self, status):
        usage = ("accumulated_token_usage", "SET", len(self.tokens))
        self.patch("response", "BATCH", [usage, ("quasi_status", "SET", status)])
        self.patch("response/status", "SET", status)
        self.send({"updated_at": self.now()}, "update_session")
        if status == "FINISHED":
            self.send({"content": self.phrase(4)}, "title")
        self.close()

    def close(self):
        self.send({"click_behavior": "none", "auto_resume": False}, "close")

    def finish(self, written=None):
        self.end_round("FINISHED")
        thinking, text = self.joined("THINK"), self.joined("RESPONSE")
        linked, urls = self.linked(), {page["url"] for page in self.pages}
        response = self.response | {"status": "FINISHED"}
        markers = len(self.replacements)
        return Sample(self.body(), response, thinking, text, linked, linked, urls, markers, self.tokens, written)

    def withdraw(self):
        refusal = self.phrase(12)
        template = [{"id": next(self.ids), "type": "TEMPLATE_RESPONSE", "content": refusal}]
        self.patch("response", "BATCH", [("quasi_status", "SET", "FINISHED")])
        self.patch("response", "BATCH", [("status", "SET", "CONTENT_FILTER"), ("fragments", "SET", template)])
        self.send({"updated_at": self.now()}, "update_session")
        self.close()
        response = self.response | {"status": "CONTENT_FILTER", "fragments": template}
        return Sample(self.body(), response, "", refusal, refusal, self.linked(), set(), 0, self.tokens, None)

    def body(self):
        return "".join(self.frames).encode()

    def joined(self, kind):
        return "".join(fragment["content"] for fragment in self.fragments if fragment["type"] == kind)

    def linked(self):
        links = dict(self.replacements)
        return re.sub(r"\[(citation|reference):\d+\]", lambda marker: links[marker[0]], self.joined("RESPONSE"))


def thinking_server(seed, language):
    server = Server(seed, language)
    server.new_text("THINK")
    server.start()
    return server


def plain_reply(thinking, answer, seed, *, is_paused=False):
    server = thinking_server(seed, chinese if seed % 2 else english)
    if is_paused:
        server.say(server.words(thinking * 0.9))
        server.end_round("INCOMPLETE")
        server.start()
    server.think(thinking * 0.1 if is_paused else thinking)
    server.open_answer()
    server.say(server.words(answer))
    return server.finish()


def reply_with_references(seed):
    server = thinking_server(seed, chinese)
    server.think(45)
    searches = server.search(6, results=9)
    server.think(15)
    opened = server.open_pages(11, searches)
    server.think(30)
    server.answer_with_references(9, 21, searches + opened)
    return server.finish()


def reply_with_numbered_citations(seed):
    server = Server(seed, chinese)
    search = server.new_search("SEARCH")
    server.start()
    search["results"] = [server.find_page(number) for number in range(1, 7)]
    server.patch("response/fragments/-1/results", "SET", search["results"])
    server.patch("response/fragments/-1", "BATCH", [("status", "SET", "FINISHED"), ("content", "SET", "6 pages")])
    server.patch("response/conversation_mode", "SET", "SEARCH")
    server.add_after_waiting([server.new_text("RESPONSE")])
    for _ in range(6):
        server.say(server.words(32))
        for page in server.rng.sample(search["results"], 2):
            server.say([marker := f"[citation:{page['cite_index']}]"])
            server.note_marker(marker, [page])
    return server.finish()


def filtered_reply(seed):
    server = thinking_server(seed, chinese)
    server.think(70)
    tools = server.search(8, results=3)
    server.think(15)
    tools += server.open_pages(15, tools)
    server.think(40)
    tools += server.search(7, results=4)
    server.think(50)
    server.answer_with_references(24, 49, tools)
    return server.withdraw()


def answering_server(seed):
    server = Server(seed, english)
    server.new_text("RESPONSE")
    server.start()
    return server


def prose(tokens, seed):
    server = answering_server(seed)
    server.say(server.words(tokens))
    return server.finish()


def tool_call(size, seed):
    """A sentence, then a call that writes `size` characters of code."""
    server, tokens, left = answering_server(seed), [], size
    while left > 0:
        tokens.append(server.rng.choice(vocabulary(code))[:left])
        left -= len(tokens[-1])
    opening = f'\n\n<{MARK}calls>\n<{MARK}invoke name="write">\n<{MARK}parameter name="text" string="true">'
    closing = f"</{MARK}parameter>\n</{MARK}invoke>\n</{MARK}calls>"
    server.say([*server.words(10), " now.", *pieces(opening, 4), *tokens, *pieces(closing, 4)])
    return server.finish(written="".join(tokens))


REPLIES = {
    "short": partial(plain_reply, 30, 140),
    "typical": partial(plain_reply, 400, 750),
    "long": partial(plain_reply, 31_000, 2300, is_paused=True),
    "search, references": reply_with_references,
    "search, numbered": reply_with_numbered_citations,
    "filtered": filtered_reply,
}
AGENT_TURNS = {
    "prose": partial(prose, 2000),
    "600 B call": partial(tool_call, 600),
    "60 KB call": partial(tool_call, 60_000),
    "600 KB call": partial(tool_call, 600_000),
}


@cache
def pool(kind):
    """Different replies of one kind, with `POOL_EVENTS` events or more among them."""
    samples, events = [], 0
    while events < POOL_EVENTS or len(samples) < 2:
        samples.append((REPLIES | AGENT_TURNS)[kind](len(samples)))
        events += len(samples[-1].live)
    return samples
