"""A message: DeepSeek's JSON tree, its index, and the queue of what has changed."""

from __future__ import annotations

from typing import Any

from dsse._names import (
    ANSWER,
    APPEND,
    CONTENT,
    CONTENT_FILTER,
    DETAIL,
    FRAGMENTS,
    PROGRESS,
    RESULTS,
    ROOT,
    SET,
    STATUS,
    THINKING,
    TIP,
    TOOL,
    UNKNOWN,
)
from dsse._scanner.core import (
    FREE_TOOL_CHANGES,
    TURN_ITEMS,
    Budget,
    Text,
    count_items,
    plain_copy,
    shallow_copy,
)
from dsse._state import tree
from dsse._state.changes import Change, Finding, Growth, Lost, Unknown
from dsse._state.costs import check_size, count_rewrite
from dsse._state.fragments import FLAT, Fragment, Index, is_filtered
from dsse._state.paths import AT_FRAGMENTS, AT_RESPONSE, Path
from dsse._state.tree import MisfitError, describe


class Message:
    """The one writer of the tree. It calls nobody: a write queues its changes and findings, to be taken later."""

    def __init__(self, root: dict[str, Any], budget: Budget, notes_tools: bool = False) -> None:
        """Without `notes_tools`, what happens to a tool is queued only if it is now the last fragment."""
        self.root = root
        self.index = index = Index(root.get("response", {}))
        self.changes: list[Change] = ["rewrite"]
        self.findings: list[Finding] = [Lost(index.malformed)] if index.malformed else []
        self._budget = budget
        self._notes_tools = notes_tools
        self._lent: set[int] = set()  # the id() of each fragment's node whose insides a delta shares
        self._changes_by_position: dict[int, int] = {}
        self._growing: Fragment | None = None

    def take_changes(self) -> list[Change]:
        changes, self.changes = self.changes, []
        return changes

    def take_findings(self) -> list[Finding]:
        findings, self.findings = self.findings, []
        return findings

    def report(self, finding: Finding) -> None:
        self.findings.append(finding)

    def count_path(self, path: Path) -> None:
        """Each step of a path that goes inside a field may make an object."""
        if not path.is_field:
            self._budget.spend_items(len(path.steps))

    def lend(self, fragment: Fragment) -> dict[str, Any]:
        """Returns the fragment as it is now. The insides are copied only if a later patch would change them."""
        self._lent.add(id(fragment.fields))
        return shallow_copy(fragment.fields)

    def fragment_at(self, path: Path) -> Fragment | None:
        """Returns the fragment that a path goes through, or the flat dialect's text that it names."""
        if path.position is None:
            return self.index.flat.get(path.key) if path.is_field else None
        try:
            return self.index.fragments[path.position]
        except IndexError:
            return None

    def write(self, path: Path, op: str, value: Any) -> bool:
        """Applies a SET or an APPEND, or raises MisfitError. Returns whether it was a token for the end of the text."""
        role = path.role
        if op == SET and path.is_beside_text:  # most patches; the index has their place, so the tree is not walked
            if path.position is None:
                self.index.response[path.field] = value
                if role == RESULTS:
                    self._note_flat(path, op)
                return False
            if self._set_in_fragment(path, path.position, value):
                return False
        if op == APPEND or not path.is_field:
            self._prepare_to_change_inside(path, op)
        if not path.is_vital and role != ROOT:
            self._write_beside_text(path, op, value)
        elif role == CONTENT:
            return self._write_content(path, op, value)
        elif not path.is_field:
            raise MisfitError("there is nothing inside that field")
        elif role == STATUS:
            self._write_status(path, value)
        elif role == FRAGMENTS:
            self._write_fragments(op, value)
        elif role == ROOT:
            self._write_root(op, value)
        else:
            self._write_structure(path, op, value)
        return False

    def _write_content(self, path: Path, op: str, value: Any) -> bool:
        fragment = self.fragment_at(path)
        if fragment is not None and type(value) is str and path.is_field and self._ends_its_channel(fragment):
            if op == APPEND or value.startswith(str(fragment.text)):
                token = value if op == APPEND else value[len(fragment.text) :]
                self._turn_to(fragment)
                fragment.text.append(token)
                fragment.fields[fragment.key] = fragment.text
                self.changes.append(Growth(fragment, token))
                return op == APPEND
        if op == APPEND and value is None:
            return False
        if fragment is None and path.position is not None:
            raise MisfitError(f"there is no item {path.position}")
        if fragment is not None and fragment.kind in (TIP, TOOL, UNKNOWN):
            tree.write(self.root, path, op, value)
            if fragment.kind == TIP:
                self.changes.append(fragment)
        elif path.is_field and (value is None or type(value) is str):
            self._rewrite(path, op, value)
        else:
            raise MisfitError(f"expected text, got {describe(value)}")
        return False

    def _turn_to(self, fragment: Fragment) -> None:
        """Tokens are free, but going back and forth between two texts makes an encoder open a block for each."""
        if self._growing is not None and self._growing is not fragment:
            self._budget.spend_items(TURN_ITEMS)
        self._growing = fragment

    def _ends_its_channel(self, fragment: Fragment) -> bool:
        channel = self.index.channels.get(fragment.kind)
        return channel is not None and channel[-1] is fragment and not self.index.is_withheld

    def _set_in_fragment(self, path: Path, position: int, value: Any) -> bool:
        """Returns False if there is no such fragment, or it is no object."""
        try:
            fragment = self.index.fragments[position]
            fragment.fields[path.field] = value
        except (IndexError, TypeError):
            return False
        if fragment.kind == TOOL:
            self._note_tool(fragment, path, SET)
        return True

    def _write_beside_text(self, path: Path, op: str, value: Any) -> None:
        tree.write(self.root, path, op, value)
        if path.role == UNKNOWN:
            self.report(Unknown("path", path.name, plain_copy(value)))
        elif path.position is None:
            if path.role != DETAIL:
                self._note_flat(path, op)
        elif (fragment := self.fragment_at(path)) is not None and fragment.kind == TOOL:
            self._note_tool(fragment, path, op)

    def _note_flat(self, path: Path, op: str) -> None:
        self.changes.append("notice")
        if path.role == RESULTS:
            self._note_results(FLAT, path, op)

    def _note_tool(self, fragment: Fragment, path: Path, op: str) -> None:
        if path.role == PROGRESS:
            self._count_change(fragment)
            if self._notes_tools:
                self.changes.append(fragment)
        elif path.role == RESULTS:
            self._note_results(fragment.position, path, op)

    def _note_results(self, position: int, path: Path, op: str) -> None:
        is_inside = not path.is_field or path.key == "result"
        if is_inside:  # so a small frame has them all read again
            self._budget.spend_items(len(self.index.results(position)))
        self.index.note_results(position, replaced=is_inside or op == SET)

    def _count_change(self, fragment: Fragment) -> None:
        counts = self._changes_by_position
        count = counts[fragment.position] = counts.get(fragment.position, 0) + 1
        if count > FREE_TOOL_CHANGES:
            self._budget.spend_items(count_items(fragment.fields))

    def _write_status(self, path: Path, status: Any) -> None:
        if status is not None and type(status) is not str:
            raise MisfitError(f"expected a string, got {describe(status)}")
        index = self.index
        index.response[path.field] = status
        if (status == CONTENT_FILTER or index.is_filtered) and is_filtered(index.response) != index.is_filtered:
            self._index_again()
        elif path.field == "status":
            index.note_status(status)
            self.changes.append("status")

    def _write_fragments(self, op: str, nodes: Any) -> None:
        if type(nodes) is not list:
            raise MisfitError(f"expected a list of fragments, got {describe(nodes)}")
        index = self.index
        if op == SET or index.is_withheld:
            self._rewrite(AT_FRAGMENTS, op, nodes)
            return
        tree.write(self.root, AT_FRAGMENTS, APPEND, nodes)
        for fragment in index.extend(nodes):
            if fragment.kind == ANSWER or fragment.kind == THINKING:
                self._growing = fragment
                self.changes.append(Growth(fragment, str(fragment.text)))
            elif self._notes_tools or fragment.kind != TOOL or fragment is index.fragments[-1]:
                self.changes.append(fragment)
        if index.templates:
            self._index_again()
        elif index.malformed:
            self.report(Lost(index.malformed))
        check_size(index)

    def _write_root(self, op: str, value: Any) -> None:
        """Only a snapshot may replace the root. Other objects add their keys to it."""
        if type(value) is not dict:
            self.report(Unknown("payload", "v", {"v": value}))
            return
        for key, item in value.items():
            if key != "response":
                self.root[key] = item
                self.report(Unknown("path", key, plain_copy(item)))
            elif type(item) is dict and op == SET:
                self._rewrite(AT_RESPONSE, SET, item)
            else:
                self.report(Lost(f"`response` cannot take {describe(item)}"))

    def _write_structure(self, path: Path, op: str, value: Any) -> None:
        if path.key not in ("id", "type") and type(value) is not dict:
            raise MisfitError(f"expected an object, got {describe(value)}")
        if path.key == len(self.index.fragments):
            self._write_fragments(APPEND, [value])
            return
        if path.key == "type" and (fragment := self.fragment_at(path)) is not None:
            self._count_change(fragment)
            self._take_back(fragment)  # as text, its references would be extended in place
        self._rewrite(path, op, value)

    def _rewrite(self, path: Path, op: str, value: Any) -> None:
        """Applies a write that can change any text. The old index keeps the text as it was."""
        if op == APPEND and type(value) is str and type(old := tree.find(self.root, path)) is Text:
            op, value = SET, str(old) + value
        tree.write(self.root, path, op, value)
        self._index_again()

    def _index_again(self) -> None:
        self.index = index = Index(self.root["response"])
        self.changes.append("rewrite")
        if index.malformed:
            self.report(Lost(index.malformed))
        count_rewrite(index, self._budget)

    def _prepare_to_change_inside(self, path: Path, op: str) -> None:
        if self._lent and path.position is not None and (fragment := self.fragment_at(path)) is not None:
            self._take_back(fragment)
        if path.is_name and op == APPEND:
            self._budget.spend_rework(len(tree.string_in(tree.find(self.root, path)) or ""))

    def _take_back(self, fragment: Fragment) -> None:
        if id(fragment.fields) in self._lent:
            self._lent.remove(id(fragment.fields))
            fragment.fields.update(plain_copy(fragment.fields))
