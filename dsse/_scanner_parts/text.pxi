# The tree's node for a string that grows.

cdef enum:
    TAIL_CHARACTERS = 256


@cython.final
@cython.no_gc
cdef class Text:
    """A string with cheap appends. `str()` gives its value."""

    cdef list blocks  # str, or UTF-8 where a str would take four bytes a character
    cdef uint32_t* tail  # short appends gather here, so that a token costs no object
    cdef Py_ssize_t tail_size
    cdef uint32_t tail_bits
    cdef Py_ssize_t length

    def __cinit__(self, str start not None):
        self.blocks = [start]
        self.length = len(start)

    def __len__(self):
        return self.length

    def __dealloc__(self):
        PyMem_Free(self.tail)

    def append(self, str more not None):
        self.add(more)

    cdef inline int add(self, str more) except -1:
        cdef Py_ssize_t i, count = len(more)
        if self.tail_size + count > TAIL_CHARACTERS:
            self.seal_tail()
            if count > TAIL_CHARACTERS:
                self.add_block(more)
                self.length += count
                return 0
        if self.tail == NULL:
            self.tail = <uint32_t*>PyMem_Malloc(TAIL_CHARACTERS * sizeof(uint32_t))
            if self.tail == NULL:
                raise MemoryError
        cdef int width = PyUnicode_KIND(more)
        cdef const void* data = PyUnicode_DATA(more)
        cdef uint32_t* free = self.tail + self.tail_size
        cdef uint32_t bits = self.tail_bits
        for i in range(count):
            free[i] = PyUnicode_READ(width, data, i)
            bits |= free[i]
        self.tail_bits = bits
        self.tail_size += count
        self.length += count
        return 0

    cdef int seal_tail(self) except -1:
        if self.tail_size:
            self.add_block(make_str(self.tail, self.tail_size, self.tail_bits))
            self.tail_size = self.tail_bits = 0
        return 0

    cdef int add_block(self, str block) except -1:
        # Otherwise one emoji in each block would make a stream cost four times its bytes.
        self.blocks.append(block.encode() if PyUnicode_KIND(block) == 4 else block)
        return 0

    def __str__(self):
        self.seal_tail()
        cdef Py_ssize_t count = len(self.blocks)
        if count > 1:
            self.blocks[:count] = [
                "".join([block.decode() if type(block) is bytes else block for block in self.blocks[:count]])
            ]
        return self.blocks[0]


cpdef object plain_copy(object node):
    """Returns a deep copy of part of the tree, with each Text as a str."""
    return copy_node(node, 0)


cdef object copy_node(object node, int depth):
    cdef dict fields
    if type(node) is Text:
        return str(node)
    if depth > 512:  # twice what the limits let a tree reach
        raise RecursionError("the value is nested too deeply")
    if type(node) is list:
        return [copy_node(item, depth + 1) for item in <list>node]
    if type(node) is not dict:
        return node
    fields = (<dict>node).copy()
    for key, value in fields.items():
        if type(value) is list or type(value) is dict or type(value) is Text:
            fields[key] = copy_node(value, depth + 1)
    return fields
