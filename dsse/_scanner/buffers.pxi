# Bytes: our own growing buffer, and small questions about a range of them.

cdef enum:
    KEPT_CAPACITY = 1024  # a buffer that grew past this is freed once it has been used

cdef struct Buffer:
    uint8_t* start
    Py_ssize_t size
    Py_ssize_t capacity


cdef int grow(Buffer* buffer, Py_ssize_t needed) except -1:
    cdef Py_ssize_t capacity = needed + needed // 2 + 64
    cdef void* moved = PyMem_Realloc(buffer.start, capacity)
    if moved == NULL:
        raise MemoryError
    buffer.start = <uint8_t*>moved
    buffer.capacity = capacity
    return 0


cdef inline int extend(Buffer* buffer, Cursor start, Cursor end) except -1:
    """Adds the range, and leaves room for one more byte."""
    cdef Py_ssize_t needed = buffer.size + (end - start)
    if needed >= buffer.capacity:
        grow(buffer, needed)
    memcpy(buffer.start + buffer.size, start, end - start)
    buffer.size = needed
    return 0


cdef inline void empty(Buffer* buffer) noexcept:
    buffer.size = 0
    if buffer.capacity > KEPT_CAPACITY:
        PyMem_Free(buffer.start)
        buffer.start = NULL
        buffer.capacity = 0


cdef inline bint starts_with(Cursor start, Cursor end, const char* prefix, Py_ssize_t size) noexcept:
    return end - start >= size and memcmp(start, prefix, size) == 0


cdef inline Cursor find(Cursor start, Cursor end, int wanted) noexcept:
    """Returns `end` if the byte is not there."""
    cdef Cursor found = <Cursor>memchr(start, wanted, end - start)
    return end if found == NULL else found


cdef bint contains(Cursor start, Cursor end, const char* wanted, Py_ssize_t size) noexcept:
    start = find(start, end, wanted[0])
    while start < end and not starts_with(start, end, wanted, size):
        start = find(start + 1, end, wanted[0])
    return start < end


cdef inline Cursor after_prefix(Cursor start, Cursor end, bytes prefix) noexcept:
    """Returns NULL if the range does not start with it."""
    cdef Py_ssize_t size = PyBytes_GET_SIZE(prefix)
    return start + size if starts_with(start, end, PyBytes_AS_STRING(prefix), size) else NULL


cdef inline bint is_space(uint8_t byte) noexcept:
    return byte in b" \t\r\n"


cdef inline Cursor skip_spaces(Cursor start, Cursor end) noexcept:
    while start < end and is_space(start[0]):
        start += 1
    return start


cdef inline Cursor trim_spaces(Cursor start, Cursor end) noexcept:
    while start < end and is_space(end[-1]):
        end -= 1
    return end


cdef inline bytes to_bytes(Cursor start, Cursor end):
    return PyBytes_FromStringAndSize(<const char*>start, end - start)
