"""Says what input that is no healthy stream most likely is."""

from __future__ import annotations

import re
from typing import Literal

import orjson

from dsse._names import EVENTS, EXPORT_FIELD, EXPORT_FILE, HISTORY_MESSAGES

OPENAI_STYLE = (
    "an OpenAI-style stream (`choices` frames), as the official API sends; read it with the openai SDK or dsse.events"
)
EMPTY = "an empty body; if something has read the response already, pass what it read"

_UNENDED_LINES = (
    "lines without their line ends; pass lines=True, or use feed_line for lines and feed_event for payloads"
)

_UTF_16 = "UTF-16 text; save it as UTF-8, or open it with encoding='utf-16'"

_GLUED_LINES = rb"[^\n]*(?:event: ?\w{1,64}data:|\}(?:data:|event:|\{\"))"

# Tried in order. They are compiled only when a stream fails.
_CAUSES = (
    (
        rb"\x1f\x8b|\x28\xb5\x2f\xfd|\x78[\x01\x9c\xda]|PK\x03\x04|BZh[1-9]|\xfd7zXZ",
        "compressed bytes (such as gzip); decompress them first, as urllib and raw iterators do not",
    ),
    (rb"\xff\xfe|\xfe\xff|.{0,3}\x00.\x00", _UTF_16),
    (rb"\s*<", "an HTML page, probably a block or login page; check the request's address, cookies and headers"),
    (rb"\x1b\[", "terminal colour codes; save the capture with colour turned off"),
    (rb"(?:\{\"\w\":)?\xc2\xa0", "no-break spaces, as after copying from a web page; replace them with spaces"),
    (rb"b['\"]", "the repr of bytes; pass the bytes themselves, not str() of them"),
    (_GLUED_LINES, _UNENDED_LINES),
    (rb"https?://", "a URL; dsse sends no requests, so pass the response of your HTTP client"),
)

SavedKind = Literal["har", "history", "rows", "export", "mitmproxy", "log"]
START_BYTES = 64 * 1024  # of a file: enough to tell its kind

_USE_LOAD = "open it with dsse.load, or with `dsse markdown`"
_SAVE_A_HAR = "save a HAR from the browser's DevTools instead"
SAVED_FILES: dict[SavedKind, str] = {
    "har": f"a HAR file; {_USE_LOAD}",
    "history": f"a `history_messages` body; {_USE_LOAD}",
    "rows": f"the rows of DevTools' EventStream tab; {_USE_LOAD}",
    "export": f"an account export ({EXPORT_FILE}), which dsse does not read; open the chat and {_SAVE_A_HAR}",
    "mitmproxy": "a mitmproxy dump; turn it into a HAR with `mitmdump -nr FILE --set hardump=chat.har`",
    "log": "a log with a prefix on each line; cut the prefixes off, so that lines start with `data:` or `event:`",
}
MAYBE_SAVED = f"if this is a HAR or a `history_messages` body, {_USE_LOAD}"

_EVENT_NAMES = "|".join(["message", *EVENTS]).encode()
_OBJECT = rb"(?:[^\s<{\[][^\r\n{]{0,200}[\r\n])?\s*\{"  # with a line above it, it is named before it is refused
# Tried in order. Inside a JSON string a quote has a backslash before it, so a key is never found in text.
_SAVED_STARTS: dict[SavedKind, bytes] = {
    "mitmproxy": rb"\d+:\d+:[a-z_]+[;,]",  # a tnetstring: the size of a flow, then its first key
    "har": rb'%b.*?"log"\s*:\s*\{' % _OBJECT,
    "history": rb'%b.*?"%b"\s*:\s*\[' % (_OBJECT, HISTORY_MESSAGES.encode()),
    "export": rb'PK\x03\x04.*?%b|\s*\[\s*\{.*?"%b"\s*:' % (re.escape(EXPORT_FILE).encode(), EXPORT_FIELD.encode()),
    "rows": rb"(?:.*?[\r\n|\t])? {0,40}(?:%b) *[|\t] *\{" % _EVENT_NAMES,
    "log": rb'(?:.*?[\r\n])?[ \t]{0,40}[^\s{<\x1b][^\r\n{]{0,200}?(?:[ \t|:>\]]data: ?\{|[ \t]\{"v":)',
}
# A list of headers or cookies, or the line that opens one. It also gives away a part of a HAR.
_HAR_SIGN = rb'\A\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|entries|pages|browser)"|%b' % (
    rb'"(?:headers|cookies)"\s*:\s*\[\s*(?:\{\s*"(?:name|value)"|\Z)'
)


def saved_kind(start: bytes) -> SavedKind | None:
    """Takes the start of a file, as far as it holds no line of a stream."""
    start = start[:START_BYTES].removeprefix(b"\xef\xbb\xbf")
    return next((kind for kind, pattern in _SAVED_STARTS.items() if re.match(pattern, start, re.DOTALL)), None)


def har_in(text: bytes, opening: bytes) -> str | None:
    """Describes text that is a HAR or a part of one, without quoting it. `opening` is what came first."""
    narrow = text.replace(b"\0", b"")
    if not (b'"log"' in narrow or b'"headers"' in narrow or b'"cookies"' in narrow) or not re.search(_HAR_SIGN, narrow):
        return None
    if len(narrow) < len(text):
        return f"a HAR file in {_UTF_16}"
    return SAVED_FILES["har"] if saved_kind(opening) == "har" else "a part of a HAR file; dsse.load opens a whole one"


def excerpt(data: bytes) -> str:
    return repr(data[:60].decode(errors="replace")) + ("..." if len(data) > 60 else "")


def _likely_cause(data: bytes) -> str | None:
    return next((cause for pattern, cause in _CAUSES if re.match(pattern, data, re.DOTALL)), None)


def identify(data: bytes) -> str:
    """Describes bytes that came where a frame or a stream should have."""
    if cause := _likely_cause(data):
        return f"{excerpt(data)}: {cause}"
    if "\ufffd" in data[:256].decode(errors="replace")[:-1]:
        return f"{excerpt(data)}: bytes that are not UTF-8, perhaps compressed; decompress or decode them first"
    if len(data) <= 1024 and not data.startswith(b"[") and b"{" not in data and b": " not in data:
        return f"{excerpt(data)}; if that is a file name, pass pathlib.Path(name), since a str is the body itself"
    return excerpt(data)


def is_cut_start(line: bytes) -> bool:
    """Whether an unterminated line could be the start of a healthy stream."""
    fields = (b"event:", b"data:", b"id:", b"retry:", b":", b"{")
    return any(field.startswith(line[: len(field)]) for field in fields) and not re.match(_GLUED_LINES, line)


def why_lost(payload: bytes) -> str:
    """Explains a payload that should have been a frame."""
    try:
        payload.decode()
        orjson.loads(payload)
    except UnicodeDecodeError:
        cause = "it is not UTF-8; save the capture as UTF-8, or decode it first"
    except orjson.JSONDecodeError as error:
        cause = f"it is not valid JSON ({error.msg})"
        if payload.startswith(b"data:"):
            cause = "it still has its field name; feed_event takes only the payload, and feed_line the whole line"
        elif likely := _likely_cause(payload[:12]):
            cause += f"; it has {likely}"
        elif not payload.endswith(b"}"):
            cause += "; it is cut short, as when lines=True is given chunks, or lines that were split at U+2028"
    else:
        cause = "it is not a JSON object"
    return f"expected a frame, got {excerpt(payload)}: {cause}"
