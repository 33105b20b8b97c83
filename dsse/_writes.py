"""Writes to the tree, and tells the delivery what each write may have changed."""

from __future__ import annotations

from dsse._endings import KNOWN_STATUSES
from dsse._fragments import ANSWER, REFUSAL, THINKING, TIP, TOOL, kind_of
from dsse._paths import (
    AT_FRAGMENTS,
    AT_LAST_CONTENT,
    AT_RESPONSE,
    CONTENT,
    FLAT,
    FLAT_TIPS,
    FRAGMENT_STATUS,
    FRAGMENTS,
    RESULTS,
    ROOT,
    STATUS,
    UNKNOWN,
    route_to,
)
from dsse._scanner import Text
from dsse._tree import MisfitError, describe, find, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dsse._deltas import Delivery
    from dsse._fragments import Part
    from dsse._paths import Route

_HOLDS_A_STRING = (str, Text, type(None))


class Writer:
    """Its methods raise MisfitError for a patch that cannot be applied."""

    __slots__ = ("delivery", "record")

    def __init__(self, delivery: Delivery) -> None:
        self.delivery = delivery
        self.record = delivery.record

    def takes_no_string(self, route: Route) -> bool:
        return type(find(self.record.root, self._resolve(route))) not in _HOLDS_A_STRING

    def lacks_fragment(self, route: Route) -> bool:
        return route.index is not None and find(self.record.root, route_to("fragments", str(route.index))) is None

    def append_text(self, route: Route | None, token: str, aim: bool) -> None:
        """With no route, the token is for the last fragment. With `aim`, bare strings after it go the same way."""
        if route is None:
            route = AT_LAST_CONTENT
            self._ensure_fragment(holding_text=True)
        part = self._last_of_channel(route)
        if part is None:
            self._write_content(self._resolve(route), True, token)
        else:
            self.delivery.grow(part, token, aim)

    def write(self, route: Route, append: bool, value: Any, bare: bool) -> None:
        role = route.role
        if role is FRAGMENT_STATUS:
            write(self.record.root, route, append, value)
            if self.delivery.outbox.collecting and (part := self._part_at(route)) and part.kind is TOOL:
                self.delivery.touch(part)
        elif role is RESULTS:
            write(self.record.root, route, append, value)
            if resolver := self.delivery.resolver:
                part = self._part_at(route)
                appended = append and route.is_field and route.key != "result"
                resolver.library.results_changed(part.position if part else FLAT, appended)
        elif role is CONTENT:
            self._write_content(self._resolve(route), append, value)
        elif role is UNKNOWN:
            write(self.record.root, route, append, value)
            self.delivery.reporter.unknown("path", route.name, value)
        elif role is FLAT_TIPS:
            write(self.record.root, route, append, value)
            self.delivery.tips_written = self.delivery.unsettled = True
        elif not route.is_field:
            raise MisfitError("there is nothing inside that field")
        elif role is STATUS:
            self._write_status(route, value, bare)
        elif role is FRAGMENTS:
            self._write_fragments(append, value)
        elif role is ROOT:
            self._write_root(append, value)
        else:
            self._write_structure(route, append, value)

    def _resolve(self, route: Route) -> Route:
        is_alias = route.path == "response/content" and find(self.record.root, AT_FRAGMENTS)
        return AT_LAST_CONTENT if is_alias else route

    def _part_at(self, route: Route) -> Part | None:
        """Returns None also when the outline is stale, since everything is then looked at again."""
        if route.index is None or self.delivery.stale:
            return None
        try:
            return self.record.outline.fragments[route.index]
        except IndexError:
            return None

    def _last_of_channel(self, route: Route) -> Part | None:
        """Returns the part at a content route if it is where the answer or the reasoning ends."""
        outline = self.record.outline
        if self.delivery.stale or outline.withheld or not route.is_field:
            return None
        try:
            if route.index is not None:
                part = outline.fragments[route.index]
            else:
                part = (
                    outline.fragments[-1] if route.key == "content" and outline.fragments else outline.flat[route.key]
                )
        except LookupError:
            return None
        return part if part.is_last else None

    def _ensure_fragment(self, holding_text: bool) -> None:
        fragments = find(self.record.root, AT_FRAGMENTS)
        if type(fragments) is list and fragments and (not holding_text or kind_of(fragments[-1]) in (ANSWER, THINKING)):
            return
        self._write_fragments(True, [{"type": "RESPONSE", "content": ""}])

    def _write_content(self, route: Route, append: bool, value: Any) -> None:
        if append and value is None:
            return
        if route.index == -1:
            self._ensure_fragment(holding_text=False)
        last = self._last_of_channel(route)
        if last is not None and type(value) is str and (append or value.startswith(str(last.text))):
            self.delivery.grow(last, value if append else value[len(last.text) :], False)
            return
        part = self._part_at(route)
        if part is None or part.kind in (ANSWER, THINKING, REFUSAL):
            if (part is not None or route.index is None) and not (route.is_field and type(value) in _HOLDS_A_STRING):
                raise MisfitError(f"expected text, got {describe(value)}")
            self.delivery.before_rewrite()
        elif part.kind is TIP:
            self.delivery.touch(part)
        write(self.record.root, route, append, value)

    def _write_status(self, route: Route, status: Any, bare: bool) -> None:
        if status is not None and type(status) is not str:
            raise MisfitError(f"expected a string, got {describe(status)}")
        if bare and route.key == "status" and status not in KNOWN_STATUSES:
            raise MisfitError(f"{status!r:.60} is no status, so the frame that named its path is missing")
        delivery = self.delivery
        if status == "CONTENT_FILTER" or self.record.outline.withheld:
            delivery.before_rewrite()
        self.record.root["response"][route.key] = status
        if route.key == "status":
            delivery.status_written = delivery.unsettled = True

    def _write_fragments(self, append: bool, fragments: Any) -> None:
        if type(fragments) is not list:
            raise MisfitError(f"expected a list of fragments, got {describe(fragments)}")
        delivery = self.delivery
        if not append:
            delivery.before_rewrite()
        write(self.record.root, AT_FRAGMENTS, append, fragments)
        if not delivery.stale:
            delivery.add_fragments(fragments)

    def _write_root(self, append: bool, value: Any) -> None:
        """Only a snapshot may replace the root. Other objects add their keys to it."""
        reporter = self.delivery.reporter
        if type(value) is not dict:
            reporter.unknown("payload", "v", {"v": value})
            return
        for key, item in value.items():
            if key != "response":
                self.record.root[key] = item
                reporter.unknown("path", key, item)
            elif type(item) is dict and not append:
                self._write_structure(AT_RESPONSE, False, item)
            else:
                reporter.lost(f"`response` cannot take {describe(item)}")

    def _write_structure(self, route: Route, append: bool, value: Any) -> None:
        if route.key not in ("id", "type") and type(value) is not dict:
            raise MisfitError(f"expected an object, got {describe(value)}")
        if not self.delivery.stale and route.key == len(self.record.outline.fragments):
            self._write_fragments(True, [value])
        else:
            self.delivery.before_rewrite()
            write(self.record.root, route, append, value)
