"""The messages of one chat. Regenerating a reply or editing a prompt starts a branch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

ROOT = object()  # the parent of a chat's first prompt


class Tree:
    """A file may show only a part of it, so a message's parent may be unknown."""

    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}
        self._prompts: dict[Hashable, str] = {}
        self._current: Hashable = None

    def add(self, message: Hashable, parent: Hashable, prompt: str | None = None) -> None:
        """None stands for what is unknown."""
        if message is not None and parent is not None:
            self._parents[message] = parent
        if message is not None and prompt is not None:
            self._prompts[message] = prompt

    def add_beside(self, message: Hashable, sibling: Hashable) -> None:
        if sibling is not None:
            self.add(message, self._parents.setdefault(sibling, self._parents.get(message, object())))

    def move_to(self, message: Hashable) -> None:
        if message is not None:
            self._current = message

    def prompt_of(self, reply: Hashable) -> str | None:
        return self._prompts.get(self._parents.get(reply))

    def superseded(self) -> set[Hashable]:
        """Returns the messages that branch off the way to the current one."""
        way, message = set(), self._current if self._current in self._parents else None
        while message is not None and message not in way:
            way.add(message)
            message = self._parents.get(message)
        children = defaultdict(list)
        for child, parent in self._parents.items():
            if child not in way:
                children[parent].append(child)
        reached = list(way)
        for message in reached:
            reached += children.pop(message, ())
        return set(reached) - way
