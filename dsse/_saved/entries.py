"""Picks DeepSeek's chat requests out of a HAR (version 1.2). It never touches a header or a cookie."""

from __future__ import annotations

import re
from base64 import b64decode
from contextlib import suppress
from typing import Any, NamedTuple

from dsse._errors import BrokenStreamError
from dsse._names import CHAT_FIELD, ENDPOINT_FOLDER, ENDPOINTS, Action
from dsse._saved.chats import Body
from dsse._saved.documents import decode, list_at, object_at, text_at

_REDIRECTS = (301, 302, 303, 307, 308)  # the next entry has the response
_NOT_MODIFIED = 304  # the entry has the body from the cache
_NOT_KEPT = (
    "the browser did not keep this response's body; "
    "open DevTools before you send, and export the HAR before you leave the page"
)
_SANITISED = (
    "the browser did not keep this response's body, and a sanitized HAR leaves out the data of its events; "
    "copy the rows of the EventStream tab instead"
)


class Entry(NamedTuple):
    action: Action
    request: dict[str, Any]  # its JSON body
    chat: str | None
    http_status: int
    body: Body


def entries_in(data: bytes) -> list[Entry]:
    """Raises BrokenStreamError if there are none."""
    nodes = object_at(decode(data, "the HAR"), "log").get("entries")
    if type(nodes) is not list:
        raise BrokenStreamError("the HAR has no list at log.entries")
    entries = [entry for node in nodes if type(node) is dict and (entry := _entry(node))]
    if not entries:
        raise BrokenStreamError(
            f"the HAR holds no request for {', '.join(ENDPOINTS)}; open DevTools first, then send or reload the chat"
        )
    return entries


def _entry(node: dict[str, Any]) -> Entry | None:
    request, response = object_at(node, "request"), object_at(node, "response")
    path, _, query = (text_at(request, "url") or "").partition("#")[0].partition("?")
    folder, _, name = path.rstrip("/").rpartition("/")
    status = response.get("status")
    if name not in ENDPOINTS or request.get("method") == "OPTIONS" or status in _REDIRECTS:
        return None
    fields, content = _fields_of(request), object_at(response, "content")
    in_query = re.search(rf"(?:^|&){CHAT_FIELD}=([^&]+)", query)
    chat = text_at(fields, CHAT_FIELD) or (in_query[1] if in_query else None)
    is_stream = "event-stream" in (text_at(content, "mimeType") or "")
    if not (folder.endswith(f"/{ENDPOINT_FOLDER}") or chat or is_stream):  # other sites have a /continue too
        return None
    if type(status) is not int or not 200 <= status <= 999 or status == _NOT_MODIFIED:  # a failed request has 0 or -1
        status = 200
    return Entry(ENDPOINTS[name], fields, chat, status, _body(node, content, status))


def _fields_of(request: dict[str, Any]) -> dict[str, Any]:
    with suppress(BrokenStreamError):  # the reply is worth having without its prompt
        if text := text_at(object_at(request, "postData"), "text"):
            fields = decode(text.encode(), "the request")
            if type(fields) is dict:
                return {key: value for key, value in fields.items() if type(value) not in (dict, list)}
    return {}


def _body(node: dict[str, Any], content: dict[str, Any], http_status: int) -> Body:
    text, encoding = content.get("text"), content.get("encoding")
    if type(text) is not str or not text:
        if messages := list_at(node, "_eventSourceMessages"):
            return _as_stream(messages)
        return BrokenStreamError(_NOT_KEPT) if http_status == 200 else b""  # else the status says it all
    if not encoding:
        return text.encode(errors="surrogatepass")
    if encoding == "base64":
        with suppress(ValueError):
            return b64decode(text)
    return BrokenStreamError("the HAR has this response's body in an encoding that is not valid base64")


def _as_stream(messages: list[Any]) -> Body:
    """Takes Chromium's list of a response's events."""
    events = []
    for message in messages:
        if type(message) is not dict or type(message.get("data")) is not str:
            return BrokenStreamError(_SANITISED)
        name = text_at(message, "eventName") or "message"
        data = message["data"].replace("\n", "\ndata: ")
        events.append(f"data: {data}\n\n" if name == "message" else f"event: {name}\ndata: {data}\n\n")
    return "".join(events).encode(errors="surrogatepass")
