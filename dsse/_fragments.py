"""What the fragment types and the two dialects mean."""

from __future__ import annotations

from math import isfinite

from dsse._paths import FLAT
from dsse._scanner import Text
from dsse._tree import describe, string_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The kinds of fragment, named after the deltas that they give. They are compared by identity.
ANSWER = "text"
THINKING = "thinking"
REFUSAL = "refusal"
TIP = "tip"
TOOL = "tool"
UNKNOWN = "unknown"

KINDS = {
    "RESPONSE": ANSWER,
    "THINK": THINKING,
    "THINKING": THINKING,
    "TEMPLATE_RESPONSE": REFUSAL,
    "TIP": TIP,
    "SEARCH": TOOL,
    "TOOL_SEARCH": TOOL,
    "TOOL_OPEN": TOOL,
    "TOOL_FIND": TOOL,
    "READ_LINK": TOOL,
    "FILE": TOOL,
}
FLAT_KINDS = (("thinking_content", THINKING), ("content", ANSWER))


def type_of(fragment: object) -> str:
    return (string_in(fragment.get("type")) or "") if type(fragment) is dict else ""


def kind_of(fragment: object) -> str:
    return KINDS.get(type_of(fragment), UNKNOWN)


class Part:
    """A fragment, or one text field of the flat dialect."""

    __slots__ = ("fields", "is_attached", "is_last", "key", "kind", "position", "text")

    # Only the parts of the answer and the reasoning have these.
    key: str
    text: Text
    is_attached: bool  # `text` is the tree's node; until then the tree has null there, or nothing

    def __init__(self, fields: Any, position: int, kind: str) -> None:
        self.fields = fields
        self.position = position
        self.kind = kind
        self.is_last = False  # of the answer, or of the reasoning

    def attach(self) -> None:
        self.fields[self.key] = self.text
        self.is_attached = True


class Outline:
    """An index of one `response`. Appends keep it valid; after any other change to text it is made anew."""

    __slots__ = ("channels", "flat", "fragments", "has_tools", "malformed", "response", "templates", "withheld")

    def __init__(self, response: dict[str, Any]) -> None:
        self.response = response
        self.fragments: list[Part] = []
        self.flat: dict[object, Part] = {}
        self.channels: dict[str, list[Part]] = {THINKING: [], ANSWER: []}
        self.templates: list[Part] = []
        self.has_tools = False
        self.malformed = ""  # why some text could not be read
        status = response.get("status")
        self.withheld = status == "CONTENT_FILTER" or response.get("quasi_status") == "CONTENT_FILTER"
        if type(status) is not str and status is not None:
            self.malformed = f"`status` is {describe(status)}, not a string"
        for key, kind in FLAT_KINDS:
            if key in response:
                self.flat[key] = part = Part(response, FLAT, kind)
                self._adopt_text(part, key)
        fragments = response.get("fragments")
        if type(fragments) is list:
            self.extend(fragments)
        elif fragments is not None:
            self.malformed = f"`fragments` is {describe(fragments)}, not a list"

    def extend(self, fragments: list[Any]) -> list[Part]:
        """Takes in fragments that were added at the end. Returns their parts."""
        parts = self.fragments
        start = len(parts)
        for fields in fragments:
            try:
                kind = KINDS[fields["type"]]
            except (KeyError, TypeError):
                kind = kind_of(fields)
            part = Part(fields, len(parts), kind)
            parts.append(part)
            if kind is TOOL:
                self.has_tools = True
            elif kind is ANSWER or kind is THINKING:
                self._adopt_text(part, "content")
            elif kind is REFUSAL:
                self.templates.append(part)
                self.withheld = True
        return parts[start:]

    def _adopt_text(self, part: Part, key: str) -> None:
        content = part.fields.get(key)
        part.key = key
        part.is_attached = part.is_last = True
        if type(content) is str:
            content = part.fields[key] = Text(content)
        elif type(content) is not Text:
            if content is not None:
                self.malformed = f"`{key}` is {describe(content)}, not a string"
            content, part.is_attached = Text(""), False
        part.text = content
        channel = self.channels[part.kind]
        if channel:
            channel[-1].is_last = False
        channel.append(part)

    def parts(self) -> list[Part]:
        return [*self.flat.values(), *self.fragments] if self.flat else self.fragments

    def text(self, kind: str) -> str:
        """Returns the answer or the reasoning. The content filter leaves neither."""
        parts = self.channels[kind]
        if self.withheld or not parts:
            return ""
        return str(parts[0].text) if len(parts) == 1 else "".join([str(part.text) for part in parts])

    def has_text(self, kind: str) -> bool:
        parts = self.channels[kind]
        return not self.withheld and bool(parts) and (bool(parts[-1].text) or any(part.text for part in parts))

    def has_markers(self) -> bool:
        """Without a search or a tool, what looks like a citation marker is just text."""
        return bool(self.has_tools or self.response.get("search_results") or self.response.get("search_status"))

    def refusal(self) -> str | None:
        return "".join([content_of(part.fields) for part in self.templates]) if self.templates else None

    def flat_tips(self, start: int = 0) -> list[str]:
        tips = self.response.get("tips")
        return [content_of(tip) for tip in tips[start:]] if type(tips) is list else []

    def tips(self) -> list[str]:
        tips = self.flat_tips() + [content_of(part.fields) for part in self.fragments if part.kind is TIP]
        return [tip for tip in tips if tip]

    def thinking_seconds(self) -> float | None:
        spans = [part.fields.get("elapsed_secs") for part in self.fragments if part.kind is THINKING]
        spans.append(self.response.get("thinking_elapsed_secs"))
        numbers = [span for span in spans if type(span) in (int, float)]
        total = sum(numbers, 0.0)
        return total if numbers and isfinite(total) else None

    def searches(self) -> list[int]:
        """Returns the positions at which there may be search results."""
        return [FLAT, *[part.position for part in self.fragments if part.kind is TOOL]]

    def results(self, position: int, start: int = 0) -> list[Any]:
        """Returns the pages that a tool found or opened."""
        if position == FLAT:
            listed, single = self.response.get("search_results"), None
        elif self.fragments[position].kind is TOOL:
            fields = self.fragments[position].fields
            listed, single = fields.get("results"), fields.get("result")
        else:
            return []
        pages = [] if single is None or start else [single]
        return pages + listed[max(start - (single is not None), 0) :] if type(listed) is list else pages


NO_OUTLINE = Outline({})  # before the first snapshot or patch; never written to


def content_of(node: object) -> str:
    return string_in(node.get("content") if type(node) is dict else node) or ""
