"""A `history_messages` body: a chat's messages, each in the shape of a snapshot's `response`."""

from __future__ import annotations

import json
from typing import Any

from dsse._errors import BrokenStreamError, LimitError
from dsse._names import (
    CURRENT_MESSAGE_FIELD,
    HISTORY_CHAT,
    HISTORY_MESSAGES,
    HISTORY_WRAPPERS,
    PROMPT_TYPE,
    USER_ROLE,
)
from dsse._saved.chats import Body, Chats
from dsse._saved.documents import decode, id_at, list_at, object_at, text_at
from dsse._saved.drafts import Desk, Draft
from dsse._saved.tree import ROOT
from dsse._state.fragments import type_of
from dsse._state.tree import describe

WHAT = "the `history_messages` body"


def read(data: bytes, desk: Desk) -> list[Draft]:
    chats, history = Chats(), history_in(decode(data, WHAT))
    if history is None:
        raise BrokenStreamError(f"{WHAT} has no list at {'.'.join([*HISTORY_WRAPPERS, HISTORY_MESSAGES])}")
    add_history(history, None, chats, desk)
    del data, history  # the replies have their own copies
    return chats.read(desk, WHAT)


def history_in(body: Any) -> dict[str, Any] | None:
    """People keep the whole body, or only what is inside its wrappers."""
    for wrapper in HISTORY_WRAPPERS:
        body = object_at(body, wrapper) or body
    return body if type(body) is dict and type(body.get(HISTORY_MESSAGES)) is list else None


def add_history(history: dict[str, Any], chat: str | None, chats: Chats, desk: Desk) -> None:
    about = object_at(history, HISTORY_CHAT)
    chat = text_at(about, "id") or chat
    chats.titles[chat] = text_at(about, "title") or chats.titles.get(chat)
    tree = chats.trees[chat]
    for message in desk.listable(history[HISTORY_MESSAGES]):
        if type(message) is not dict:
            chats.add_copy(chat, None, BrokenStreamError(f"expected a message in {WHAT}, got {describe(message)}"))
            continue
        message_id, prompt = id_at(message, "message_id"), _prompt_in(message)
        tree.add(message_id, id_at(message, "parent_id") or ROOT, prompt)
        if prompt is None:
            chats.add_copy(chat, message_id, _as_snapshot(message), tree.prompt_of(message_id))
    tree.move_to(id_at(about, CURRENT_MESSAGE_FIELD))


def _prompt_in(message: dict[str, Any]) -> str | None:
    """Returns None unless the message is the user's."""
    parts = [fragment for fragment in list_at(message, "fragments") if type_of(fragment) == PROMPT_TYPE]
    if not parts and message.get("role") != USER_ROLE:
        return None
    return "".join([text_at(part, "content") or "" for part in parts or [message]])


def _as_snapshot(message: dict[str, Any]) -> Body:
    ids = {key: id_at(message, key) for key in ("message_id", "parent_id") if type(message.get(key)) is float}
    try:
        text = json.dumps(message | ids, ensure_ascii=False, separators=(",", ":"))
    except RecursionError:
        return LimitError(f"a message in {WHAT} is nested too deeply")
    return b'data: {"v":{"response":%b}}\n\n' % text.encode(errors="surrogatepass")
