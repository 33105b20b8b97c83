"""Reads Playwright's responses, which give their body only when it is complete."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from dsse._inputs.aliases import Chunk


def read_whole(response: Any) -> Iterator[Chunk]:
    yield response.body()


async def aread_whole(response: Any) -> AsyncIterator[Chunk]:
    yield await response.body()


def ungarbled(response: Any) -> Any:
    """Returns the response, if its body can be trusted."""
    if not hasattr(response, "from_service_worker"):  # only a page's Response has it; an APIResponse skips the browser
        return response
    content_type = str(response.headers.get("content-type")).lower()
    if content_type.startswith("text/event-stream") and "utf-8" not in content_type:
        raise ValueError(
            "this stream does not declare charset=utf-8, so Chromium garbles the body that it gives Playwright; "
            "copy the stream inside the page and feed it to a Parser instead"
        )
    return response
