# A round's lifetime. `Pump` holds all of it; the two streams only add how the next chunk is fetched.

cdef enum Stage:
    UNSTARTED
    READING
    DRAINING  # the round has ended, and its last items are going out
    DONE


@cython.no_gc_clear
cdef class Pump:
    """What the sync and the async stream share."""

    cdef LineScanner scanner
    cdef object chunks
    cdef bint owns_chunks
    cdef Unit unit
    cdef int http_status
    cdef bint check
    cdef TokenWriter writer
    cdef bytes encoded  # the writer's next output
    cdef Stage stage
    cdef object error  # the source's, raised after the last item

    def __cinit__(self, LineScanner scanner not None, intake, bint check, TokenWriter writer=None):
        cdef bint lines
        self.chunks, lines, self.owns_chunks, self.http_status = intake
        self.unit = LINE if lines else CHUNK
        self.scanner = scanner
        self.check = check
        self.writer = writer

    def __del__(self):
        # A `break` drops the stream, and that has to end the round.
        if self.stage == READING and not self.scanner.busy:
            self.abandon()

    @classmethod
    def __class_getitem__(cls, item):
        return GenericAlias(cls, item)

    @property
    def reply(self):
        """The `Reply`, which may be ahead of the iteration by one chunk."""
        return self.scanner.reply

    @cython.final
    cdef inline int needs_chunk(self) except -1:
        """Whether the round is open and all its items so far are out."""
        if self.stage != READING or self.scanner.reading_stream != <void*>self:
            self.change_stage()
        if self.writer is not None and self.stage != DONE:
            while self.encoded is None and self.scanner.outbox.has_items():
                self.encoded = self.writer.write(<Delta?>self.scanner.outbox.pop()) or None
            return self.stage == READING and self.encoded is None
        return self.stage == READING and not self.scanner.outbox.has_items()

    @cython.final
    cdef inline bint has_item(self) noexcept:
        return self.stage != DONE and (self.encoded is not None or self.scanner.outbox.has_items())

    @cython.final
    cdef inline object next_item(self):
        if self.encoded is None:
            return self.scanner.outbox.pop()
        encoded, self.encoded = self.encoded, None
        return encoded

    cdef int change_stage(self) except -1:
        if self.stage == UNSTARTED:
            self.scanner.begin_round(self.http_status)
            self.scanner.reading_stream = <void*>self
            self.stage = READING
            if self.scanner.stopped:
                self.stop_reading(None)
        elif self.scanner.in_round:  # the parser has moved on to another round
            self.stage = DONE
        elif self.stage == READING:
            self.stage = DRAINING
        return 0

    @cython.final
    cdef inline int take(self, object chunk) except -1:
        cdef bint taken = False
        try:
            self.scanner.take(chunk, self.unit)
            taken = True
        finally:
            if not taken:
                self.stage = DRAINING
                self.scanner.end_round(True)
        if self.scanner.stopped:
            self.stop_reading(None)
        return 0

    cdef int stop_reading(self, object error) except -1:
        """Ends the round. A cancellation or Ctrl-C passes at once, other errors after the last item."""
        self.stage = DRAINING  # so a caller who reads on after a cancellation still gets the check, or the ending
        self.scanner.end_round(error is not None)
        if error is not None and not isinstance(error, Exception):
            raise error
        self.error = error
        return 0

    cdef object conclude(self):
        """Raises what went wrong, or returns an encoder's ending, or None."""
        if self.stage == DONE:
            return None
        self.stage = DONE
        error, self.error = self.error, None
        if self.writer is not None:
            return self.writer._conclude(self.reply, error)
        if error is not None:
            raise error
        if self.check:
            self.scanner.raise_failure()
        return None

    cdef int abandon(self) except -1:
        self.scanner.enter()
        try:
            if self.stage == UNSTARTED and not self.scanner.in_round:
                self.change_stage()
            self.stage = DONE
            self.error = None
            if self.scanner.reading_stream == <void*>self:
                self.scanner.end_round(True)
        finally:
            self.scanner.busy = False
        return 0

    cdef object release_chunks(self):
        """Lets go of the source. Returns it if we opened it, and so have to close it."""
        chunks, self.chunks = self.chunks, None
        return chunks if self.owns_chunks else None


@cython.final
cdef class Stream(Pump):
    """An iterator over one HTTP response, with `reply`, `close()` and `with`."""

    def __cinit__(self):
        self.chunks = iter(self.chunks)  # PyIter_Next does not check that it is given an iterator

    def __iter__(self):
        return self

    def __next__(self):
        cdef PyObject* chunk
        self.scanner.enter()
        try:
            while self.needs_chunk():
                chunk = PyIter_Next(self.chunks)  # a `try` around next() would cost a tenth of the time
                if chunk == NULL:
                    self.stop_at_pending()
                else:
                    owned = <object>chunk
                    Py_XDECREF(chunk)
                    self.take(owned)
            if self.has_item():
                return self.next_item()
        finally:
            self.scanner.busy = False
        self.close_source()
        ending = self.conclude()
        if ending is None:
            raise StopIteration
        return ending

    cdef int stop_at_pending(self) except -1:
        try:
            raise_pending()
        except BaseException as error:
            return self.stop_reading(error)
        return self.stop_reading(None)

    cdef int close_source(self) except -1:
        opened = self.release_chunks()
        if opened is not None:
            opened.close()
        return 0

    def close(self):
        """Stops early. The round is ended, so that the parser can resume it. Closing your source is up to you."""
        if self.stage != DONE:
            self.abandon()
        self.close_source()

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.close()


@cython.final
cdef class AsyncStream(Pump):
    """An async iterator over one HTTP response, with `reply`, `aclose()` and `async with`."""

    def __aiter__(self):
        return self

    async def __anext__(self):
        self.scanner.enter()
        try:
            while self.needs_chunk():
                try:
                    chunk = await next_awaitable(self.chunks)
                except StopAsyncIteration:
                    self.stop_reading(None)
                except BaseException as error:
                    self.stop_reading(error)
                else:
                    self.take(chunk)
            if self.has_item():
                return self.next_item()
        finally:
            self.scanner.busy = False
        await self._close_source()
        ending = self.conclude()
        if ending is None:
            raise StopAsyncIteration
        return ending

    async def _close_source(self):
        opened = self.release_chunks()
        if opened is not None:
            await opened.aclose()

    async def aclose(self):
        """Stops early. The round is ended, so that the parser can resume it. Closing your source is up to you."""
        if self.stage != DONE:
            self.abandon()
        await self._close_source()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *exc_info):
        await self.aclose()
