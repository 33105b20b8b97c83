"""Reads and writes the JSON tree. It knows nothing of fragments."""

from __future__ import annotations

from typing import Any

from dsse._names import APPEND
from dsse._scanner.core import Text
from dsse._state.paths import Path, Step


class MisfitError(Exception):
    """A patch does not fit the tree, which is left as it was."""


def string_in(node: object) -> str | None:
    """Returns the string that a node holds, if it holds one."""
    if type(node) is str:
        return node
    return str(node) if type(node) is Text else None


def id_in(node: object, default: int | str | None = None) -> int | str | None:
    """Ids are integers on the wire, and strings in sanitised recordings."""
    return node if type(node) is int else string_in(node) or default


def find(root: dict[str, Any], path: Path) -> Any:
    """Returns the node at a path, or None."""
    node: Any = root
    for step, segment in zip(path.steps, path.segments, strict=True):
        if type(node) is dict:
            node = node.get(segment)
        elif type(node) is list and type(step) is int and -len(node) <= step < len(node):
            node = node[step]
        else:
            return None
    return node


def write(root: dict[str, Any], path: Path, op: str, value: Any) -> None:
    """Applies a SET or an APPEND below the root."""
    parent: Any = root
    key = path.key
    try:
        for step in path.parents:
            parent = parent[step]
    except (LookupError, TypeError):
        parent = None
    if type(parent) is not dict or type(key) is not str:
        parent, key = _make_room(root, path)
    if op != APPEND:
        parent[key] = value
        return
    old = parent.get(key) if type(parent) is dict else parent[key]
    if old is None:
        parent[key] = value
    elif type(old) is list and type(value) is list:
        old += value
    elif type(value) is str and type(old) in (str, Text):
        if type(old) is str:
            old = parent[key] = Text(old)
        old.append(value)
    elif value is not None:
        raise MisfitError(f"{describe(value)} cannot be appended to {describe(old)}")


def _make_room(root: dict[str, Any], path: Path) -> tuple[Any, Step]:
    """Walks with care, making what is missing. Returns the container to write in, and the key."""
    node: Any = root
    last = len(path.steps) - 1
    for depth, step in enumerate(path.steps):
        if type(node) is dict:
            key: Step = path.segments[depth]
            child = node.get(key)
        elif type(node) is not list or type(step) is not int:
            raise MisfitError(f"{describe(node)} has no {step!r}")
        elif step == len(node) and depth == last:
            node.append(None)
            key = step
        elif -len(node) <= step < len(node):
            key, child = step, node[step]
        else:
            raise MisfitError(f"there is no item {step}")
        if depth == last:
            break
        if child is None:
            child = node[key] = _new_parent(path.steps[depth + 1 :])
        node = child
    return node, key


def _new_parent(steps: list[Step]) -> dict[str, Any] | list[Any]:
    """Checks all the steps that remain, so that a patch that fails leaves nothing behind."""
    for step in steps[:-1] if steps[-1] == 0 else steps:
        if type(step) is int:
            raise MisfitError(f"there is no item {step}")
    return [] if steps[0] == 0 else {}


_TYPE_NAMES = {dict: "an object", list: "a list", str: "a string", Text: "a string", bool: "a boolean"}


def describe(node: object) -> str:
    return "null" if node is None else _TYPE_NAMES.get(type(node), "a number")
