"""The errors for what cannot be read. Each says what to do instead."""


def refuse_dict(source: object) -> None:
    if isinstance(source, dict):
        raise TypeError("expected the bytes of a response, got a dict; pass the response itself, not its json()")


def needs_sync(source: object) -> TypeError:
    return _refusal(source, f"this {type(source).__name__} is a sync source: use parse, stream or events")


def needs_async(source: object) -> TypeError:
    return _refusal(source, f"this {type(source).__name__} is an async source: use aparse, astream or aevents")


def unreadable(source: object) -> TypeError:
    hint = "; enter it with `with` first" if hasattr(source, "__enter__") or hasattr(source, "__aenter__") else ""
    expected = "a body, a path, a file, an iterable of chunks or an HTTP response"
    return _refusal(source, f"expected {expected}, got {type(source).__name__}{hint}")


def _refusal(source: object, message: str) -> TypeError:
    if hasattr(source, "__await__"):
        message = f"this {type(source).__name__} is no response yet: await it, or enter it with `async with`, first"
    return TypeError(message)
