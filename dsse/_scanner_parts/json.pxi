# The way into and out of orjson.

cdef enum:
    DEEPEST = 100

MAX_DEPTH = DEEPEST


cdef inline Cursor closing_quote(Cursor start, Cursor end) noexcept:
    """`start` is just inside a string. Returns `end` if the string does not close."""
    cdef Cursor before, quote = find(start, end, c'"')
    while quote < end:
        before = quote
        while before > start and before[-1] == c"\\":
            before -= 1
        if (quote - before) % 2 == 0:
            break
        quote = find(quote + 1, end, c'"')
    return quote


cdef bint nests_too_deeply(Cursor at, Cursor end) noexcept:
    cdef Py_ssize_t i, depth = 0, openers = 0
    cdef Cursor block = at
    cdef uint8_t in_block
    while end - block >= 64 and openers <= DEEPEST:
        in_block = 0
        for i in range(64):  # written so that the compiler vectorises it; | 0x20 folds [ into {
            in_block += (block[i] | 0x20) == c"{"
        openers += in_block
        block += 64
    if openers + (end - block) <= DEEPEST:
        return False
    while at < end and depth <= DEEPEST:
        if at[0] == c'"':
            at = closing_quote(at + 1, end)
            if at == end:
                break
        else:
            depth += ((at[0] | 0x20) == c"{") - ((at[0] | 0x20) == c"}")
        at += 1
    return depth > DEEPEST


cdef dict read_object(Cursor start, Cursor end):
    """Returns None unless the range, which has no white space around it, is one whole JSON object."""
    if start == end or start[0] != c"{":
        return None
    # Before orjson, which reports very deep nesting as bad JSON.
    if nests_too_deeply(start, end):
        raise LimitError(f"a frame is nested more than {DEEPEST} levels deep")
    if end[-1] != c"}":
        return None
    try:
        return loads(to_bytes(start, end))
    except JSONDecodeError:
        return None


def load_object(bytes payload not None):
    """Returns the JSON object that `payload` is, or None. Raises LimitError if it nests too deeply."""
    cdef Cursor start = <Cursor>PyBytes_AS_STRING(payload)
    cdef Cursor end = trim_spaces(start, start + PyBytes_GET_SIZE(payload))
    return read_object(skip_spaces(start, end), end)


cpdef bytes dump_line(object value):
    """Returns JSON that is one line for every reader: str.splitlines, and so httpx, also splits at these three."""
    cdef bytes line = dumps(value)
    cdef Cursor at = <Cursor>PyBytes_AS_STRING(line)
    cdef Py_ssize_t i
    for i in range(PyBytes_GET_SIZE(line) - 1):
        if (at[i] == 0xE2 and at[i + 1] == 0x80 and at[i + 2] | 1 == 0xA9) or (at[i] == 0xC2 and at[i + 1] == 0x85):
            line = line.replace(b"\xe2\x80\xa8", b"\\u2028").replace(b"\xe2\x80\xa9", b"\\u2029")
            return line.replace(b"\xc2\x85", b"\\u0085")
    return line
