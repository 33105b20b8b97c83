"""Makes and damages streams with knowledge of their structure. The property tests and the fuzzer share it."""

import json
from itertools import pairwise

import dsml
import wire

WORDS = [
    *("", " ", "a", "ab", "é", "茶", "🍵", "\n", '"', "\\", "\0", "\u2028", "!", "[", "]", "[cit", "ation:", "1"),
    *("[citation:1]", "[reference:0]", "</think>", "x" * 300, "WIP", "FINISHED", "INCOMPLETE", "CONTENT_FILTER"),
    *("error", "https://a.example/", "RESPONSE", "THINK", "TIP"),
]
PROSE = [
    *(
        "a",
        " ",
        "\n",
        "\n\n",
        "茶",
        "`",
        "``",
        "```",
        "~~~",
        "\n```\n",
        "- ",
        "1. ",
        "> ",
        "!",
        "\\",
        "[",
        "]",
        ")",
        "<",
    ),
    *("[cit", "ation:", "1", "[citation:1]", "[!citation:2]", "[reference:0]", " " * 200),
]
MARKUP = [
    *(dsml.LS, dsml.run("pwd"), dsml.parameter("cmd", "ls"), dsml.parameter("x", "[1]", "false"), dsml.MARK, "DS", "|"),
    *(f"<{dsml.MARK}calls>", f"</{dsml.MARK}calls>", f'<{dsml.MARK}invoke name="run">', f"</{dsml.MARK}invoke>", "</"),
    *('<invoke name="run">', "</invoke>", '<parameter name="cmd">', "</parameter>", "<tool_calls>", "<tool_call>"),
    *("</tool_call>", '{"name":"run","arguments":{"cmd":"ls"}}', "{", "}", ">", '"', "<![CDATA[", "]]>", " name="),
]
TYPES = ["RESPONSE", "RESPONSE", "THINK", "SEARCH", "TOOL_OPEN", "TIP", "TEMPLATE_RESPONSE", "POLL"]
KEYS = [
    *("response", "fragments", "content", "thinking_content", "status", "quasi_status", "type", "id", "results"),
    *("result", "references", "url", "cite_index", "tips", "search_results", "message_id", "elapsed_secs"),
    *(
        "p",
        "o",
        "v",
        "code",
        "data",
        "biz_code",
        "finish_reason",
        "error",
        "event",
        "choices",
        "x",
        "0",
        "1",
        "-1",
        "-2",
        "",
    ),
]
PATHS = [
    *(wire.CONTENT, wire.CONTENT, "response/fragments", "response/fragments/-1", "response", "response/status"),
    *("response/content", "response/thinking_content", "response/fragments/0/content", "content", "references"),
]
EVENTS = ["ready", "title", "hint", "toast", "error", "close", "finish", "update_session", "delta", "message", "mood"]
SCRAPS = [
    *(b"\n", b"\r", b"\r\n", b"\n\n", b"\f", b" ", b'"', b"\\", b"{", b"}", b"[", b":", b"\0", b"\xef\xbb\xbf"),
    *(b"\\u00e9", b"\\u005b", b"\\ud83c", b"\\udf75", b"\\ud83c\\udf75", b"\\u12", b"\xc0\x80", b"\xed\xa0\x80"),
    *(b"\xe4\xb8", b"\xf4\x90\x80\x80", b"\xff", b"data:", b"data: [DONE]\n", b"event: ", b"id: 1\n", b"retry: 5\n"),
    *(b"HTTP/1.1 429 X\n", b"{\n", b"\n}\n", b"[" * 101),
]


def value(rng, depth=0):
    kind = rng.randrange(8 if depth < 3 else 4)
    if kind < 3:
        return rng.choice(WORDS)
    if kind == 3:
        return rng.choice([None, True, 0, 1, 8, 22, 1.5])
    if kind == 4:
        return {rng.choice(KEYS): value(rng, depth + 1) for _ in range(rng.randrange(3))}
    maker = [value, fragment, patch][kind - 5]
    return [maker(rng, depth + 1) for _ in range(rng.randrange(3))]


def fragment(rng, depth=0):
    fields = {"id": rng.randrange(3), "type": rng.choice(TYPES), "content": rng.choice([*WORDS[:18], None])}
    if fields["type"] in ("SEARCH", "TOOL_OPEN"):
        fields["results"] = wire.search(*["https://a.example/", "https://b.example/"][: rng.randrange(3)])["results"]
    elif rng.random() < 0.5:
        fields["references"] = [{"id": rng.randrange(3)}]
    if rng.random() < 0.15:
        fields[rng.choice(KEYS)] = value(rng, depth + 1)
    return fields


def patch(rng, depth=0):
    fields = {"v": value(rng, depth)}
    if rng.random() < 0.7:
        fields["p"] = "/".join([rng.choice(PATHS), *rng.choices(KEYS, k=rng.choice([0, 0, 0, 1, 2]))])
    if rng.random() < 0.6:
        fields["o"] = rng.choice(["APPEND", "APPEND", "APPEND", "SET", "SET", "BATCH", "DROP", None, 5])
    return fields


def text(rng, words=(*PROSE, *MARKUP)):
    return "".join(rng.choices(words, k=rng.randrange(1, 10)))


def pieces(whole, rng):
    edges = [0, *sorted(rng.choices(range(len(whole) + 1), k=rng.randrange(8))), len(whole)]
    return [whole[start:end] for start, end in pairwise(edges)]


def cite(rng):
    """In the spellings that the scanner has shortcuts for."""
    references = {"p": "references", "v": [{"id": rng.randrange(3)}] if rng.random() < 0.8 else value(rng)}
    batch = [{"p": "content", "o": "APPEND", "v": f"[reference:{rng.randrange(2)}]"}, references]
    marker = wire.patch("response/fragments/-1", "BATCH", batch)
    return rng.choice([marker, marker + wire.bare(batch), wire.bare(batch), wire.patch(wire.CONTENT, None, "a")])


def frames(rng):
    kind = rng.randrange(16)
    if kind > 13:
        return wire.tokens(*pieces(text(rng), rng))
    if kind == 13:
        return cite(rng)
    if kind == 12:
        return wire.patch(f"response/fragments/{rng.choice([0, -1, -2])}/status", rng.choice(["SET", None]), value(rng))
    if kind < 3:
        return (wire.tokens if kind else wire.bare)(*rng.choices(WORDS, k=rng.randrange(1, 5)))
    if kind == 3:
        return wire.add(fragment(rng))
    if kind == 4:
        flat = {"content": rng.choice(WORDS), "thinking_content": None} if rng.random() < 0.2 else {}
        return wire.snapshot(*[fragment(rng) for _ in range(rng.randrange(3))], **flat)
    if kind == 5:
        return wire.frame(value(rng), rng.choice([None, *EVENTS]))
    if kind == 6:
        return rng.choice([wire.ready(), wire.FINISHED, wire.FILTER, wire.CLOSE, wire.START, wire.RESUMED, b"\f"])
    if kind == 7:
        return b"data: %s\n\n" % json.dumps({"v": rng.choice(WORDS)}).encode()
    return wire.frame(patch(rng))


def stream(rng):
    start = rng.choice(
        [b"", wire.START, wire.snapshot(wire.search("https://a.example/"), wire.answer("a", references=[]))]
    )
    return start + b"".join(frames(rng) for _ in range(rng.randrange(12))) + rng.choice([b"", wire.FINISHED])


def mutate(body, rng):
    at = rng.randrange(len(body) + 1)
    kind = rng.randrange(4)
    if kind == 0:
        return body[:at] + rng.choice(SCRAPS) + body[at + rng.randrange(3) :]
    if kind == 1:  # inside a token, where the hot path has to notice
        at = body.find(b'"}', at) % (len(body) + 1)
        return body[:at] + rng.choice(SCRAPS) + body[at:]
    events = body.split(b"\n\n")
    index = rng.randrange(len(events))
    new = frames(rng).removesuffix(b"\n\n") if kind == 2 else rng.choice(events)
    events[index : index + rng.randrange(2)] = [new] * rng.randrange(3)
    return b"\n\n".join(events)
