# The encoders' hot path: the next token of an open block is the same bytes around other JSON.

cdef class TokenWriter:
    """The compiled half of an encoder."""

    cdef str kind
    cdef bytes before
    cdef bytes after

    def _repeat(self, str kind not None, bytes before not None, bytes after not None):
        """Says how to write deltas of this kind from now on. Other kinds, and all after "", go to `_encode`."""
        self.kind = TEXT if kind == TEXT else THINKING if kind == THINKING else None
        self.before = before
        self.after = after

    def encode(self, Delta delta not None):
        """Returns the bytes to send for a delta. They are empty for one that the format has no place for."""
        return self.write(delta)

    @cython.final
    cdef inline bytes write(self, Delta delta):
        cdef str token = delta.text if delta.kind is TEXT else delta.thinking
        if self.kind is None or delta.kind is not self.kind or not token:
            return self._encode(delta)
        cdef bytes before = self.before, quoted = dump_line(token), after = self.after
        cdef bytes event = PyBytes_FromStringAndSize(NULL, len(before) + len(quoted) + len(after))
        cdef char* at = PyBytes_AS_STRING(event)
        memcpy(at, PyBytes_AS_STRING(before), len(before))
        memcpy(at + len(before), PyBytes_AS_STRING(quoted), len(quoted))
        memcpy(at + len(before) + len(quoted), PyBytes_AS_STRING(after), len(after))
        return event
