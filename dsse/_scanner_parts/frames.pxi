# Lines to frames, with the leniency that recordings need. What a frame means is for the Python reader.

cdef inline str event_name(object name):
    return None if name is MESSAGE or not name or name == MESSAGE else exact(name)


cdef class FrameScanner(LineScanner):
    """The compiled half of `Parser`."""

    cdef readonly object _reader
    cdef object read_frame  # bound once

    def _attach(self, make_reader, markers, max_event_bytes, max_stream_bytes):
        if self._reader is not None:
            raise RuntimeError("this parser is already set up; make a new one")
        self.max_event_bytes = checked_limit("max_event_bytes", max_event_bytes)
        self.meter.limit = self.meter.left = checked_limit("max_stream_bytes", max_stream_bytes)
        reader = make_reader(self.outbox, self.meter, markers, self.max_event_bytes)
        self.read_frame = reader.frame
        self._reader = reader

    def feed(self, chunk):
        """Takes bytes, another buffer or str, cut anywhere. Returns the deltas that it completes.

        Bad input never raises here: it shows in `reply.outcome`, and `end` raises it.
        """
        return self.feed_unit(chunk, CHUNK, None)

    def feed_line(self, line):
        """Takes one line, with or without its line end. Returns its deltas."""
        return self.feed_unit(line, LINE, None)

    def feed_event(self, data, event="message"):
        """Takes the payload of an event that something else framed. Returns its deltas."""
        return self.feed_unit(data, PAYLOAD, event_name(event))

    def end(self, *, bint check=True):
        """Says that this HTTP response is over; another may follow. Returns the last deltas.

        With `check`, it raises unless the reply is finished or filtered. The next call then returns those deltas.
        """
        self.enter()
        try:
            if not self.in_round and (self._reader is None or not self._reader.record.ended):
                self.begin_round(0)  # nothing was ever fed: an empty body
            self.end_round(self.reading_stream != NULL)
            if check:
                self.raise_failure()
            return self.outbox.drain()
        finally:
            self.busy = False

    cdef Cursor skim(self, Cursor start, Cursor end) except NULL:
        if self.name is not None or self.data.size:
            return start
        if end - start > self.meter.left:
            end = start + self.meter.left
        end = take_tokens(self.outbox, start, end, self.max_event_bytes, &self.meter.line)
        self.meter.left -= end - start
        return end

    @cython.final
    cdef inline int took_token(self, Cursor start, Cursor end, bint is_line) except -1:
        if self.outbox.target is None or self.name is not None or self.data.size:
            return False
        return take_token(self.outbox, start, end, is_line)

    cdef int on_line(self, Cursor start, Cursor end) except -1:
        if start == end:
            return self.on_blank_line()
        if self.took_token(start, end, True):
            return 0
        start = skip_bom(start, end)  # on any line, since saved rounds get concatenated
        end = trim_spaces(start, end)
        if start == end:
            return self.on_blank_line() if self.in_round else 0
        cdef Cursor value = field_value(start, end, b"data", 4)
        if value != NULL:
            return self.on_data(skip_spaces(value, end), end)
        value = field_value(start, end, b"event", 5)
        if value != NULL and find(value, end, c"{") == end and self.in_round:
            self.name = event_name(decode(skip_spaces(value, end), end))
        elif not self.took_object(start, end):
            self._reader.stray(to_bytes(start, end), self.in_round)
        return 0

    cdef int on_data(self, Cursor start, Cursor end) except -1:
        if self.data.size == 0:
            if self.took_object(start, end):
                return 0
            if (start == end and self.in_round) or (end - start == 6 and starts_with(start, end, b"[DONE]", 6)):
                return self.pass_text(start, end)
        return self.add_data(start, end)

    @cython.final
    cdef inline int on_blank_line(self) except -1:
        if self.data.size:
            self.on_payload(self.data.start, self.data.start + self.data.size)
            empty(&self.data)
        self.name = None
        return 0

    cdef int on_payload(self, Cursor start, Cursor end) except -1:
        if not self.took_token(start, end, False):
            end = trim_spaces(start, end)
            start = skip_spaces(start, end)
            if not self.took_object(start, end):
                self.pass_text(start, end)
        return 0

    cdef int took_object(self, Cursor start, Cursor end) except -1:
        frame = read_object(start, end)
        if frame is None:
            return False
        name, self.name = self.name, None
        self.outbox.target = None  # the reader aims again if this frame is a token
        self.read_frame(name, frame)
        return True

    cdef int pass_text(self, Cursor start, Cursor end) except -1:
        name, self.name = self.name, None
        self.outbox.target = None
        self._reader.text_payload(name, to_bytes(start, end))
        return 0

    cdef int on_last_line(self) except -1:
        """`in_round` is false by now, which tells the methods above that the line may be cut."""
        cdef Cursor end
        if self.tail.size:
            self.on_line(self.tail.start, self.tail.start + self.tail.size)
        if self.data.size:
            end = trim_spaces(self.data.start, self.data.start + self.data.size)
            if not self.took_object(self.data.start, end):
                self._reader.unfinished(to_bytes(self.data.start, end))
        elif self.name is not None:
            self._reader.unfinished(b"")
        return 0

    cdef int on_begin(self, int http_status) except -1:
        if self._reader is None:
            raise RuntimeError("Parser.__init__ was not called")
        self._reader.begin(http_status)
        return 0

    cdef int on_end(self, bint interrupted) except -1:
        self._reader.end(interrupted)
        return 0

    cdef int on_halt(self, object error) except -1:
        if self._reader is not None:
            self._reader.halt(error)
        return 0

    cdef int raise_failure(self) except -1:
        self._reader.reply.check()
        return 0
