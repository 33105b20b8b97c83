"""A HAR: puts its entries together into chats."""

from __future__ import annotations

import re

from dsse._errors import BrokenStreamError, is_error_status
from dsse._names import PROMPT_FIELD, TARGET_FIELDS
from dsse._saved import history
from dsse._saved.chats import Body, Chats, Id
from dsse._saved.documents import decode, id_at, text_at
from dsse._saved.drafts import Desk, Draft
from dsse._saved.entries import Entry, entries_in
from dsse._saved.recording import status_line
from dsse._saved.tree import ROOT, Tree

# The first of each is in `ready`, or else in the snapshot.
_ID = rb'"(?:%b)": *(?:(\d{1,18})|"([^"\\]{1,200})")'
_MESSAGE_ID = re.compile(_ID % b"response_message_id|message_id")
_PARENT_ID = re.compile(_ID % b"request_message_id|parent_id")


def read(data: bytes, desk: Desk) -> list[Draft]:
    chats = Chats()
    for entry in desk.listable(entries_in(data)):
        if entry.action == "history":
            _add_history(entry, chats, desk)
        else:
            _add_response(entry, chats)
    return chats.read(desk, "the HAR")


def _add_history(entry: Entry, chats: Chats, desk: Desk) -> None:
    body = _with_status(entry)
    if isinstance(entry.body, bytes) and not is_error_status(entry.http_status):
        try:
            if found := history.history_in(decode(entry.body, history.WHAT)):
                history.add_history(found, entry.chat, chats, desk)
                return
        except BrokenStreamError as error:
            body = type(error)(str(error))  # with no traceback, which would hold the document
    chats.add_copy(entry.chat, None, body)


def _add_response(entry: Entry, chats: Chats) -> None:
    body, prompt = _with_status(entry), text_at(entry.request, PROMPT_FIELD)
    message_id, target = _find_id(_MESSAGE_ID, body), id_at(entry.request, TARGET_FIELDS[entry.action])
    if entry.action == "go_on":
        chats.add_round(entry.chat, message_id if target is None else target, body)
        return
    chats.add_copy(entry.chat, message_id, body, prompt, target if entry.action == "regenerate" else None)
    if entry.chat is not None and isinstance(body, bytes) and b'"v":' in body:  # a refused request changes no chat
        _grow(chats.trees[entry.chat], entry, message_id, target)


def _grow(tree: Tree, entry: Entry, reply: Id, target: Id) -> None:
    question, prompt = _find_id(_PARENT_ID, entry.body), text_at(entry.request, PROMPT_FIELD)
    tree.add(reply, question)
    if entry.action == "regenerate":
        tree.add_beside(reply, target)
    elif entry.action == "edit":
        tree.add(question, None, prompt)
        tree.add_beside(question, target)
    else:
        is_first = target is None and TARGET_FIELDS["ask"] in entry.request
        tree.add(question, ROOT if is_first else target, prompt)
    tree.move_to(reply)


def _with_status(entry: Entry) -> Body:
    return status_line(entry.http_status) + entry.body if isinstance(entry.body, bytes) else entry.body


def _find_id(pattern: re.Pattern[bytes], body: Body) -> Id:
    found = pattern.search(body) if isinstance(body, bytes) else None
    if found is None:
        return None
    return int(found[1]) if found[1] else found[2].decode(errors="replace")
