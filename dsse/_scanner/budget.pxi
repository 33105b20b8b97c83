# Every limit on what a reply may cost. Nothing is counted that depends on the entry point or on its options.

MAX_EVENT_BYTES = 16 * 1024 * 1024
MAX_STREAM_BYTES = 256 * 1024 * 1024

cdef enum:
    DEEPEST = 100  # with a path as deep, a tree stays below the depth that orjson can write
    # An item is an opening bracket or a comma. Each costs an object and some Python, where text costs neither.
    FRAME_ITEMS = 250_000
    REPLY_ITEMS = 500_000
    STRAY_LINES = 20_000
    CHARACTERS_AN_ITEM = 32  # of a string that has grown, and so has to be joined to be sent again
    FREE_REWORK = 4_000_000  # characters; each byte of input allows two more

MAX_DEPTH = DEEPEST
MAX_PATH_CHARACTERS = 1024  # every patch that inherits a path pays for it again
MAX_FRAGMENTS = 20_000
MAX_UNKNOWN_NAMES = 1000

MAX_MARKERS = 20_000
MAX_URL_CHARACTERS = 32_768
MAX_CITED_CHARACTERS = 16_000_000  # of the URLs that links or `to_dict` repeat for each marker
MAX_TAGS = 20_000  # that look like the start of tool calls, and are not
TAG_ITEMS = 4  # what each tag counts that the grammar of tool calls reads

# What a rewrite counts, in items, for each fragment, result, "[" and "<" that has to be looked at again.
REWORK_ITEMS = 6
TURN_ITEMS = 20  # for a token that goes to another text than the one before it
# A tool's status changes once or twice. Past this, each change counts the tool's items, since it is sent again.
FREE_TOOL_CHANGES = 3


cdef int64_t checked_limit(str name, object limit) except -1:
    if not isinstance(limit, int):
        raise TypeError(f"{name} must be an int, not {type(limit).__name__}")
    if limit <= 0:
        raise ValueError(f"{name} must be positive, not {limit}")
    return min(limit, INT64_MAX)


@cython.final
cdef class Budget:
    """How far the input has come, and how much is left. Whatever passes a limit raises LimitError."""

    cdef readonly int64_t line  # of this round, from 1
    cdef readonly int64_t max_event_bytes
    cdef int64_t max_stream_bytes
    cdef int64_t bytes_left
    cdef readonly int64_t items
    cdef int64_t reworked
    cdef int64_t stray_lines

    def __cinit__(self, max_event_bytes=MAX_EVENT_BYTES, max_stream_bytes=MAX_STREAM_BYTES):
        self.max_event_bytes = checked_limit("max_event_bytes", max_event_bytes)
        self.bytes_left = self.max_stream_bytes = checked_limit("max_stream_bytes", max_stream_bytes)

    @property
    def bytes_read(self):
        return self.max_stream_bytes - self.bytes_left

    cdef inline int spend_bytes(self, int64_t size) except -1:
        if size > self.bytes_left:
            self.bytes_left = 0
            raise LimitError(f"the stream is longer than max_stream_bytes={self.max_stream_bytes}")
        self.bytes_left -= size
        return 0

    cdef inline int spend_frame(self, int64_t items, int64_t depth) except -1:
        if depth > DEEPEST:
            raise LimitError(f"JSON is nested more than {DEEPEST} levels deep")
        if items > FRAME_ITEMS:
            raise LimitError(f"one piece of JSON holds more than {<int>FRAME_ITEMS:,} items")
        return self.spend_items(items)

    cpdef int spend_items(self, Py_ssize_t items) except -1:
        if items > REPLY_ITEMS - self.items:
            raise LimitError(f"the reply, with what it rewrote, holds more than {<int>REPLY_ITEMS:,} items")
        self.items += max(items, 0)
        return 0

    cdef inline void refund_items(self, int64_t items) noexcept:
        self.items -= items

    def spend_rework(self, Py_ssize_t characters):
        """Counts old text that a small frame makes us copy, compare or send again."""
        cdef int64_t allowed = min(self.max_stream_bytes, FREE_REWORK + 2 * self.bytes_read)
        if characters > allowed - self.reworked:
            raise LimitError(f"the stream has rewritten more than {allowed:,} characters")
        self.reworked += max(characters, 0)

    def spend_stray_line(self):
        self.stray_lines += 1
        if self.stray_lines > STRAY_LINES:
            raise LimitError(f"more than {<int>STRAY_LINES:,} lines are no frames")
