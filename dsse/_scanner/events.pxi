# Lines to events, by the WHATWG standard ("Interpreting an event stream").

cdef enum:
    RETRY_DIGITS = 640  # the most that int() takes under any setting


cdef class EventParser(LineScanner):
    """Parses any Server-Sent Events stream, by the WHATWG standard. It does no I/O.

    A line or an event longer than `max_event_bytes` stops it: the events before that are returned,
    and each later call raises `LimitError`.
    """

    cdef readonly str last_event_id
    """The id to send as Last-Event-ID on reconnecting, or ""."""
    cdef readonly object retry
    """The reconnection time in milliseconds, or None."""
    cdef str pending_id
    cdef str failure

    def __cinit__(self):
        self.outbox = Outbox(collecting=True, wants_tools=False)
        self.budget = Budget(MAX_EVENT_BYTES, INT64_MAX)
        self.last_event_id = self.pending_id = ""

    def __init__(self, *, max_event_bytes=MAX_EVENT_BYTES):
        self.budget.max_event_bytes = checked_limit("max_event_bytes", max_event_bytes)

    def feed(self, chunk):
        """Takes bytes, another buffer or str, cut anywhere. Returns the events that it completes."""
        self.raise_failure()
        return self.feed_unit(chunk, CHUNK, None)

    def end(self):
        """Ends the connection, dropping an unfinished event as the standard asks. Another may follow."""
        self.enter()
        try:
            self.end_round(False)
            self.raise_failure()
            return self.outbox.drain()
        finally:
            self.busy = False

    cdef int on_line(self, Cursor start, Cursor end) except -1:
        if self.budget.line == 1:
            start = skip_bom(start, end)
        if start == end:
            return self.dispatch()
        cdef Cursor value = field_value(start, end, b"data", 4)
        if value != NULL:
            return self.add_data(value, end)
        return self.on_rare_field(start, end)

    cdef int on_rare_field(self, Cursor start, Cursor end) except -1:
        cdef Cursor value = field_value(start, end, b"event", 5)
        if value != NULL:
            self.name = decode(value, end) or None
        value = field_value(start, end, b"id", 2)
        if value != NULL and find(value, end, 0) == end:
            self.pending_id = decode(value, end)
        value = field_value(start, end, b"retry", 5)
        if value != NULL:
            digits = to_bytes(value, end)
            significant = digits.lstrip(b"0")
            if digits.isdigit() and len(significant) <= RETRY_DIGITS:
                self.retry = int(significant or 0)
        return 0

    @cython.final
    cdef inline int dispatch(self) except -1:
        cdef Event event
        self.last_event_id = self.pending_id
        if self.data.size:
            event = Event.__new__(Event)
            event.event = MESSAGE if self.name is None else self.name
            event.data = decode(self.data.start, self.data.start + self.data.size - 1)
            event.id = self.last_event_id
            event.retry = self.retry
            empty(&self.data)
            self.outbox.push(event)
        self.name = None
        return 0

    cdef int on_end(self, bint interrupted) except -1:
        self.pending_id = self.last_event_id
        return 0

    cdef int on_halt(self, object error) except -1:
        if error is not None:
            self.failure = f"line {self.budget.line}: {error}"
        return 0

    cdef int raise_failure(self) except -1:
        if self.failure is not None:
            raise LimitError(self.failure)
        if self.stopped:
            raise BrokenStreamError("an exception interrupted the parser, so part of the input was not read")
        return 0
