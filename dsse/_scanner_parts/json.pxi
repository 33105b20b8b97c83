# The way into and out of orjson.

cdef enum:
    DEEPEST = 100

MAX_DEPTH = DEEPEST


cdef bint nests_too_deeply(Cursor at, Cursor end) noexcept:
    cdef Py_ssize_t i, depth = 0
    cdef uint32_t openers = 0
    cdef bint quoted = False
    if end - at <= DEEPEST:
        return False
    for i in range(end - at):  # written so that the compiler vectorises it; | 0x20 folds [ into {
        openers += (at[i] | 0x20) == c"{"
    if openers <= DEEPEST:
        return False
    i = 0
    while i < end - at and depth <= DEEPEST:
        if at[i] == c'"':
            quoted = not quoted
        elif quoted:
            i += at[i] == c"\\"
        else:
            depth += ((at[i] | 0x20) == c"{") - ((at[i] | 0x20) == c"}")
        i += 1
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
