# What the parsers hand out. One is made for each token, so they are compiled.

cdef str TEXT = "text"
cdef str THINKING = "thinking"
cdef str MESSAGE = "message"


cdef inline str exact(object text):
    """Our fields take no subclass of str, such as an enum, so this copies one."""
    return text if type(text) is str else getattr(str, "__str__")(text)


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Delta:
    """One thing that happened in a reply.

    `kind` says what. `text` is more of the answer and `thinking` more reasoning; both are "" on the
    kinds that do not carry them. `value` is the payload of the other kinds.
    """

    cdef readonly str kind
    cdef readonly str text
    cdef readonly str thinking
    cdef tuple boxed  # CPython frees nested tuples without recursion, so a chain of deltas cannot overflow the stack
    cdef bint is_borrowed  # the value shares its insides with the tree, and is copied if anyone asks for it

    __match_args__ = ("kind", "text", "thinking", "value")

    def __init__(self, kind, text="", thinking="", value=None):
        self.kind = TEXT if kind == TEXT else THINKING if kind == THINKING else exact(kind)
        self.text = exact(text)
        self.thinking = exact(thinking)
        self.boxed = (value,)

    @property
    def value(self):
        if self.is_borrowed:
            self.boxed, self.is_borrowed = (plain_copy(self.boxed[0]),), False
        return None if self.boxed is None else self.boxed[0]

    cdef tuple fields(self):
        return self.kind, self.text, self.thinking, self.value

    def __eq__(self, other):
        return self.fields() == (<Delta>other).fields() if type(other) is Delta else NotImplemented

    def __hash__(self):
        return hash((self.kind, self.text, self.thinking))

    def __reduce__(self):
        return Delta, self.fields()

    def __repr__(self):
        text = f", text={self.text!r}" if self.text else ""
        thinking = f", thinking={self.thinking!r}" if self.thinking else ""
        value = "" if self.value is None else f", value={self.value!r}"
        return f"Delta({self.kind!r}{text}{thinking}{value})"


cdef inline Delta make_token_delta(str kind, str token):
    cdef Delta delta = Delta.__new__(Delta)
    delta.kind = kind
    delta.text = token if kind is TEXT else ""
    delta.thinking = "" if kind is TEXT else token
    return delta


@cython.final
@cython.no_gc
@cython.freelist(1024)  # a chunk's worth
cdef class Event:
    """One Server-Sent Event.

    `event` is its name and `data` its whole payload. `id` and `retry` are the last that the stream set.
    """

    cdef readonly str event
    cdef readonly str data
    cdef readonly str id
    cdef readonly object retry

    __match_args__ = ("event", "data", "id", "retry")

    def __init__(self, event="message", data="", id="", retry=None):
        self.event, self.data, self.id = exact(event), exact(data), exact(id)
        self.retry = None if retry is None else int(retry)

    def json(self):
        """Returns `data` parsed as JSON. Raises `json.JSONDecodeError` if it is not."""
        return loads(self.data)

    cdef tuple fields(self):
        return self.event, self.data, self.id, self.retry

    def __eq__(self, other):
        return self.fields() == (<Event>other).fields() if type(other) is Event else NotImplemented

    def __hash__(self):
        return hash(self.fields())

    def __reduce__(self):
        return Event, self.fields()

    def __repr__(self):
        return f"Event(event={self.event!r}, data={self.data!r}, id={self.id!r}, retry={self.retry!r})"
