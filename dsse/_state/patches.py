"""The protocol's rules for patches."""

from __future__ import annotations

from typing import Any

from dsse._names import BATCH, OPS, SET
from dsse._state.changes import Lost, Unknown
from dsse._state.mending import Write, are_patches, mend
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

    def apply(self, patch: dict[str, Any], message: Message) -> bool:
        """Applies one patch. Returns whether it was a token, so that bare tokens after it go the same way."""
        # A path and an op that are absent or null are inherited.
        own_path, op, value = patch.get("p"), patch.get("o"), patch.get("v")
        if op is None:
            op = self.op
        path = path_to(own_path, self.base) if type(own_path) is str else None
        # A patch with a path, and the op that the wire has there for such a value, needs no mending.
        if (
            path is not None
            and op == path.usual_ops.get(type(value))
            and (type(value) is not list or op == BATCH or not are_patches(value))
        ):
            self.path, self.op = path, op
        elif mended := self._mend(patch, path or self.path, op, message):
            path, op = mended.path, mended.op
        else:
            return False
        if op == BATCH:
            self._apply_batch(path, value, message)
            return False
        if self.written is not None:
            self.written.append(path)
        try:
            return message.write(path, op, value)
        except MisfitError as error:
            _report_misfit(self.path, op, value, error, message)
            return False

    def _apply_batch(self, path: Path, patches: Any, message: Message) -> None:
        """A batch's patches are relative to its path, and inherit in a fresh scope that ends with it."""
        scope = Scope(path, self.written)
        for patch in patches:
            if type(patch) is dict:
                scope.apply(patch, message)
            else:
                message.report(Lost(f"expected a patch in a batch, got {describe(patch)}"))

    def _mend(self, patch: dict[str, Any], path: Path, op: Any, message: Message) -> Write | None:
        """What the next patch inherits is what this one said, and not what it was taken to mean."""
        message.count_path(path)
        follows_batch = self.op == BATCH or self.base != ""
        self.path, self.op = path, op
        try:
            mended = mend(patch, path, op, message, follows_batch=follows_batch)
        except MisfitError as error:
            _report_misfit(path, op, patch.get("v"), error, message)
            return None
        if mended is not None and op == mended.op == BATCH:  # but a batch's base is, even if it was implied
            self.path = mended.path
        return mended

    def start_again(self) -> None:
        self.path, self.op = AT_ROOT, SET


def _report_misfit(path: Path, op: Any, value: Any, error: MisfitError, message: Message) -> None:
    lacks_fragment = path.position is not None and message.fragment_at(path) is None
    if path.is_vital or lacks_fragment:
        message.report(Lost(f"a patch to {path.text[:80]!r} cannot be applied: {error}"))
    elif op in OPS:
        message.report(Unknown("path", path.name, value))
