"""Says what input that is no healthy stream most likely is."""

from __future__ import annotations

import re

import orjson

OPENAI_STYLE = (
    "an OpenAI-style stream (`choices` frames), as the official API sends; read it with the openai SDK or dsse.events"
)
EMPTY = "an empty body; if something has read the response already, pass what it read"

_UNENDED_LINES = (
    "lines without their line ends; pass lines=True, or use feed_line for lines and feed_event for payloads"
)

_GLUED_LINES = rb"[^\n]*(?:event: ?\w{1,64}data:|\}(?:data:|event:|\{\"))"

# Tried in order. They are compiled only when a stream fails.
_CAUSES = (
    (
        rb"\x1f\x8b|\x28\xb5\x2f\xfd|\x78[\x01\x9c\xda]|PK\x03\x04|BZh[1-9]|\xfd7zXZ",
        "compressed bytes (such as gzip); decompress them first, as urllib and raw iterators do not",
    ),
    (rb"\xff\xfe|\xfe\xff|.{0,3}\x00.\x00", "UTF-16 text; save it as UTF-8, or open it with encoding='utf-16'"),
    (rb"\s*<", "an HTML page, probably a block or login page; check the request's address, cookies and headers"),
    (rb"\x1b\[", "terminal colour codes; save the capture with colour turned off"),
    (rb"(?:\{\"\w\":)?\xc2\xa0", "no-break spaces, as after copying from a web page; replace them with spaces"),
    (rb"b['\"]", "the repr of bytes; pass the bytes themselves, not str() of them"),
    (_GLUED_LINES, _UNENDED_LINES),
    (rb"https?://", "a URL; dsse sends no requests, so pass the response of your HTTP client"),
)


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
