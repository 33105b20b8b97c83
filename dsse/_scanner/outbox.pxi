# What has been parsed and not yet handed out. It belongs to the parser, so an abandoned stream loses nothing.

cdef enum:
    KEPT_SLOTS = 32


@cython.final
@cython.no_gc
cdef class Outbox:
    """A queue of deltas or events that merges neighbouring tokens."""

    cdef readonly bint collecting  # false for `parse`, which needs no deltas
    cdef readonly bint wants_tools  # false for the encoders too, which have no place for those deltas
    cdef readonly bint answered  # some answer text was sent, ever

    cdef list slots  # reused: emptying a list would free its memory on every chunk
    cdef Py_ssize_t head, count

    cdef str run  # the first token of the open run, which comes after the slots
    cdef bint run_is_answer
    cdef list run_pieces  # all its tokens, once it has more than one

    cdef list deferred

    def __cinit__(self, bint collecting, bint wants_tools):
        self.slots = []
        self.collecting = collecting
        self.wants_tools = collecting and wants_tools

    def send(self, str kind not None, value=None, str text not None=""):
        """Queues a delta that is no token."""
        if self.collecting:
            self.push_value(kind, value, text)

    def send_borrowed(self, str kind not None, value):
        """Queues a delta whose value is copied only if it is read. Nothing may change the value afterwards."""
        if self.collecting:
            self.push_value(kind, value, "").is_borrowed = True

    def defer(self, call):
        """Has `call` run once the chunk is scanned, when user code such as a logging handler can do no harm."""
        if self.deferred is None:
            self.deferred = []
        self.deferred.append(call)

    cdef inline int run_deferred(self) except -1:
        return 0 if self.deferred is None else self.run_calls()

    cdef int run_calls(self) except -1:
        calls, self.deferred = self.deferred, None
        for call in calls:
            call()
        return 0

    cdef Delta push_value(self, str kind, object value, str text):
        cdef Delta delta = Delta.__new__(Delta)
        delta.kind, delta.text, delta.thinking, delta.boxed = kind, text, "", (value,)
        self.close_run()
        self.push(delta)
        return delta

    def send_token(self, str kind not None, str token not None):
        """Queues more of the answer or of the reasoning."""
        self.push_token(TEXT if kind == TEXT else THINKING, token)

    cdef inline int push_token(self, str kind, str token) except -1:
        if not self.collecting or PyUnicode_GET_LENGTH(token) == 0:
            return 0
        cdef bint is_answer = kind is TEXT
        self.answered |= is_answer
        if self.run is not None:
            return self.add_to_run(is_answer, token)
        self.run, self.run_is_answer = token, is_answer
        return 0

    cdef int add_to_run(self, bint is_answer, str token) except -1:
        if self.run_is_answer != is_answer:
            self.close_run()
            self.run, self.run_is_answer = token, is_answer
        elif self.run_pieces is None:
            self.run_pieces = [self.run, token]
        else:
            self.run_pieces.append(token)
        return 0

    cdef inline str take_run_text(self):
        if self.run_pieces is not None:
            self.join_run()
        text, self.run = self.run, None
        return text

    cdef int join_run(self) except -1:
        self.run, self.run_pieces = "".join(self.run_pieces), None
        return 0

    cdef inline Delta take_run(self):
        return make_token_delta(TEXT if self.run_is_answer else THINKING, self.take_run_text())

    cdef inline int close_run(self) except -1:
        if self.run is not None:
            self.push(self.take_run())
        return 0

    cdef inline int push(self, item) except -1:
        if self.count < len(self.slots):
            self.slots[self.count] = item
        else:
            self.slots.append(item)
        self.count += 1
        return 0

    cdef inline bint has_items(self) noexcept:
        return self.count != 0 or self.run is not None

    cdef inline object pop(self):
        """There must be an item."""
        return self.take_run() if self.count == 0 else self.pop_slot()

    cdef object pop_slot(self):
        item = self.slots[self.head]
        self.slots[self.head] = None
        self.head += 1
        if self.head == self.count:
            self.head = self.count = 0
            if len(self.slots) > KEPT_SLOTS:
                del self.slots[:]
        return item

    cdef inline list drain(self):
        if self.count == 0:
            return [] if self.run is None else [self.take_run()]
        self.close_run()
        cdef list items = self.slots[self.head:self.count]
        while self.count:
            self.pop()
        return items
