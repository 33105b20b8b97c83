"""The fastest Python that we could write by hand. It gets the text of a healthy stream right and checks nothing."""

import msgspec
from orjson import loads


class Texts:
    def __init__(self):
        self.lists = []  # a (type, tokens) pair for each fragment
        self.path, self.op = "", "SET"

    def take(self, frame):
        """Returns the list that bare tokens go to next, or None."""
        value = frame.get("v")
        if type(value) is dict:
            self.path, self.op = "", "SET"
            self.patch("response/fragments", "SET", value["response"]["fragments"])
            return None
        self.path, self.op = frame.get("p", self.path), frame.get("o", self.op)
        return None if value is None else self.patch(self.path, self.op, value)

    def patch(self, path, op, value):
        tokens = None
        if op == "BATCH":
            inner = {"p": "", "o": "SET"}
            for item in value:
                inner.update(item)
                self.patch(f"{path}/{inner['p']}", inner["o"], inner["v"])
        elif path == "response/fragments":
            self.lists[len(self.lists) if op == "APPEND" else 0 :] = [(f["type"], [f.get("content")]) for f in value]
        elif path == "response/fragments/-1/content":
            tokens = self.lists[-1][1]
            tokens.append(value)
        return tokens if op == "APPEND" else None

    def joined(self):
        thinking = ["".join(tokens) for kind, tokens in self.lists if kind == "THINK"]
        answer = ["".join(tokens) for kind, tokens in self.lists if kind.endswith("RESPONSE")]
        return "".join(thinking), "".join(answer)


def from_payloads(payloads):
    texts, tokens = Texts(), None
    for payload in payloads:
        frame = loads(payload)
        if tokens is not None and len(frame) == 1 and "v" in frame:
            tokens.append(frame["v"])
        else:
            tokens = texts.take(frame)
    return texts.joined()


class Token(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    v: str


TOKEN_DECODER = msgspec.json.Decoder(Token)


def read(chunks, seam=None, decode_token=None):
    texts, tokens, rest = Texts(), None, b""
    for chunk in chunks:
        if decode_token and tokens is not None and not rest:
            try:
                tokens.append(decode_token(chunk[6:]).v)
                if chunk[-2] == 10:
                    continue
                tokens.pop()  # the event was cut just before its blank line
            except msgspec.DecodeError:
                pass
        events = ((rest + chunk).replace(seam, b"") if seam else rest + chunk).split(b"\n\n")
        rest = events.pop()
        for event in events:
            if event[:6] == b"data: ":
                frame = loads(event[6:])
                if tokens is not None and len(frame) == 1:
                    tokens.append(frame["v"])
                else:
                    tokens = texts.take(frame)
    return texts.joined()


def plain(chunks):
    """Splits at blank lines, and gives each frame to orjson."""
    return read(chunks)


def welded(chunks):
    """First joins each run of bare tokens into one frame, with a single bytes.replace."""
    return read(chunks, seam=b'"}\n\ndata: {"v":"')


def token_first(chunks):
    """First tries each chunk as one bare token, with msgspec."""
    return read(chunks, decode_token=TOKEN_DECODER.decode)
