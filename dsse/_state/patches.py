"""The protocol's rules for patches."""

from __future__ import annotations

from typing import Any

from dsse._names import BATCH, OPS, SET
from dsse._state.changes import Lost, Unknown
from dsse._state.mending import USUAL_OPS, Write, mend
from dsse._state.message import Message
from dsse._state.paths import AT_ROOT, Path, path_to
from dsse._state.tree import MisfitError, describe


class Scope:
    """The patches of one response, or of one batch, which inherit from each other.

    `written` collects the path of each patch that is no batch, for whoever observes the parser.
    """

    __slots__ = ("base", "op", "path", "written")

    def __init__(self, batch: Path | None = None, written: list[Path] | None = None) -> None:
        self.base = "" if batch is None else batch.text or "/"
        self.path = batch or AT_ROOT
        self.op: Any = SET
        self.written = written

    def apply(self, patch: Any, message: Message) -> bool:
        """Applies one patch. Returns whether it was a token, so that bare tokens after it go the same way."""
        if type(patch) is not dict:
            message.report(Lost(f"expected a patch in a batch, got {describe(patch)}"))
            return False
        # A path and an op that are absent or null are inherited.
        own_path, own_op, value, earlier_op = patch.get("p"), patch.get("o"), patch.get("v"), self.op
        if own_op is not None:
            self.op = own_op
        if type(own_path) is str:
            self.path = path_to(own_path, self.base)
        elif own_path is not None:
            message.report(Lost(f"expected a string as the path, got {describe(own_path)}"))
            return False
        path, op = self.path, self.op
        try:
            if own_path is None or op != USUAL_OPS[path.role].get(type(value), ()) or path.may_be_alias:
                mended = mend(patch, path, op, message, follows_batch=earlier_op == BATCH or self.base != "")
                if mended is None:
                    return False
                if op == mended.op == BATCH:
                    self.path = mended.path
                path, op = mended.path, mended.op
            if op != BATCH:
                if self.written is not None:
                    self.written.append(path)
                return message.write(path, op, value)
        except MisfitError as error:
            _report_misfit(self.path, op, value, error, message)
            return False
        # A batch's patches are relative to its path, and inherit in a fresh scope that ends with it.
        scope = Scope(path, self.written)
        for inner in value:  # type: ignore[union-attr]  # mending has made sure that it is a list
            scope.apply(inner, message)
        return False

    def start_again(self) -> None:
        self.path, self.op = AT_ROOT, SET

    def resume(self, after: Write) -> None:
        """Takes note of a patch that the scanner has applied by a shortcut."""
        self.path, self.op = after.path, after.op


def _report_misfit(path: Path, op: Any, value: Any, error: MisfitError, message: Message) -> None:
    lacks_fragment = path.position is not None and message.fragment_at(path) is None
    if path.is_vital or lacks_fragment:
        message.report(Lost(f"a patch to {path.text[:80]!r} cannot be applied: {error}"))
    elif op in OPS:
        message.report(Unknown("path", path.name, value))
