"""The errors for what cannot be read. Each says what to do instead."""

_EXPECTED = "a body, a path, a file, an iterable of chunks or an HTTP response"


def refuse_impostor(source: object) -> None:
    """Raises for what would pass for a source by its attributes."""
    if isinstance(source, dict):
        raise TypeError("expected the bytes of a response, got a dict; pass the response itself, not its json()")
    if isinstance(source, type):
        raise TypeError(f"expected {_EXPECTED}, got the class {source.__name__} itself")
    if has_every_attribute(source):
        raise TypeError(
            f"expected {_EXPECTED}, got {type(source).__name__}, which answers to any name; "
            "to stand in for a response, pass its body or a list of its chunks"
        )


def has_every_attribute(candidate: object) -> bool:
    """As a mock does. An object whose look-ups fail with other errors cannot be told by its attributes either."""
    try:
        return hasattr(candidate, "no_source_has_this_attribute")
    except Exception:
        return True


def needs_sync(source: object) -> TypeError:
    return _refusal(source, f"this {type(source).__name__} is a sync source: use parse, stream or events")


def needs_async(source: object) -> TypeError:
    return _refusal(source, f"this {type(source).__name__} is an async source: use aparse, astream or aevents")


def unreadable(source: object) -> TypeError:
    hint = "; enter it with `with` first" if hasattr(source, "__enter__") or hasattr(source, "__aenter__") else ""
    return _refusal(source, f"expected {_EXPECTED}, got {type(source).__name__}{hint}")


def _refusal(source: object, message: str) -> TypeError:
    if hasattr(source, "__await__"):
        message = f"this {type(source).__name__} is no response yet: await it, or enter it with `async with`, first"
    return TypeError(message)
