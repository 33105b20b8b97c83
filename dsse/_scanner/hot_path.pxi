# Appends tokens to the text that the Python side has aimed at, with no orjson and no walk through the tree.

@cython.final
cdef class Shortcut:
    """One exact spelling of a frame that appends a token to the last fragment.

    The frame is `before`, the token, and `after`. With a `key`, `after` is followed by a list and `}]}`, and the list
    extends that field of the fragment. The frame's `path` and `op` are for the next patch to inherit. If it inherits
    them itself, it counts only where the scope has them already.
    """

    cdef bytes before
    cdef bytes after
    cdef str key
    cdef object path
    cdef str op
    cdef bint inherits_path
    cdef bint inherits_op

    def __cinit__(
        self,
        bytes before not None,
        bytes after not None,
        *,
        path,
        str op not None,
        str key=None,
        bint inherits_path=False,
        bint inherits_op=False,
    ):
        self.before, self.after, self.key, self.path, self.op = before, after, key, path, op
        self.inherits_path, self.inherits_op = inherits_path, inherits_op

    cdef inline int fits(self, object scope) except -1:
        if self.inherits_path and scope.path.text != self.path.text:
            return False
        return not self.inherits_op or scope.op == self.op


@cython.final
cdef class HotPath:
    """Where tokens go. Until it is aimed, and always if it is not `enabled`, every frame takes the general path."""

    cdef Outbox outbox
    cdef tuple shortcuts
    cdef object scope
    cdef bint enabled
    cdef Text target
    cdef str kind
    cdef Sieve sieve
    cdef dict last_fragment

    def __cinit__(self, Outbox outbox not None, tuple shortcuts not None, scope, bint enabled):
        self.outbox = outbox
        self.shortcuts = shortcuts
        self.scope = scope
        self.enabled = enabled

    def aim(self, Text target not None, str kind not None, Sieve sieve, dict last_fragment):
        """`last_fragment` is the fragment that holds `target`, or None if it is not the last, as shortcuts need."""
        if self.enabled:
            self.target, self.sieve, self.last_fragment = target, sieve, last_fragment
            self.kind = TEXT if kind == TEXT else THINKING

    def lower(self):
        """Undoes `aim`."""
        self.target = self.sieve = self.last_fragment = None

    cdef inline int deliver(self, const uint32_t* characters, Py_ssize_t count, uint32_t bits) except -1:
        cdef str token
        if count == 0:
            return 0
        if count > TAIL_CHARACTERS:
            token = make_str(characters, count, bits)
            self.target.add_long(token)
        else:
            self.target.add_short(characters, count, bits)
            if not self.outbox.collecting:
                return 0
            token = make_str(characters, count, bits)
        return self.outbox.push_token(self.kind, token if self.sieve is None else self.sieve.sift(token, False))

    cdef inline int take_token(self, Cursor start, Cursor end, bint is_line) except -1:
        """Delivers the range if it is exactly one bare token. Returns whether it was."""
        cdef uint32_t[LONGEST_TOKEN] characters
        cdef uint32_t* free = characters
        cdef uint32_t bits = 0
        start = open_token(start, end, is_line)
        if start == NULL or close_token(read_token(start, end, &free, &bits), end) != end:
            return False
        self.deliver(characters, free - <uint32_t*>characters, bits)
        return True

    cdef inline Cursor take_tokens(self, Cursor at, Cursor end, int64_t longest, int64_t* lines) except NULL:
        """Delivers bare tokens, each with its line end and of at most `longest` bytes. Returns where they stop."""
        cdef uint32_t[RUN_CHARACTERS] run
        cdef uint32_t* run_end = run
        cdef uint32_t* free
        cdef uint32_t run_bits = 0, bits
        cdef int64_t passed = 0
        cdef Cursor ahead
        cdef int64_t window
        while at < end:
            # Whatever lies in this window fits the limit, and leaves room in the run for one more token.
            window = min(end - at, longest, RUN_CHARACTERS - LONGEST_TOKEN - (run_end - <uint32_t*>run))
            if window > 64 and starts_with(at, end, b'data: {"v":"', 12):
                at = read_wire_tokens(at, at + window, &run_end, &run_bits, &passed)
            free, bits = run_end, run_bits
            ahead = open_token(at, end, True)
            if ahead != NULL:
                ahead = close_token(read_token(ahead, end, &free, &bits), end)
            if ahead == NULL or ahead - at > longest:
                break
            ahead = close_frame(ahead, end, &passed)
            if ahead == NULL:
                break
            at, run_end, run_bits = ahead, free, bits
            if run_end - <uint32_t*>run > RUN_CHARACTERS - 2 * LONGEST_TOKEN:
                self.deliver(run, run_end - <uint32_t*>run, run_bits)
                run_end, run_bits = run, 0
        self.deliver(run, run_end - <uint32_t*>run, run_bits)
        lines[0] += passed
        return at

    cdef Shortcut take_shortcut(self, Cursor start, Cursor end):
        """Applies a payload if a shortcut spells it, and returns that."""
        cdef uint32_t[LONGEST_TOKEN] characters
        cdef uint32_t* free = characters
        cdef uint32_t bits = 0
        cdef Cursor at
        cdef Shortcut shortcut
        for shortcut in self.shortcuts:
            at = after_prefix(start, end, shortcut.before)
            if at != NULL and shortcut.fits(self.scope):
                at = read_token(at, end, &free, &bits)
                if at != NULL:
                    at = after_prefix(at, end, shortcut.after)
                if at == NULL or not (at == end if shortcut.key is None else self.extend_field(shortcut.key, at, end)):
                    return None
                self.scope.path, self.scope.op = shortcut.path, shortcut.op
                self.deliver(characters, free - <uint32_t*>characters, bits)
                return shortcut
        return None

    cdef int extend_field(self, str key, Cursor start, Cursor end) except -1:
        if end - start < 3 or not starts_with(end - 3, end, b"}]}", 3):
            return False
        if find(start, end, c"v") < end or find(start, end, c"\\") < end:  # it could be a list of patches
            return False
        field, items = self.last_fragment.get(key), decode_json(start, end - 3)
        if type(field) is not list or type(items) is not list:
            return False
        (<list>field).extend(items)
        return True
