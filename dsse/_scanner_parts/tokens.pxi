# The hot path: recognises `data: {"v":"token"}` and decodes the token. Any doubt leaves the frame to orjson.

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


cdef inline Cursor read_character(Cursor at, Cursor end, uint32_t doubtful, uint32_t* character) noexcept:
    """Reads one character of a token; `at` is before `end`, and not at a quote. Returns NULL at any doubt."""
    cdef uint32_t escaped = 0
    character[0] = at[0]
    if character[0] >= 0x80:
        return read_multibyte(at, end, character)
    if character[0] == c"\\":
        at = read_escape(at, end, &escaped)
        character[0] = escaped
    elif character[0] >= 0x20:
        at += 1
    else:
        return NULL
    if character[0] == doubtful:
        return NULL
    return at


cdef inline Cursor read_token(Cursor at, Cursor end, uint32_t doubtful, uint32_t** free, uint32_t* bits) noexcept:
    """Decodes a token to `free`, which has room for LONGEST_TOKEN characters. Returns the end of its frame, or NULL."""
    cdef uint32_t character
    if end - at > LONGEST_TOKEN:
        end = at + LONGEST_TOKEN
    while at < end:
        if at[0] == c'"':
            return at + 2 if end - at > 1 and at[1] == c"}" else NULL
        at = read_character(at, end, doubtful, &character)
        if at == NULL:
            break
        free[0][0] = character
        free[0] += 1
        bits[0] |= character
    return NULL


cdef Cursor read_wire_tokens(
    Cursor frame, Cursor end, uint32_t doubtful, uint32_t** run_end, uint32_t* run_bits, int64_t* lines
) noexcept:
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
            at = read_character(at, at + 16, doubtful, &character)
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


cdef inline uint32_t doubtful_character(Outbox outbox) noexcept:
    return c"[" if outbox.target_has_markers else 0x110000


cdef inline int deliver(Outbox outbox, const uint32_t* characters, Py_ssize_t count, uint32_t bits) except -1:
    if count > TAIL_CHARACTERS:
        token = make_str(characters, count, bits)
        outbox.target.add_long(token)
        outbox.push_token(outbox.target_kind, token)
    elif count:
        outbox.target.add_short(characters, count, bits)
        if outbox.collecting:
            outbox.push_token(outbox.target_kind, make_str(characters, count, bits))
    return 0


cdef inline int take_token(Outbox outbox, Cursor start, Cursor end, bint is_line) except -1:
    """Delivers the range if it is exactly one token frame. Returns whether it was."""
    cdef uint32_t[LONGEST_TOKEN] characters
    cdef uint32_t* free = characters
    cdef uint32_t bits = 0
    start = open_token(start, end, is_line)
    if start == NULL or read_token(start, end, doubtful_character(outbox), &free, &bits) != end:
        return False
    deliver(outbox, characters, free - <uint32_t*>characters, bits)
    return True


cdef inline Cursor take_tokens(Outbox outbox, Cursor at, Cursor end, int64_t longest, int64_t* lines) except NULL:
    """Delivers token frames, each with its line end and of at most `longest` bytes. Returns where they stop."""
    cdef uint32_t[RUN_CHARACTERS] run
    cdef uint32_t* run_end = run
    cdef uint32_t* free
    cdef uint32_t run_bits = 0, bits, doubtful = doubtful_character(outbox)
    cdef int64_t passed = 0
    cdef Cursor ahead
    cdef int64_t window
    while at < end:
        # Whatever lies in this window fits the limit, and leaves room in the run for one more token.
        window = min(end - at, longest, RUN_CHARACTERS - LONGEST_TOKEN - (run_end - <uint32_t*>run))
        if window > 64 and starts_with(at, end, b'data: {"v":"', 12):
            at = read_wire_tokens(at, at + window, doubtful, &run_end, &run_bits, &passed)
        free, bits = run_end, run_bits
        ahead = open_token(at, end, True)
        if ahead != NULL:
            ahead = read_token(ahead, end, doubtful, &free, &bits)
        if ahead == NULL or ahead - at > longest:
            break
        ahead = close_frame(ahead, end, &passed)
        if ahead == NULL:
            break
        at, run_end, run_bits = ahead, free, bits
        if run_end - <uint32_t*>run > RUN_CHARACTERS - 2 * LONGEST_TOKEN:
            deliver(outbox, run, run_end - <uint32_t*>run, run_bits)
            run_end, run_bits = run, 0
    deliver(outbox, run, run_end - <uint32_t*>run, run_bits)
    lines[0] += passed
    return at
