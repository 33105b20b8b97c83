# Recognises `data: {"v":"token"}` and decodes the token. Any doubt leaves the frame to orjson.

cdef enum:
    LONGEST_TOKEN = 1024  # in bytes
    RUN_CHARACTERS = 4096


cdef inline Cursor read_hex(Cursor at, Cursor end, uint32_t* value) noexcept:
    """Reads the six bytes of a u escape."""
    cdef uint32_t digit
    cdef int i
    if end - at < 6 or at[0] != c"\\" or at[1] != c"u":
        return NULL
    value[0] = 0
    for i in range(2, 6):
        digit = at[i]
        if c"0" <= digit <= c"9":
            value[0] = value[0] << 4 | (digit - c"0")
        elif c"a" <= digit | 0x20 <= c"f":
            value[0] = value[0] << 4 | ((digit | 0x20) - c"a" + 10)
        else:
            return NULL
    return at + 6


cdef Cursor read_escape(Cursor at, Cursor end, uint32_t* character) noexcept:
    cdef uint32_t low = 0
    if end - at < 2:
        return NULL
    cdef uint8_t letter = at[1]
    if letter == c"u":
        at = read_hex(at, end, character)
        if at == NULL or character[0] & 0xF800 != 0xD800:
            return at
        at = read_hex(at, end, &low)
        if at == NULL or character[0] >= 0xDC00 or low & 0xFC00 != 0xDC00:
            return NULL
        character[0] = 0x10000 + ((character[0] & 0x3FF) << 10 | low & 0x3FF)
        return at
    if letter == c"n":
        character[0] = c"\n"
    elif letter in b'"\\/':
        character[0] = letter
    elif letter == c"t":
        character[0] = c"\t"
    elif letter == c"r":
        character[0] = c"\r"
    elif letter == c"b":
        character[0] = c"\b"
    elif letter == c"f":
        character[0] = c"\f"
    else:
        return NULL
    return at + 2


cdef inline Cursor open_token(Cursor at, Cursor end, bint is_line) noexcept:
    """Returns where the token starts. Besides the wire's spelling it knows those of recordings."""
    if is_line:
        if starts_with(at, end, b'data: {"v":"', 12):
            return at + 12
        if starts_with(at, end, b"data:", 5):
            at += 6 if end - at > 5 and at[5] == c" " else 5
    if starts_with(at, end, b'{"v":"', 6):
        return at + 6
    return at + 7 if starts_with(at, end, b'{"v": "', 7) else NULL


cdef inline Cursor read_character(Cursor at, Cursor end, uint32_t* character) noexcept:
    """Reads one character of a token; `at` is before `end`, and not at a quote. Returns NULL at any doubt."""
    cdef uint32_t escaped = 0
    character[0] = at[0]
    if character[0] >= 0x80:
        return read_multibyte(at, end, character)
    if character[0] == c"\\":
        at = read_escape(at, end, &escaped)
        character[0] = escaped
        return at
    return at + 1 if character[0] >= 0x20 else NULL


cdef inline Cursor read_token(Cursor at, Cursor end, uint32_t** free, uint32_t* bits) noexcept:
    """Decodes a token to `free`, which has room for LONGEST_TOKEN characters. Returns its closing quote, or NULL."""
    cdef uint32_t character
    if end - at > LONGEST_TOKEN:
        end = at + LONGEST_TOKEN
    while at < end:
        if at[0] == c'"':
            return at
        at = read_character(at, end, &character)
        if at == NULL:
            break
        free[0][0] = character
        free[0] += 1
        bits[0] |= character
    return NULL


cdef inline Cursor close_token(Cursor quote, Cursor end) noexcept:
    """Returns the end of the frame if the token was the last thing in it, else NULL."""
    return quote + 2 if quote != NULL and starts_with(quote, end, b'"}', 2) else NULL


cdef Cursor read_wire_tokens(Cursor frame, Cursor end, uint32_t** run_end, uint32_t* run_bits, int64_t* lines) noexcept:
    """Reads on while frames have the wire's own spelling, with one bounds check a step. Returns the frame it left."""
    cdef uint32_t* free = run_end[0]
    cdef uint32_t character, bits = run_bits[0]
    cdef Cursor at = frame + 12
    end -= 16
    while at <= end:
        if at[0] == c'"':
            if memcmp(at, b'"}\n\ndata: {"v":"', 16) != 0:
                break
            frame, run_end[0], run_bits[0] = at + 4, free, bits
            lines[0] += 2
            at += 16
        else:
            at = read_character(at, at + 16, &character)
            if at == NULL:
                break
            free[0] = character
            free += 1
            bits |= character
    return frame


cdef inline Cursor close_frame(Cursor at, Cursor end, int64_t* lines) noexcept:
    """Passes a frame's line end and the blank line after it. Returns NULL if no whole line end is there."""
    if starts_with(at, end, b"\n\n", 2):
        lines[0] += 2
        return at + 2
    if starts_with(at, end, b"\r\n\r\n", 4):
        lines[0] += 2
        return at + 4
    if starts_with(at, end, b"\n", 1) or starts_with(at, end, b"\r\n", 2):
        lines[0] += 1
        return at + 1 + (at[0] == c"\r")
    return NULL
