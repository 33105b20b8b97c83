"""Compares the text that the caller has with a message's."""

from __future__ import annotations

from typing import Literal

from dsse._names import ANSWER, THINKING, Kind
from dsse._state.changes import Change, Growth
from dsse._state.fragments import CHANNELS, Index

Texts = dict[Kind, str]  # by channel
Agreement = Literal["extends", "lags", "differs"]


def text_before(changes: list[Change], index: Index) -> Texts:
    """Returns an index's text without what the queued changes have added to it."""
    unsent = dict.fromkeys(CHANNELS, 0)
    for change in changes:
        if type(change) is Growth:
            unsent[change.fragment.kind] += len(change.text)
        elif change == "rewrite":  # what follows went into another index
            break
    texts = {channel: index.text(channel) for channel in CHANNELS}
    return {channel: text[: len(text) - unsent[channel]] for channel, text in texts.items()}


def compare(sent: Texts, index: Index) -> Agreement:
    thinking, answer = index.text(THINKING), index.text(ANSWER)
    if thinking.startswith(sent[THINKING]) and answer.startswith(sent[ANSWER]):
        return "extends"
    return "lags" if sent[THINKING].startswith(thinking) and sent[ANSWER].startswith(answer) else "differs"


def fills_holes(sent: Texts, index: Index) -> bool:
    """After lost frames, the whole text is what was sent with more in between."""
    whole = iter(index.text(THINKING) + index.text(ANSWER))
    return all(character in whole for character in sent[THINKING] + sent[ANSWER])


class Lag:
    """How far a message that is behind the caller's text has come. It spares us a whole comparison for each token."""

    def __init__(self, sent: Texts, index: Index) -> None:
        self.sent = sent
        self._reached = {channel: len(index.text(channel)) for channel in CHANNELS}

    def lasts(self, changes: list[Change]) -> bool:
        for change in changes:
            if type(change) is Growth:
                channel = change.fragment.kind
                if not self.sent[channel].startswith(change.text, self._reached[channel]):
                    return False
                self._reached[channel] += len(change.text)
            elif change == "rewrite":
                return False
        return any(self._reached[channel] < len(self.sent[channel]) for channel in CHANNELS)
