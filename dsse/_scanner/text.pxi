# The tree's node for a string that grows.

cdef enum:
    TAIL_CHARACTERS = 256
    LONG_TEXT = 100_000


@cython.final
@cython.no_gc
cdef class Text:
    """A string with cheap appends. `str()` gives its value."""

    cdef list blocks  # str, or UTF-8 where a str would take four bytes a character
    cdef uint32_t* tail  # short appends gather here, so that a token costs no object
    cdef Py_ssize_t tail_size
    cdef uint32_t tail_bits
    cdef Py_ssize_t length
    cdef uint32_t widest  # the highest character that the widest block could hold

    def __cinit__(self, str start not None):
        self.blocks = [start]
        self.length = len(start)
        self.widest = PyUnicode_MAX_CHAR_VALUE(start)

    def __len__(self):
        return self.length

    def __dealloc__(self):
        PyMem_Free(self.tail)

    cpdef append(self, str more):
        cdef uint32_t[TAIL_CHARACTERS] characters
        cdef uint32_t bits = 0
        cdef Py_ssize_t i
        if len(more) > TAIL_CHARACTERS:
            self.add_long(more)
            return
        for i in range(len(more)):
            characters[i] = PyUnicode_READ_CHAR(more, i)
            bits |= characters[i]
        self.add_short(characters, len(more), bits)

    cdef inline int add_short(self, const uint32_t* characters, Py_ssize_t count, uint32_t bits) except -1:
        if self.tail == NULL:
            self.tail = <uint32_t*>PyMem_Malloc(TAIL_CHARACTERS * sizeof(uint32_t))
            if self.tail == NULL:
                raise MemoryError
        if self.tail_size + count > TAIL_CHARACTERS:
            self.seal_tail()
        memcpy(self.tail + self.tail_size, characters, count * sizeof(uint32_t))
        self.tail_bits |= bits
        self.tail_size += count
        self.length += count
        return 0

    cdef int add_long(self, str more) except -1:
        self.seal_tail()
        self.add_block(more)
        self.length += len(more)
        return 0

    cdef int seal_tail(self) except -1:
        if self.tail_size:
            self.add_block(make_str(self.tail, self.tail_size, self.tail_bits))
            self.tail_size = self.tail_bits = 0
        return 0

    cdef int add_block(self, str block) except -1:
        # Otherwise one emoji in each block would make a long stream cost four times its bytes.
        self.blocks.append(block.encode() if PyUnicode_KIND(block) == 4 and self.length > LONG_TEXT else block)
        self.widest = max(self.widest, PyUnicode_MAX_CHAR_VALUE(block))
        return 0

    def __str__(self):
        self.seal_tail()
        if len(self.blocks) > 1:
            self.join_blocks()
        return self.blocks[0]

    cdef int join_blocks(self) except -1:
        """Unlike str.join, it needs only one block decoded at a time. It runs no Python, so no thread can append."""
        cdef str whole = PyUnicode_New(self.length, self.widest)
        cdef Py_ssize_t done = 0
        for block in self.blocks:
            piece = (<bytes>block).decode() if type(block) is bytes else block
            done += PyUnicode_CopyCharacters(whole, done, piece, 0, len(<str>piece))
        del self.blocks[1:]
        self.blocks[0] = whole
        return 0
