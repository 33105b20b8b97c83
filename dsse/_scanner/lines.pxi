# Chunks to lines, within the limits. Both parsers build on this.

cdef enum Unit:  # what one piece of input is
    CHUNK
    LINE
    PAYLOAD


class EndOfReply(Exception):
    """The reader raises it when it wants no more input, although nothing is wrong."""


cdef inline Cursor field_value(Cursor start, Cursor end, const char* name, Py_ssize_t size) noexcept:
    """Returns where the value starts if the line is this field, else NULL."""
    if not starts_with(start, end, name, size):
        return NULL
    start += size
    if start == end:
        return end
    if start[0] != c":":
        return NULL
    return start + 2 if end - start > 1 and start[1] == c" " else start + 1


cdef inline Cursor skip_bom(Cursor start, Cursor end) noexcept:
    return start + 3 if starts_with(start, end, b"\xef\xbb\xbf", 3) else start


@cython.no_gc_clear  # the methods rely on `outbox` and `budget` for as long as the object exists
cdef class LineScanner:
    """The framing that both parsers share."""

    cdef Outbox outbox
    cdef Budget budget
    cdef Buffer tail  # a line whose end has not come
    cdef Buffer data  # the open event's data lines, each followed by LF
    cdef str name  # the open event's, or None
    cdef bint after_cr  # an LF now would be the second half of a line end
    cdef bint busy  # guards all of the above: Python code runs while pointers into them are live
    cdef bint in_round
    cdef bint stopped  # a fatal error sticks
    cdef bint skimming  # bare tokens may come next, so `skim` is worth a try
    cdef void* reading_stream  # the stream that the open round belongs to; only ever compared

    def __dealloc__(self):
        PyMem_Free(self.tail.start)
        PyMem_Free(self.data.start)

    # What a parser provides.

    cdef int on_line(self, Cursor start, Cursor end) except -1:
        raise NotImplementedError

    cdef int on_payload(self, Cursor start, Cursor end) except -1:
        raise NotImplementedError

    cdef Cursor skim(self, Cursor start, Cursor end) except NULL:
        """Consumes whole lines on the hot path, and returns where it stopped."""
        return start

    cdef int on_begin(self, int http_status) except -1:
        return 0

    cdef int on_last_line(self) except -1:
        return 0

    cdef int on_end(self, bint interrupted) except -1:
        return 0

    cdef int on_halt(self, object error) except -1:
        return 0

    cdef int on_close(self) except -1:
        return 0

    cdef int is_healthy(self) except -1:
        """Whether the open round looks like a stream that is going well."""
        return False

    cdef int forgives(self, object error) except -1:
        """Whether the source's exception came too late to matter."""
        return False

    cdef int raise_failure(self) except -1:
        return 0

    # Rounds.

    @cython.final
    cdef inline int enter(self) except -1:
        if self.outbox is None:
            raise RuntimeError("this parser's __init__ was not called")
        if self.busy:
            raise RuntimeError("this parser is already running: it was re-entered, or is used by two threads or tasks")
        self.busy = True
        return 0

    cdef int begin_round(self, int http_status) except -1:
        if self.reading_stream != NULL or http_status not in (0, 200):  # the open round's reader walked away
            self.end_round(True)
        if not self.in_round:
            try:
                self.on_begin(http_status)
            except MemoryError:
                self.halt(None)
                raise
            self.in_round = True
            self.budget.line = 0
        return 0

    cdef int end_round(self, bint interrupted) except -1:
        self.reading_stream = NULL
        if not self.in_round:
            return 0
        self.in_round = False
        try:
            if not self.stopped:
                self.on_last_line()
        except BrokenStreamError as error:
            self.halt(error)
        except EndOfReply:
            self.stopped = True
        except BaseException:
            self.halt(None)
            raise
        finally:
            self.forget_event()
            self.on_end(interrupted)
            self.skimming = False
        return self.outbox.run_deferred()

    cdef void forget_event(self) noexcept:
        empty(&self.tail)
        empty(&self.data)
        self.name = None
        self.after_cr = False

    cdef int halt(self, object error) except -1:
        """Whatever stopped a scan, the rest of that piece is lost, so nothing after it may count.

        `error` is what the input did wrong, or None if some other exception is on its way to the caller.
        """
        self.stopped = True
        self.forget_event()
        return self.on_halt(error)

    # Input.

    @cython.final
    cdef list feed_unit(self, object piece, Unit unit, str name):
        self.enter()
        try:
            if not self.in_round or self.reading_stream != NULL:
                self.begin_round(0)
            if unit == PAYLOAD:
                self.name = name
            self.take(piece, unit)
            return self.outbox.drain()
        finally:
            self.busy = False

    @cython.final
    cdef inline int take(self, object piece, Unit unit) except -1:
        cdef bint taken = False
        if type(piece) is not bytes and not isinstance(piece, str) and not PyObject_CheckBuffer(piece):
            raise TypeError(f"expected bytes, another buffer or str, got {type(piece).__name__}")
        try:  # unlike `except`, `finally` costs nothing while all goes well
            if type(piece) is bytes:
                self.take_range(<Cursor>PyBytes_AS_STRING(piece), PyBytes_GET_SIZE(piece), unit)
            elif isinstance(piece, str):
                self.take_str(piece, unit)
            else:
                self.take_buffer(piece, unit)
            taken = True
        finally:
            if not taken:
                self.halt(None)
        return self.outbox.run_deferred()

    cdef int take_str(self, object piece, Unit unit) except -1:
        if PyUnicode_IS_ASCII(piece):
            return self.take_range(<Cursor>PyUnicode_DATA(piece), PyUnicode_GET_LENGTH(piece), unit)
        # A lone surrogate becomes bad UTF-8, and is reported as that.
        encoded = PyUnicode_AsEncodedString(piece, NULL, "surrogatepass")
        return self.take_range(<Cursor>PyBytes_AS_STRING(encoded), PyBytes_GET_SIZE(encoded), unit)

    cdef int take_buffer(self, object piece, Unit unit) except -1:
        cdef Py_buffer view
        try:
            PyObject_GetBuffer(piece, &view, PyBUF_SIMPLE)  # while we hold it, it cannot be resized
        except (BufferError, ValueError):  # not contiguous
            PyObject_GetBuffer(memoryview(piece).tobytes(), &view, PyBUF_SIMPLE)
        try:
            return self.take_range(<Cursor>view.buf if view.len else <Cursor>b"", view.len, unit)
        finally:
            PyBuffer_Release(&view)

    @cython.final
    cdef inline int take_range(self, Cursor start, Py_ssize_t size, Unit unit) except -1:
        cdef Cursor end = start + size
        if self.stopped:
            return 0
        if unit == CHUNK and self.can_skim():  # most live chunks are one token, and end here
            start = self.skim(start, end)
            if start == end:
                return 0
        return self.take_rest(start, end, unit)

    @cython.final
    cdef int take_rest(self, Cursor start, Cursor end, Unit unit) except -1:
        try:
            if unit == PAYLOAD:
                self.count_line(end - start, 1)
                self.on_payload(start, end)
            else:
                self.scan(start, end, unit == LINE and (start == end or end[-1] not in b"\r\n"))
                self.after_cr &= unit == CHUNK
        except BrokenStreamError as error:
            self.halt(error)
        except EndOfReply:
            self.stopped = True
        return 0

    @cython.final
    cdef inline bint can_skim(self) noexcept:
        return self.skimming and self.tail.size == 0 and not self.after_cr

    @cython.final
    cdef inline int scan(self, Cursor at, Cursor end, bint ends_line) except -1:
        """With `ends_line`, a line ends at `end` although no line end is there."""
        cdef Cursor line_end, lf = NULL, cr = NULL
        while at < end or ends_line:
            if self.after_cr:
                self.after_cr = False
                if at < end and at[0] == c"\n":
                    self.budget.spend_bytes(1)
                    at += 1
                    continue
            if self.can_skim() and not ends_line:
                at = self.skim(at, end)
                if at == end:
                    break
            if at == end or at[0] == c"\n":
                line_end = at
            else:  # each search is remembered, or a chunk with only one kind of line end would be quadratic
                if lf == NULL or lf < at:
                    lf = find(at, end, c"\n")
                if cr == NULL or cr < at:
                    cr = find(at, end, c"\r")
                line_end = min(lf, cr)
            if line_end == end and not ends_line:
                self.count_line(end - at, 0)
                return extend(&self.tail, at, end)
            self.finish_line(at, line_end)
            if line_end == end:
                break
            self.after_cr = line_end[0] == c"\r"
            at = line_end + 1
        return 0

    @cython.final
    cdef inline int finish_line(self, Cursor start, Cursor end) except -1:
        self.count_line(end - start, 1)
        if self.tail.size == 0:
            return self.on_line(start, end)
        extend(&self.tail, start, end)
        self.on_line(self.tail.start, self.tail.start + self.tail.size)
        empty(&self.tail)
        return 0

    @cython.final
    cdef inline int count_line(self, Py_ssize_t size, int line_ends) except -1:
        """Checks more of a line before it is buffered. The limit that a byte-by-byte reader meets first wins."""
        cdef int64_t room = max(self.budget.max_event_bytes - self.data.size - self.tail.size, 0)
        self.budget.line += self.tail.size == 0
        if size > room and room < self.budget.bytes_left:
            raise LimitError(f"a line or an event is longer than max_event_bytes={self.budget.max_event_bytes}")
        return self.budget.spend_bytes(size + line_ends)

    @cython.final
    cdef inline int add_data(self, Cursor start, Cursor end) except -1:
        extend(&self.data, start, end)
        self.data.start[self.data.size] = c"\n"
        self.data.size += 1
        return 0
