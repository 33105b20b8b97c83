# A stream's lifetime: its rounds, its keep-alives and its ending. The sync and async streams only add the fetching.

cdef enum Stage:
    UNSTARTED  # the round has its chunks, and none has been read
    READING
    DRAINING  # the round has ended, and its last items are going out
    CLOSING  # so has the last round
    DONE


@cython.no_gc_clear
cdef class Pump:
    """Reads one round from `intake`, or one for each intake that the generator `rounds` gives.

    With `closes`, nobody else holds the scanner, so no round can follow these.
    """

    cdef LineScanner scanner
    cdef object rounds
    cdef bint closes
    cdef bint check
    cdef Stage stage

    cdef object chunks
    cdef bint must_close
    cdef Unit unit
    cdef int http_status
    cdef object error  # the source's, raised after the last item
    cdef object drop  # the last of the source's errors that did not end the rounds

    cdef TokenWriter writer
    cdef bytes encoded  # the writer's next output
    cdef double keepalive  # seconds, or below 0 for none
    cdef double last_output
    cdef bint has_new_input

    def __cinit__(
        self,
        LineScanner scanner not None,
        intake,
        *,
        rounds=None,
        bint check=True,
        bint closes=False,
        TokenWriter writer=None,
        keepalive=None,
    ):
        self.scanner, self.rounds, self.check, self.closes, self.writer = scanner, rounds, check, closes, writer
        self.keepalive = -1 if keepalive is None or writer is None else keepalive
        self.stage = DRAINING
        if intake is not None:
            self.load(intake)

    def __del__(self):
        # A `break` drops the stream, and that has to end the round.
        if self.stage == READING and not self.scanner.busy:
            self.abandon()

    @classmethod
    def __class_getitem__(cls, item):
        return GenericAlias(cls, item)

    cdef int load(self, object intake) except -1:
        self.chunks, self.must_close, self.http_status = intake.chunks, intake.must_close, intake.http_status
        self.unit = LINE if intake.are_lines else CHUNK
        self.stage = UNSTARTED
        self.keep_as_drop()
        return 0

    @cython.final
    cdef inline int needs_chunk(self) except -1:
        """Whether the round is open and all its items so far are out."""
        if self.stage != READING or self.scanner.reading_stream != <void*>self:
            self.change_stage()
        if self.writer is not None and self.stage != DONE:
            self.encode_next()
            return self.stage == READING and self.encoded is None
        return self.stage == READING and not self.scanner.outbox.has_items()

    @cython.final
    cdef inline int encode_next(self) except -1:
        while self.encoded is None and self.scanner.outbox.has_items():
            self.encoded = self.writer.write_next(self.scanner.outbox) or None
        if self.keepalive < 0:
            return 0
        if self.encoded is None and self.has_new_input and self.stage == READING:
            if monotonic() - self.last_output >= self.keepalive and self.scanner.is_healthy():
                self.encoded = self.writer.ping() or None
        if self.encoded is not None:
            self.last_output = monotonic()
        self.has_new_input = False
        return 0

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
        if self.last_output == 0 and self.keepalive >= 0:
            self.last_output = monotonic()
        if self.stage == UNSTARTED:
            self.scanner.begin_round(self.http_status)
            self.scanner.reading_stream = <void*>self
            self.stage = READING
            if self.scanner.stopped:
                self.stop_reading(None)
        elif self.scanner.in_round and (self.stage == READING or self.rounds is None):
            self.stage = DONE  # the parser has moved on to another round
        elif self.stage == READING:
            self.stage = DRAINING
        return 0

    @cython.final
    cdef inline int take(self, object chunk) except -1:
        cdef bint taken = False
        try:
            self.scanner.take(chunk, self.unit)
            taken = self.has_new_input = True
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

    cdef bint may_ask(self) noexcept:
        return self.rounds is not None and self.stage == DRAINING

    cdef int took_round(self, object intake, object error) except -1:
        """Takes what `rounds` gave or raised. Returns whether there is another round."""
        if intake is not None:
            self.load(intake)
            return True
        if error is not None:
            self.error = error
        elif self.error is not None and self.scanner.reply.can_continue:  # the rounds ran out, which `check` will say
            self.keep_as_drop()
        return False

    cdef void keep_as_drop(self) noexcept:
        if self.error is not None:
            self.drop, self.error = self.error, None

    cdef int close_reply(self) except -1:
        """After the last round, lets out what was held back. Returns whether that may have added items."""
        if self.stage != DRAINING or not self.closes:
            return False
        self.stage = CLOSING
        self.scanner.on_close()
        return True

    cdef object conclude(self):
        """Raises what went wrong, or returns an encoder's ending, or None."""
        if self.stage == DONE:
            return None
        self.stage = DONE
        error, drop, self.error, self.drop = self.error, self.drop, None, None
        if error is not None and self.scanner.forgives(error):
            error = None
        try:
            if self.writer is not None:
                return self.writer._conclude(self.scanner.reply, error, drop)
            if error is not None:
                raise error
            if self.check:
                self.scanner.raise_failure()
        except Error as failure:
            if drop is not None and error is None:
                raise failure from drop
            raise
        return None

    cdef int abandon(self) except -1:
        if self.stage == DONE:
            return 0
        self.scanner.enter()
        try:
            if self.stage == UNSTARTED and not self.scanner.in_round:
                self.change_stage()
            self.stage = DONE
            self.error = self.drop = None
            if self.scanner.reading_stream == <void*>self:
                self.scanner.end_round(True)
        finally:
            self.scanner.busy = False
        return 0

    cdef object release_chunks(self):
        """Lets go of the round's chunks. Returns them if we opened them, and so have to close them."""
        chunks, self.chunks = self.chunks, None
        return chunks if self.must_close else None

    cdef object release_rounds(self):
        rounds, self.rounds = self.rounds, None
        return rounds
