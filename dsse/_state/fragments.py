"""The index of a response: its fragments by kind, in both dialects, and what can be read from them."""

from __future__ import annotations

from math import isfinite
from typing import Any

from dsse._names import (
    ANSWER,
    CONTENT_FILTER,
    FLAT_TEXTS,
    FRAGMENT_KINDS,
    TEMPLATE,
    THINKING,
    TIP,
    TOOL,
    UNKNOWN,
    Kind,
)
from dsse._scanner.core import Text
from dsse._state.tree import describe, string_in

FLAT = -1  # the position of the fields that the flat dialect keeps on `response` itself
CHANNELS: tuple[Kind, Kind] = (THINKING, ANSWER)


def type_of(fields: object) -> str:
    return (string_in(fields.get("type")) or "") if type(fields) is dict else ""


def content_of(node: object) -> str:
    return string_in(node.get("content") if type(node) is dict else node) or ""


def is_filtered(response: dict[str, Any]) -> bool:
    return response.get("status") == CONTENT_FILTER or response.get("quasi_status") == CONTENT_FILTER


class Fragment:
    """A fragment, or what stands for one in the flat dialect. `fields` is its node in the tree."""

    __slots__ = ("fields", "key", "kind", "position", "text")

    # Only the answer and the reasoning have these. Until there is content, the tree has null in place of `text`.
    key: str
    text: Text

    def __init__(self, fields: Any, position: int, kind: Kind) -> None:
        self.fields = fields
        self.position = position
        self.kind = kind


class Index:
    """Its text only ever grows at the end. For any other change the message makes a new index, with new `Text`s,
    so an old one still says what the text was."""

    def __init__(self, response: dict[str, Any]) -> None:
        self.response = response
        self.fragments: list[Fragment] = []
        self.flat: dict[object, Fragment] = {}
        self.channels: dict[Kind, list[Fragment]] = {THINKING: [], ANSWER: []}
        self._begun: set[Kind] = set()  # the channels with text before their last fragment
        self.tools: list[Fragment] = []
        self.templates: list[Fragment] = []
        # Positions, in the order in which their results grew or were replaced.
        self.results_grown: list[int] = []
        self.results_replaced: list[int] = []
        self.revision = 0  # goes up whenever there may be other pages
        self.malformed = ""  # why some text could not be read

        status = response.get("status")
        self.is_filtered = is_filtered(response)
        self.status: str | None = status if type(status) is str else None
        if status is not self.status:
            self.malformed = f"`status` is {describe(status)}, not a string"
        for key in FLAT_TEXTS:
            if key in response:
                self.flat[key] = fragment = Fragment(response, FLAT, FLAT_TEXTS[key])
                self._add_text(fragment, key)
        fragments = response.get("fragments")
        if type(fragments) is list:
            self.extend(fragments)
        elif fragments is not None:
            self.malformed = f"`fragments` is {describe(fragments)}, not a list"
        self.is_withheld = self.is_filtered or bool(self.templates)  # they stand in place of the text

    def extend(self, nodes: list[Any]) -> list[Fragment]:
        """Takes in fragments that were added at the end, and returns them."""
        fragments = self.fragments
        start = len(fragments)
        self.revision += 1
        for fields in nodes:
            try:
                kind = FRAGMENT_KINDS[fields["type"]]
            except (KeyError, TypeError):
                kind = FRAGMENT_KINDS.get(type_of(fields), UNKNOWN)
            fragment = Fragment(fields, len(fragments), kind)
            fragments.append(fragment)
            if kind == TOOL:
                self.tools.append(fragment)
            elif kind == ANSWER or kind == THINKING:
                self._add_text(fragment, "content")
            elif kind == TEMPLATE:
                self.templates.append(fragment)
        return fragments[start:]

    def _add_text(self, fragment: Fragment, key: str) -> None:
        content = fragment.fields.get(key)
        fragment.key = key
        if type(content) is str or type(content) is Text:
            fragment.text = fragment.fields[key] = Text(str(content))
        else:
            fragment.text = Text("")
            if content is not None:
                self.malformed = f"`{key}` is {describe(content)}, not a string"
        channel = self.channels[fragment.kind]
        if channel and channel[-1].text:
            self._begun.add(fragment.kind)
        channel.append(fragment)

    def note_status(self, status: str | None) -> None:
        self.status = status

    def note_results(self, position: int, *, replaced: bool) -> None:
        (self.results_replaced if replaced else self.results_grown).append(position)
        self.revision += 1

    def in_order(self) -> list[Fragment]:
        return [*self.flat.values(), *self.fragments] if self.flat else self.fragments

    def text(self, channel: Kind) -> str:
        """Returns the answer or the reasoning, or "" if they are withheld."""
        fragments = self.channels[channel]
        if self.is_withheld or not fragments:
            return ""
        return str(fragments[0].text) if len(fragments) == 1 else "".join([str(each.text) for each in fragments])

    def has_text(self, channel: Kind) -> bool:
        fragments = self.channels[channel]
        return not self.is_withheld and bool(fragments) and (bool(fragments[-1].text) or channel in self._begun)

    def has_markers(self) -> bool:
        """Without a search or a tool, what looks like a citation marker is just text."""
        return bool(self.tools or self.response.get("search_results") or self.response.get("search_status"))

    def template(self) -> str | None:
        return "".join([content_of(each.fields) for each in self.templates]) if self.templates else None

    def flat_tips(self, start: int = 0) -> list[str]:
        tips = self.response.get("tips")
        return [content_of(tip) for tip in tips[start:]] if type(tips) is list else []

    def tips(self) -> list[str]:
        tips = self.flat_tips() + [content_of(each.fields) for each in self.fragments if each.kind == TIP]
        return [tip for tip in tips if tip]

    def thinking_seconds(self) -> float | None:
        spans = [each.fields.get("elapsed_secs") for each in self.fragments if each.kind == THINKING]
        spans.append(self.response.get("thinking_elapsed_secs"))
        numbers = [span for span in spans if type(span) in (int, float)]
        total = sum(numbers, 0.0)
        return total if numbers and isfinite(total) else None

    def searches(self) -> list[int]:
        """Returns the positions at which there may be results."""
        return [FLAT, *[tool.position for tool in self.tools]]

    def results(self, position: int, start: int = 0) -> list[Any]:
        """Returns what a tool found or opened."""
        if position == FLAT:
            listed, single = self.response.get("search_results"), None
        elif self.fragments[position].kind == TOOL:
            fields = self.fragments[position].fields
            listed, single = fields.get("results"), fields.get("result")
        else:
            return []
        results = [] if single is None or start else [single]
        return results + listed[max(start - (single is not None), 0) :] if type(listed) is list else results
