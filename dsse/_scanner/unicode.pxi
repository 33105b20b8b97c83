# UTF-8 to str. Tokens are a few bytes long, and at that size CPython's decoder spends its time on set-up.

cdef enum:
    SHORT_TEXT = 128


cdef inline Cursor read_multibyte(Cursor at, Cursor end, uint32_t* character) noexcept:
    """Decodes one character above U+007F. Returns NULL if it is cut, overlong, a surrogate or too high."""
    cdef uint32_t lead = at[0], second, third, fourth, value
    if lead & 0xF0 == 0xE0:
        if end - at < 3:
            return NULL
        second, third = at[1] ^ 0x80, at[2] ^ 0x80
        value = (lead & 0x0F) << 12 | second << 6 | third
        if second | third > 0x3F or value < 0x800 or value & 0xF800 == 0xD800:
            return NULL
        character[0] = value
        return at + 3
    if 0xC2 <= lead < 0xE0:
        if end - at < 2:
            return NULL
        second = at[1] ^ 0x80
        character[0] = (lead & 0x1F) << 6 | second
        return at + 2 if second <= 0x3F else NULL
    if lead & 0xF8 != 0xF0 or end - at < 4:
        return NULL
    second, third, fourth = at[1] ^ 0x80, at[2] ^ 0x80, at[3] ^ 0x80
    value = (lead & 0x07) << 18 | second << 12 | third << 6 | fourth
    if second | third | fourth > 0x3F or value < 0x10000 or value > 0x10FFFF:
        return NULL
    character[0] = value
    return at + 4


cdef inline uint8_t* write_utf8(uint8_t* at, uint32_t character) noexcept:
    """Returns the end of what it wrote, which is at most four bytes."""
    if character < 0x80:
        at[0] = character
        return at + 1
    if character < 0x800:
        at[0], at[1] = 0xC0 | character >> 6, 0x80 | character & 0x3F
        return at + 2
    if character < 0x10000:
        at[0], at[1], at[2] = 0xE0 | character >> 12, 0x80 | character >> 6 & 0x3F, 0x80 | character & 0x3F
        return at + 3
    at[0], at[1] = 0xF0 | character >> 18, 0x80 | character >> 12 & 0x3F
    at[2], at[3] = 0x80 | character >> 6 & 0x3F, 0x80 | character & 0x3F
    return at + 4


cdef inline str make_str(const uint32_t* characters, Py_ssize_t count, uint32_t bits):
    """`bits` must be the OR of exactly these characters: CPython requires the narrowest width that fits."""
    cdef Py_ssize_t i
    if count == 1 and bits < 0x100:
        return PyUnicode_FromOrdinal(bits)  # cached by CPython
    cdef str text = PyUnicode_New(count, min(bits, 0x10FFFFU))
    cdef void* data = PyUnicode_DATA(text)
    if bits < 0x100:
        for i in range(count):
            (<uint8_t*>data)[i] = <uint8_t>characters[i]
    elif bits < 0x10000:
        for i in range(count):
            (<uint16_t*>data)[i] = <uint16_t>characters[i]
    else:
        memcpy(data, characters, count * sizeof(uint32_t))
    return text


cdef inline str decode(Cursor start, Cursor end):
    """Bad bytes become U+FFFD, as the WHATWG standard asks."""
    cdef uint32_t[SHORT_TEXT] characters
    cdef uint32_t character, bits = 0
    cdef Py_ssize_t count = 0
    cdef Cursor at = start if end - start <= SHORT_TEXT else NULL
    while at != NULL:
        if at == end:
            return make_str(characters, count, bits)
        character = at[0]
        at = at + 1 if character < 0x80 else read_multibyte(at, end, &character)
        characters[count] = character
        bits |= character
        count += 1
    return PyUnicode_DecodeUTF8(<const char*>start, end - start, "replace")
