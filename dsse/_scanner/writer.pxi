# The encoders' hot path: the next token of an open block is the same bytes around other JSON.

cdef enum:
    SHORT_TOKEN = 128  # characters


cdef inline Py_ssize_t quote_plainly(str token, uint8_t* start) noexcept:
    """Writes a short token as a JSON string, and returns its size. Returns 0 if it needs more than a common escape."""
    cdef Py_ssize_t i, size = PyUnicode_GET_LENGTH(token)
    cdef int kind = PyUnicode_KIND(token)
    cdef void* data = PyUnicode_DATA(token)
    cdef uint8_t* at = start + 1
    cdef Py_UCS4 character
    if size > SHORT_TOKEN:
        return 0
    for i in range(size):
        character = PyUnicode_READ(kind, data, i)
        if character in '"\\\n':
            at[0], at[1] = c"\\", c"n" if character == c"\n" else <uint8_t>character
            at += 2
        elif character < 0x20 or character in "\x85\u2028\u2029" or <uint32_t>character & 0xFFF800 == 0xD800:
            return 0
        else:
            at = write_utf8(at, character)
    start[0] = at[0] = c'"'
    return at + 1 - start


cdef inline uint8_t* write_digits(uint8_t* end, Py_ssize_t number) noexcept:
    """Writes backwards from `end`, and returns the first digit."""
    while True:
        end -= 1
        end[0] = c"0" + number % 10
        number //= 10
        if number == 0:
            return end


cdef inline char* put(char* at, const void* start, Py_ssize_t size) noexcept:
    memcpy(at, start, size)
    return at + size


@cython.final
cdef class Template:
    """The bytes around each token of a block.

    With `after_number`, the event's sequence number and that follow `after`. `text` collects the tokens.
    """

    cdef bytes before
    cdef bytes after
    cdef bytes after_number
    cdef readonly Text text

    def __cinit__(self, bytes before not None, bytes after not None, bytes after_number=None):
        self.before, self.after, self.after_number = before, after, after_number
        self.text = None if after_number is None else Text("")


cdef class TokenWriter:
    """The compiled half of an encoder."""

    cdef str kind
    cdef Template template
    cdef bint minds_tags
    cdef Py_ssize_t events

    def _repeat(self, str kind not None, Template template=None, *, bint minds_tags=False):
        """Says how to write deltas of this kind from now on: with no template, not at all.

        Other kinds go to `_encode`, as do all after "", and with `minds_tags` those that hold a "<".
        """
        self.kind = TEXT if kind == TEXT else THINKING if kind == THINKING else None
        self.template, self.minds_tags = template, minds_tags

    def _next_number(self):
        self.events += 1
        return self.events - 1

    def encode(self, Delta delta not None):
        """Returns the bytes to send for a delta. They are empty for one that the format has no place for."""
        return self.write(delta)

    @cython.final
    cdef inline bytes write(self, Delta delta):
        cdef str token = delta.text if delta.kind is TEXT else delta.thinking
        return self.write_token(self.kind, token) if delta.kind is self.kind and token else self._encode(delta)

    @cython.final
    cdef inline bytes write_next(self, Outbox outbox):
        """There must be an item. A token goes from the outbox into its event with no delta in between."""
        if outbox.count:
            return self.write(<Delta?>outbox.pop())
        return self.write_token(TEXT if outbox.run_is_answer else THINKING, outbox.take_run_text())

    @cython.final
    cdef inline bytes write_token(self, str kind, str token):
        if kind is not self.kind or (self.minds_tags and "<" in token):
            return self._encode(make_token_delta(kind, token))
        return b"" if self.template is None else self.fill(self.template, token)

    def _fill(self, Template template not None, str token not None):
        return self.fill(template, token)

    @cython.final
    cdef inline bytes fill(self, Template template, str token):
        cdef uint8_t[4 * SHORT_TOKEN + 2] buffer
        cdef uint8_t[20] digits
        cdef uint8_t* digits_end = <uint8_t*>digits + 20
        cdef uint8_t* number = digits_end
        cdef const void* quoted = buffer
        cdef Py_ssize_t size = quote_plainly(token, buffer)
        cdef bytes dumped, tail = b""
        if size == 0:
            dumped = dump_line(token)
            quoted, size = PyBytes_AS_STRING(dumped), len(dumped)
        if template.after_number is not None:
            template.text.append(token)
            number, tail = write_digits(digits_end, self.events), template.after_number
            self.events += 1
        cdef bytes before = template.before, after = template.after
        event = PyBytes_FromStringAndSize(NULL, len(before) + size + len(after) + (digits_end - number) + len(tail))
        cdef char* at = put(PyBytes_AS_STRING(event), PyBytes_AS_STRING(before), len(before))
        at = put(put(at, quoted, size), PyBytes_AS_STRING(after), len(after))
        if number != digits_end:
            put(put(at, number, digits_end - number), PyBytes_AS_STRING(tail), len(tail))
        return event
