# What has been parsed and not yet handed out. It belongs to the parser, so an abandoned stream loses nothing.

cdef enum:
    KEPT_SLOTS = 32


@cython.final
@cython.no_gc
cdef class Outbox:
    """A queue of deltas or events that merges neighbouring tokens, and the hot path's target."""

    cdef public bint collecting  # false for `parse`, which needs no deltas
    cdef public bint hot  # false sends every frame down the general path
    cdef public object deferred  # called once the chunk is scanned, when user code can do no harm
    cdef readonly bint answered  # some answer text was sent, ever
    cdef public uint32_t last_character  # of the answer as it was sent

    cdef list slots  # reused: emptying a list would free its memory on every chunk
    cdef Py_ssize_t head, count

    cdef Delta run  # the open run of tokens, which comes after the slots
    cdef list run_pieces  # all its tokens, once it has more than one

    cdef Text target
    cdef str target_kind
    cdef bint target_has_markers

    def __cinit__(self):
        self.slots = []
        self.collecting = self.hot = True

    def aim(self, Text target, str kind="", bint has_markers=False):
        """Says where the bare tokens that follow go. With None, they all take the general path."""
        self.target = target if self.hot else None
        self.target_kind = TEXT if kind == TEXT else THINKING
        self.target_has_markers = has_markers

    def send(self, str kind not None, value=None, str text not None=""):
        """Queues a delta that is no token."""
        cdef Delta delta
        if self.collecting:
            delta = Delta.__new__(Delta)
            delta.kind, delta.text, delta.thinking, delta.boxed = kind, text, "", (value,)
            self.close_run()
            self.push(delta)

    def send_token(self, str kind not None, str token not None):
        """Queues more of the answer or of the reasoning."""
        if token:
            self.push_token(TEXT if kind == TEXT else THINKING, token)

    cdef inline int push_token(self, str kind, str token) except -1:
        if not self.collecting:
            return 0
        if kind is TEXT:
            self.answered = True
            self.last_character = PyUnicode_READ_CHAR(token, len(token) - 1)
        if self.run is None or self.run.kind is not kind:
            self.close_run()
            self.run = make_token_delta(kind, token)
        elif self.run_pieces is None:
            self.run_pieces = [self.run.text or self.run.thinking, token]
        else:
            self.run_pieces.append(token)
        return 0

    cdef inline Delta take_run(self):
        cdef Delta delta = self.run
        if self.run_pieces is not None:
            delta = make_token_delta(delta.kind, "".join(self.run_pieces))
            self.run_pieces = None
        self.run = None
        return delta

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
        if self.count == 0:
            return self.take_run()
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
