# Follows which parts of a Markdown text are code, a character at a time. Markers and tool calls both rely on it.
#
# A fence opens at any indentation, also as a list item, and runs to a line with as long a fence of the same character.
# Inline code runs to a run of as many backticks; a blank line or a fence stops it unclosed.

cdef enum Lead:  # what the line holds so far
    BLANK
    ITEM  # the bullet or number of a list item, and a space
    BULLET
    DIGITS
    WORDS

cdef enum Ending:  # what a character did to the code before it
    GOES_ON
    CLOSED
    UNCLOSED

cdef struct Markdown:
    Lead lead
    bint is_quotation  # the line starts with >
    bint opens_fence  # this line does
    bint closes_fence  # this line does, unless more than markers and white space follow
    Py_UCS4 fence_character
    Py_ssize_t fence_size  # 0 outside a fence
    Py_ssize_t inline_size  # 0 outside inline code
    Py_UCS4 run_character  # the run of backticks or tildes whose end has not come
    Py_ssize_t run_size
    Lead run_lead


cdef inline bint in_code(const Markdown* text) noexcept:
    return text.fence_size != 0 or text.inline_size != 0


cdef Ending end_run(Markdown* text) noexcept:
    cdef Py_ssize_t size = text.run_size
    cdef bint was_inline = text.inline_size != 0, is_backticks = text.run_character == c"`"
    text.run_size = 0
    if text.opens_fence and is_backticks and text.fence_character == c"`":  # so it was no fence
        text.inline_size, text.fence_size, text.opens_fence = text.fence_size, 0, False
    if text.fence_size:
        text.closes_fence = (
            text.run_lead == BLANK and text.run_character == text.fence_character and size >= text.fence_size
        )
    elif is_backticks and size == text.inline_size:
        text.inline_size = 0
        return CLOSED
    elif size >= 3 and text.run_lead <= ITEM:
        text.fence_character, text.fence_size, text.inline_size, text.opens_fence = text.run_character, size, 0, True
        return UNCLOSED if was_inline else GOES_ON
    elif is_backticks and not text.inline_size:
        text.inline_size = size
    return GOES_ON


cdef Ending end_line(Markdown* text) noexcept:
    cdef Ending ending = GOES_ON
    if text.closes_fence:
        text.fence_size, ending = 0, CLOSED
    elif text.inline_size and text.lead == BLANK:
        text.inline_size, ending = 0, UNCLOSED
    text.lead = BLANK
    text.is_quotation = text.opens_fence = text.closes_fence = False
    return ending


cdef inline Lead lead_after(Lead lead, Py_UCS4 character) noexcept:
    if character in " \t\r":
        return ITEM if lead == BULLET else WORDS if lead == DIGITS else lead
    if c"0" <= character <= c"9" and lead != BULLET:
        return DIGITS
    if (lead <= ITEM and character in "-*+") or (lead == DIGITS and character in ".)"):
        return BULLET
    return WORDS


cdef inline Ending read_markdown(Markdown* text, Py_UCS4 character) noexcept:
    """If the character is not part of the open run, `end_run` must have come first."""
    if character == c"\n":
        return end_line(text)
    if text.run_size:
        text.run_size += 1
    elif character == c"`" or (character == c"~" and text.lead <= ITEM):
        text.run_character, text.run_size, text.run_lead = character, 1, text.lead
    if character not in " \t\r":
        text.closes_fence = False
    if text.lead != WORDS:
        text.is_quotation = character == c">" and text.lead <= ITEM
        text.lead = lead_after(text.lead, character)
    return GOES_ON


cdef inline bint is_mid_line(const Markdown* text) noexcept:
    """Whether nothing but a backtick or a line end can change the state."""
    return text.lead == WORDS and text.run_size == 0 and not text.closes_fence
