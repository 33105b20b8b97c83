"""What a frame did, as values. A message queues them, and the reading stage acts on them."""

from dataclasses import dataclass
from typing import Any, Literal

from dsse._state.fragments import Fragment


@dataclass(slots=True, eq=False)
class Growth:
    """The answer or the reasoning grew at its end, by `text`."""

    fragment: Fragment
    text: str


# A fragment stands for itself: it is no text, and is new or was touched. The words stand for the flat dialect's tips
# or search, the status, and a change that needed a new index.
Change = Growth | Fragment | Literal["notice", "status", "rewrite"]


@dataclass(frozen=True, slots=True)
class Unknown:
    """Something in a stream that dsse does not know. In a path's `name`, each index is `*`."""

    __module__ = "dsse"
    what: Literal["event", "path", "op", "fragment", "payload"]
    name: str
    payload: Any = None


@dataclass(frozen=True, slots=True)
class Lost:
    """A frame that could not be read or applied, so that text may be missing."""

    cause: str


Finding = Unknown | Lost
