"""Reads patches: what each one inherits, which are batches, and where a bare string belongs."""

from __future__ import annotations

from dsse._fragments import NO_OUTLINE
from dsse._paths import AT_RESPONSE, AT_ROOT, CONTENT, DETAIL, FRAGMENT_STATUS, STATUS, route_to
from dsse._tree import MisfitError, describe, write
from dsse._writes import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from dsse._deltas import Delivery
    from dsse._paths import Route

    # The path and op that the next patch inherits, and whether bare strings have been taken as text.
    Scope = tuple[Route, Any, bool]

FRESH_SCOPE: Scope = (AT_ROOT, "SET", False)
_OPS = ("SET", "APPEND", "BATCH")
_PATCH_KEYS = frozenset("pov")


class Patcher:
    __slots__ = ("delivery", "record", "reporter", "scope", "writer")

    def __init__(self, delivery: Delivery) -> None:
        self.delivery = delivery
        self.reporter = delivery.reporter
        self.record = delivery.record
        self.writer = Writer(delivery)
        self.scope = FRESH_SCOPE

    def apply(self, patch: dict[str, Any]) -> None:
        """Applies one frame, and sends its deltas."""
        delivery = self.delivery
        if self.record.outline is NO_OUTLINE:
            delivery.snapshot({"response": {}}, real=False)
        self.scope = self._apply_each((patch,), "", self.scope)
        if delivery.unsettled:
            delivery.settle()

    def _apply_each(self, patches: Iterable[Any], base: str, scope: Scope) -> Scope:
        route, op, loose = scope
        value: Any
        for patch in patches:
            if type(patch) is not dict:
                self.reporter.lost(f"expected a patch in a batch, got {describe(patch)}")
                continue
            path, own_op, value = patch.get("p"), patch.get("o"), patch.get("v")
            kind, earlier_op = type(value), op
            if own_op is not None:
                op, loose = own_op, False
            if path is None:
                if kind is str and not loose:
                    loose = op == "BATCH" or self.writer.takes_no_string(route)
            elif type(path) is str:
                route, loose = route_to(base, path), False
            else:
                self.reporter.lost(f"expected a string as the path, got {describe(path)}")
                continue
            try:
                if kind is str and (loose or (op == "APPEND" and route.role is CONTENT)):
                    self.writer.append_text(None if loose else route, value, not base)
                elif kind is list and ((op == "BATCH" and (own_op or path is None)) or _are_patches(value)):
                    batch = route if path is not None or earlier_op == "BATCH" or base else AT_RESPONSE
                    route = batch if op == "BATCH" else route
                    self._apply_each(value, batch.path or "/", (batch, "SET", False))
                elif value is not None or "v" in patch or op not in _OPS:
                    append = op != "SET" and (
                        (kind is list and op == "APPEND") or self._appends(route, op, value, own_op is None)
                    )
                    if route.role is DETAIL:
                        write(self.record.root, route, append, value)
                    else:
                        self.writer.write(route, append, value, path is None)
            except MisfitError as error:
                self._report_misfit(route, op, value, loose, error)
        return route, op, loose

    def _appends(self, route: Route, op: Any, value: Any, inherited: bool) -> bool:
        """Decides whether an op other than SET is to be applied as an APPEND or as a SET."""
        if op != "APPEND" and op != "BATCH":
            self.reporter.unknown("op", op if type(op) is str else describe(op), {"p": route.path, "o": op, "v": value})
            raise MisfitError("its op is unknown")
        if route.role is STATUS or route.role is FRAGMENT_STATUS:
            return False
        # Hand-written streams leave the op out where only SET makes sense.
        if inherited and not route.vital and (op == "BATCH" or type(value) in (int, float, bool)):
            return False
        if op == "BATCH":
            raise MisfitError(f"a BATCH holds {describe(value)}, not a list of patches")
        return True

    def _report_misfit(self, route: Route, op: Any, value: Any, is_text: bool, error: MisfitError) -> None:
        if is_text or route.vital or self.writer.lacks_fragment(route):
            self.reporter.lost(f"a patch to {route.path[:80]!r} cannot be applied: {error}")
        elif op in _OPS:
            self.reporter.unknown("path", route.name, value)


def _are_patches(items: list[Any]) -> bool:
    """The first item decides, so that a damaged one further on is reported as lost."""
    first = items[0] if items else None
    return type(first) is dict and "v" in first and first.keys() <= _PATCH_KEYS
