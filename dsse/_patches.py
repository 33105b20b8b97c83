"""Applies patches: what they inherit, batches, and what each write means for the deltas."""

from __future__ import annotations

from dsse._endings import KNOWN_STATUSES
from dsse._fragments import ANSWER, REFUSAL, THINKING, TIP, TOOL, kind_of
from dsse._paths import (
    AT_FRAGMENTS,
    AT_LAST_CONTENT,
    AT_RESPONSE,
    AT_ROOT,
    CONTENT,
    DETAIL,
    FLAT,
    FLAT_TIPS,
    FRAGMENT_STATUS,
    FRAGMENTS,
    RESULTS,
    ROOT,
    STATUS,
    STRUCTURE,
    UNKNOWN,
    route_to,
)
from dsse._scanner import Text
from dsse._tree import MisfitError, MissingItemError, describe, find, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from dsse._deltas import Delivery
    from dsse._fragments import Part
    from dsse._paths import Route

    # The path and op that the next patch inherits, and whether bare strings have been taken as text.
    Scope = tuple[Route, Any, bool]

_FRESH_SCOPE: Scope = (AT_ROOT, "SET", False)
_PATCH_KEYS = frozenset("pov")
_HOLDS_A_STRING = (str, Text, type(None))


class Patcher:
    scope = _FRESH_SCOPE
    grown: Part | None = None  # the part that the last patch appended to, if a bare string would do the same
    status_written = False
    tips_written = False

    def __init__(self, delivery: Delivery) -> None:
        self.delivery = delivery
        self.reporter = delivery.reporter
        self.record = delivery.record
        self.outbox = delivery.outbox

    def reset(self) -> None:
        self.scope = _FRESH_SCOPE
        self.outbox.aim(None)

    def apply(self, patch: dict[str, Any]) -> None:
        """Applies one frame, and sends its deltas."""
        self.outbox.aim(None)
        self.grown = None
        self.scope = self._apply_each((patch,), "", self.scope)
        delivery = self.delivery
        if delivery.delivered is not None:  # the outline may be replaced
            self.grown, self.status_written = None, True
            delivery.settle()
        elif delivery.fresh:
            delivery.settle()
        if self.grown is not None:
            delivery.aim_at(self.grown)
        if self.tips_written:
            self.tips_written = False
            delivery.send_flat_tips()
        if self.status_written:
            self.status_written = False
            delivery.send_status()

    def _apply_each(self, patches: Iterable[Any], base: str, scope: Scope) -> Scope:
        route, op, loose = scope
        for patch in patches:
            if type(patch) is not dict:
                self.reporter.lost(f"expected a patch in a batch, got {describe(patch)}")
                continue
            path, own_op, value = patch.get("p"), patch.get("o"), patch.get("v")
            inherited_batch = op == "BATCH"
            if own_op is not None:
                op, loose = own_op, False
            if type(path) is str:
                route, loose = route_to(base, path), False
            elif path is not None:
                self.reporter.lost(f"expected a string as the path, got {describe(path)}")
                continue
            elif type(value) is str and (loose or op == "BATCH" or self._takes_no_string(route)):
                loose = True
                self._append_loose(value)
                continue
            if type(value) is list and (_are_patches(value) or own_op == "BATCH" or (op == "BATCH" and not value)):
                batch = route if path is not None or inherited_batch or base else AT_RESPONSE
                if op == "BATCH":
                    route = batch
                self._apply_each(value, batch.path, (batch, "SET", False))
                self.grown = None
            elif op == "APPEND" and type(value) is str and route.role is CONTENT:
                self._append_text(route, value)
            elif value is not None or "v" in patch or op not in ("SET", "APPEND", "BATCH"):
                self._write(route, op, value, path is None, own_op is None)
        return route, op, loose

    def _takes_no_string(self, route: Route) -> bool:
        return type(find(self.record.root, self._resolve(route))) not in _HOLDS_A_STRING

    def _resolve(self, route: Route) -> Route:
        is_alias = route.path == "response/content" and find(self.record.root, AT_FRAGMENTS)
        return AT_LAST_CONTENT if is_alias else route

    def _append_loose(self, token: str) -> None:
        """A bare string that its inherited path cannot take is text for the last fragment."""
        self._ensure_fragment(takes_text=True)
        self._append_text(AT_LAST_CONTENT, token)

    def _ensure_fragment(self, takes_text: bool) -> None:
        fragments = find(self.record.root, AT_FRAGMENTS)
        if not fragments or (
            takes_text and type(fragments) is list and kind_of(fragments[-1]) not in (ANSWER, THINKING)
        ):
            self._write(AT_FRAGMENTS, "APPEND", [{"type": "RESPONSE", "content": ""}], False, False)

    def _append_text(self, route: Route, token: str) -> None:
        outline = self.record.outline
        part = None
        if not self.delivery.stale and route.is_field and not outline.withheld:
            part = self._part_at(route) if route.index is not None else self._flat_part(route)
        channel = part and outline.channels.get(part.kind)
        if part and channel and channel[-1] is part:
            part.text.append(token)
            self.delivery.fresh.append((part, token))
            self.grown = part
        else:
            self._write(route, "APPEND", token, False, False)

    def _flat_part(self, route: Route) -> Part | None:
        outline = self.record.outline
        if route.key == "content" and outline.fragments:
            return outline.fragments[-1]
        return outline.flat.get(str(route.key))

    def _part_at(self, route: Route) -> Part | None:
        """Returns None also when the outline is stale, since everything is then looked at again."""
        if route.index is None or self.delivery.stale:
            return None
        try:
            return self.record.outline.fragments[route.index]
        except IndexError:
            return None

    def _write(self, route: Route, op: Any, value: Any, bare: bool, inherited_op: bool) -> None:
        try:
            if op != "SET" and (op != "APPEND" or type(value) is not list):
                op = self._effective_op(route, op, value, inherited_op)
            role = route.role
            if role is DETAIL and "response" in self.record.root:
                write(self.record.root, route, op == "APPEND", value)
            elif route.vital:
                self._write_vital(route, op == "APPEND", value, bare)
            elif role is ROOT:
                self._write_root(op, value)
            else:
                self._write_other(route, op == "APPEND", value)
        except MisfitError as error:
            no_fragment = isinstance(error, MissingItemError) and route.index is not None
            if route.vital or (no_fragment and find(self.record.root, route_to("fragments", str(route.index))) is None):
                self.reporter.lost(f"a patch to {route.path[:80]!r} cannot be applied: {error}")
            elif op in ("SET", "APPEND", "BATCH"):
                self.reporter.unknown("path", route.name, value)

    def _effective_op(self, route: Route, op: Any, value: Any, inherited: bool) -> str:
        if op not in ("APPEND", "BATCH"):
            self.reporter.unknown("op", op if type(op) is str else describe(op), {"p": route.path, "o": op, "v": value})
            raise MisfitError("its op is unknown")
        if route.is_field and (route.role is STATUS or route.role is FRAGMENT_STATUS):
            return "SET"
        # Hand-written streams leave the op out where only SET makes sense.
        if inherited and not route.vital and (op == "BATCH" or type(value) in (int, float, bool)):
            return "SET"
        if op == "BATCH":
            raise MisfitError(f"a BATCH holds {describe(value)}, not a list of patches")
        return "APPEND"

    def _write_root(self, op: str, value: Any) -> None:
        """Only a snapshot may replace the root. Other objects add their keys to it."""
        if type(value) is not dict:
            self.reporter.unknown("payload", "v", {"v": value})
            return
        for key, item in value.items():
            self._write(route_to("", key.strip("/") or "_"), op, item, False, False)

    def _write_other(self, route: Route, append: bool, value: Any) -> None:
        role = route.role
        if "response" not in self.record.root and route.segments[0] == "response":
            self.delivery.before_rewrite()
        write(self.record.root, route, append, value)
        if role is FRAGMENT_STATUS:
            part = self._part_at(route)
            if part and part.kind is TOOL and self.outbox.collecting:
                self.delivery.fresh.append((part, ""))
        elif role is RESULTS:
            if self.delivery.resolver:
                part = self._part_at(route)
                appended = append and route.is_field and route.key != "result"
                self.delivery.resolver.library.results_changed(part.position if part else FLAT, appended)
        elif role is FLAT_TIPS:
            self.tips_written = True
        elif role is UNKNOWN:
            self.reporter.unknown("path", route.name, value)

    def _write_vital(self, route: Route, append: bool, value: Any, bare: bool) -> None:
        role, outline = route.role, self.record.outline
        if not route.is_field:
            raise MisfitError("there is nothing inside that field")
        if role is STATUS:
            self._write_status(route, value, bare)
        elif role is CONTENT:
            self._write_content(self._resolve(route), append, value)
        elif role is FRAGMENTS:
            if type(value) is not list:
                raise MisfitError(f"expected a list of fragments, got {describe(value)}")
            self._write_fragments(append, value)
        elif route.key == len(outline.fragments) and not self.delivery.stale and type(value) is dict:
            self._write_fragments(True, [value])
        elif role is STRUCTURE and route.key not in ("id", "type") and type(value) is not dict:
            raise MisfitError(f"expected an object, got {describe(value)}")
        else:
            self.delivery.before_rewrite()
            write(self.record.root, route, append, value)

    def _write_status(self, route: Route, status: Any, bare: bool) -> None:
        if status is not None and type(status) is not str:
            raise MisfitError(f"expected a string, got {describe(status)}")
        if bare and route.key == "status" and status not in KNOWN_STATUSES:
            raise MisfitError(f"{status!r:.60} is no status, so the frame that named its path is missing")
        if status == "CONTENT_FILTER" or self.record.outline.withheld or "response" not in self.record.root:
            self.delivery.before_rewrite()
        write(self.record.root, route, False, status)
        self.status_written = True

    def _write_content(self, route: Route, append: bool, value: Any) -> None:
        if route is AT_LAST_CONTENT or route.index == -1:
            self._ensure_fragment(takes_text=False)
        part = self._part_at(route)
        if part is None or part.kind in (ANSWER, THINKING, REFUSAL):
            self.delivery.before_rewrite()
        elif part.kind is TIP:
            self.delivery.fresh.append((part, ""))
        write(self.record.root, route, append, value)

    def _write_fragments(self, append: bool, fragments: list[Any]) -> None:
        delivery, outline = self.delivery, self.record.outline
        if (
            not append
            or outline.withheld
            or type(outline.response.get("fragments")) is not list
            or any([kind_of(fragment) is REFUSAL for fragment in fragments])  # noqa: C419 (faster)
        ):
            delivery.before_rewrite()
        write(self.record.root, AT_FRAGMENTS, append, fragments)
        if not delivery.stale:
            for part in outline.extend(fragments):
                is_text = part.kind is ANSWER or part.kind is THINKING
                delivery.fresh.append((part, str(part.text) if is_text else ""))
            if outline.malformed:
                self.reporter.lost(outline.malformed)


def _are_patches(items: list[Any]) -> bool:
    """Judges by the first item, so that a damaged one further on is reported as lost."""
    first = items[0] if items else None
    return type(first) is dict and "v" in first and first.keys() <= _PATCH_KEYS
