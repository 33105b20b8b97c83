# The way into and out of orjson.

cdef enum:
    FEW_ITEMS = 1000

cdef struct Shape:
    Py_ssize_t items  # opening brackets and commas
    Py_ssize_t depth  # or more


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


cdef Shape exact_shape(Cursor at, Cursor end) noexcept:
    """Stops where the first list or object closes, as a decoder does."""
    cdef Shape shape = Shape(0, 0)
    cdef Py_ssize_t depth = 0
    while at < end:
        if at[0] == c'"':
            at = closing_quote(at + 1, end)
            if at == end:
                break
        elif at[0] in b"{[":
            depth += 1
            shape.items += 1
            shape.depth = max(shape.depth, depth)
        elif at[0] in b"}]":
            depth -= 1
            if depth <= 0:
                break
        elif at[0] == c",":
            shape.items += 1
        at += 1
    return shape


cdef inline Shape shape_of(Cursor start, Cursor end) noexcept:
    """Finding the strings costs half as much as decoding them. So where there are few items, theirs count too."""
    cdef Shape shape = Shape(0, 0)
    cdef Cursor at = start
    cdef uint8_t openers, commas
    cdef Py_ssize_t i, size
    while at < end:
        size = min(end - at, 240)  # so that the counts fit a byte, and the compiler vectorises the loop
        openers = commas = 0
        for i in range(size):
            openers += (at[i] | 0x20) == c"{"  # which folds [ into {
            commas += at[i] == c","
        shape.depth += openers
        shape.items += openers + commas
        if shape.depth > DEEPEST or shape.items > FEW_ITEMS:
            return exact_shape(start, end)
        at += size
    return shape


cdef inline object decode_json(Cursor start, Cursor end):
    """Returns None if the range is not JSON."""
    try:
        return loads(to_bytes(start, end))
    except JSONDecodeError:
        return None


def spend_json(bytes payload not None, Py_ssize_t start, Budget budget not None):
    """Counts the JSON value at `start` against the budget, as must be done before it is decoded."""
    cdef Cursor at = <Cursor>PyBytes_AS_STRING(payload)
    cdef Py_ssize_t size = PyBytes_GET_SIZE(payload)
    cdef Shape shape = exact_shape(at + min(max(start, 0), size), at + size)
    budget.spend_frame(shape.items, shape.depth)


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
