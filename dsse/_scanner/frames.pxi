# Lines to frames, with the leniency that recordings need. What a frame means is for the Python reader.

cdef inline str event_name(object name):
    return None if name is MESSAGE or not name or name == MESSAGE else exact(name)


cdef inline bint is_heartbeat(Cursor start, Cursor end) noexcept:
    """Whether the line is a comment, an `id` or a `retry`, with no frame glued to it."""
    if start[0] != c":" and not starts_with(start, end, b"id:", 3) and not starts_with(start, end, b"retry:", 6):
        return False
    return not contains(start, end, b'"v":', 4)


cdef class FrameScanner(LineScanner):
    """The compiled half of `Parser`."""

    cdef readonly object _reader
    cdef object read_frame  # bound once
    cdef object read_event
    cdef HotPath hot_path
    cdef bint has_heartbeat  # in this round

    def _attach(self, reader, Budget budget not None, HotPath hot_path not None):
        if self._reader is not None:
            raise RuntimeError("this parser is already set up; make a new one")
        self.read_frame, self.read_event = reader.frame, reader.event
        self._reader, self.budget, self.hot_path, self.outbox = reader, budget, hot_path, hot_path.outbox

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
        return self.finish(check, False)

    def close(self):
        """Says that no round will follow. Returns the deltas of the text that was held back. It checks nothing."""
        return self.finish(False, True)

    cdef list finish(self, bint check, bint closes):
        self.enter()
        try:
            if not self.in_round and not self._reader.has_begun:
                self.begin_round(0)  # nothing was ever fed: an empty body
            self.end_round(self.reading_stream != NULL)
            if closes:
                self.on_close()
            if check:
                self.raise_failure()
            return self.outbox.drain()
        finally:
            self.busy = False

    cdef Cursor skim(self, Cursor start, Cursor end) except NULL:
        if self.name is not None or self.data.size:
            return start
        if end - start > self.budget.bytes_left:
            end = start + self.budget.bytes_left
        end = self.hot_path.take_tokens(start, end, self.budget.max_event_bytes, &self.budget.line)
        self.budget.bytes_left -= end - start
        return end

    @cython.final
    cdef inline int took_token(self, Cursor start, Cursor end, bint is_line) except -1:
        if not self.skimming or self.name is not None or self.data.size:
            return False
        return self.hot_path.take_token(start, end, is_line)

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
        elif is_heartbeat(start, end) and self.in_round:
            self.has_heartbeat = True
        elif not self.took_object(start, end):
            self.on_stray(to_bytes(start, end))
        return 0

    cdef int on_stray(self, bytes line) except -1:
        self.skimming = False
        self._reader.stray(line, terminated=self.in_round)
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
        """Hands on the range, which has no white space around it, if it is one whole JSON object."""
        if start == end or start[0] != c"{":
            return False
        cdef Shape shape = shape_of(start, end)
        if end[-1] != c"}" and shape.depth <= DEEPEST:
            return False
        self.budget.spend_frame(shape.items, shape.depth)  # before orjson, which would build it all
        if not self.took_shortcut(start, end):
            frame = decode_json(start, end)
            if frame is None:
                return False
            name, self.name = self.name, None
            self.skimming = False
            if not (self.read_frame(frame) if name is None else self.read_event(name, frame)):
                return True
            self.skimming = self.hot_path.target is not None
            if not frame["v"]:
                return True
        elif not self.skimming:
            return True
        self.budget.refund_items(shape.items)  # a token is text, and costs no items however it is spelled
        return True

    @cython.final
    cdef inline int took_shortcut(self, Cursor start, Cursor end) except -1:
        if self.hot_path.last_fragment is None or self.name is not None:
            return False
        cdef Shortcut shortcut = self.hot_path.take_shortcut(start, end)
        if shortcut is None:
            return False
        self.skimming = shortcut.key is None
        return True

    cdef int pass_text(self, Cursor start, Cursor end) except -1:
        name, self.name = self.name, None
        if start < end or name is not None:
            self.skimming = False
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
        self.has_heartbeat = False
        self._reader.begin(http_status)
        return 0

    cdef int on_end(self, bint interrupted) except -1:
        self._reader.end(interrupted=interrupted, has_heartbeat=self.has_heartbeat)
        return 0

    cdef int on_halt(self, object error) except -1:
        self._reader.halt(error)
        return 0

    cdef int on_close(self) except -1:
        self._reader.close()
        return 0

    cdef int is_healthy(self) except -1:
        return self._reader.is_healthy(has_heartbeat=self.has_heartbeat)

    cdef int forgives(self, object error) except -1:
        return self._reader.forgives(error)

    cdef int raise_failure(self) except -1:
        self._reader.reply.check()
        return 0
