# Lets prose and code through, and stops at what may be a citation marker or the markup of a tool call.
# What a marker becomes, and which tags start calls, is for the Python objects that it is given.

cdef enum:
    MARKER_DIGITS = 9
    LONGEST_SPACE = 256
    MAY_BECOME = -1

MAX_SPACE = LONGEST_SPACE


cdef Py_ssize_t marker_end(str text, Py_ssize_t start, tuple openings) noexcept:
    """Returns where the marker at `start` ends, 0 if there is none, or MAY_BECOME if the text ends too soon to say."""
    cdef Py_ssize_t at, digits, size = PyUnicode_GET_LENGTH(text)
    for opening in openings:
        at, digits = start, start + PyUnicode_GET_LENGTH(opening)
        while at < min(digits, size) and PyUnicode_READ_CHAR(text, at) == PyUnicode_READ_CHAR(opening, at - start):
            at += 1
        while digits <= at < min(digits + MARKER_DIGITS, size) and c"0" <= PyUnicode_READ_CHAR(text, at) <= c"9":
            at += 1
        if at == size:
            return MAY_BECOME
        if at > digits and PyUnicode_READ_CHAR(text, at) == c"]":
            return at + 1
    return 0


@cython.final
cdef class Sieve:
    """Turns a raw text that arrives in pieces into the visible text. No result depends on the pieces.

    `openings` are how markers begin. With a `lookout`, calls are looked for, and nothing is visible from their start.
    """

    cdef tuple openings
    cdef object replace  # gives the text for a marker, or is None while markers are just text
    cdef Py_ssize_t markers_left
    cdef object lookout
    cdef readonly Py_ssize_t calls_start  # in the raw text, or -1

    cdef Markdown markdown
    cdef Py_ssize_t passed  # raw characters before `held`
    cdef str held  # raw text that may yet become a marker or a call
    cdef str space  # visible white space, which goes if calls start next
    cdef Py_UCS4 last_visible
    cdef bint is_suspect  # the open code holds a "<"
    cdef Text suspect  # that code from there on, as far as it came in earlier pieces

    def __cinit__(self, tuple openings not None, lookout=None):
        for opening in openings:
            if type(opening) is not str:
                raise TypeError("an opening must be a str")
        self.openings = openings
        self.lookout = lookout
        self.calls_start = -1
        self.markers_left = MAX_MARKERS
        self.held = self.space = ""

    def replace_markers(self, replace):
        """From now on, `replace(marker, end)` is written for a marker that ends at that offset of the raw text."""
        self.replace = replace

    def feed(self, str text not None):
        """Returns what can be shown now."""
        return self.sift(text, False)

    def flush(self, str text not None=""):
        """Takes the last piece. Returns all that is left to show."""
        visible = self.sift(text, True)
        space, self.space = self.space, ""
        return visible + space

    @property
    def is_in_doubt(self):
        """Whether `flush` would have to guess about text that may be a marker or a call."""
        return bool(self.held)

    def check_open_code(self):
        """After `flush`, tells the lookout of code that the end of the text has left unclosed."""
        if self.markdown.run_size:
            self.end_code(end_run(&self.markdown), "")
        self.end_code(CLOSED if self.markdown.closes_fence else UNCLOSED, "")

    cdef inline str sift(self, str text, bint is_last):
        if self.calls_start >= 0:
            return ""
        if PyUnicode_GET_LENGTH(self.held):
            text, self.held = self.held + text, ""
        elif not self.is_suspect and is_mid_line(&self.markdown) and next_sign(text, 0) == len(text):
            self.passed += len(text)
            return self.show(text)
        visible = self.examine(text, is_last)
        if self.calls_start >= 0:
            self.space = ""
        return visible

    cdef str examine(self, str text, bint is_last):
        cdef Markdown* markdown = &self.markdown
        cdef Py_ssize_t at = 0, shown = 0, suspected = 0, next_tag = -1, end, size = len(text)
        cdef Py_UCS4 character
        cdef Ending ending
        cdef list pieces = None
        places = None
        while at < size:
            if is_mid_line(markdown):
                at = next_sign(text, at)
                if at == size:
                    break
            character = PyUnicode_READ_CHAR(text, at)
            if markdown.run_size and character != markdown.run_character:
                ending = end_run(markdown)
                if ending != GOES_ON and self.is_suspect:
                    self.end_code(ending, text[suspected:at] if ending == UNCLOSED else "")
            if character == c"[" and (markdown.closes_fence or (self.replace is not None and not in_code(markdown))):
                end = marker_end(text, at, self.openings)
                if end == MAY_BECOME and not is_last:
                    break
                if end > 0:
                    if self.replace is not None and self.markers_left:
                        pieces = pieces or []
                        pieces.append(self.show(text[shown:at]))
                        pieces.append(self.show(self.replacement(text[at:end], self.passed + end)))
                        shown = end
                    at, markdown.lead = end, WORDS
                    continue
            elif character == c"<" and self.lookout is not None:
                if in_code(markdown):
                    if not self.is_suspect:
                        self.is_suspect, suspected = True, at
                elif not markdown.is_quotation:
                    if places is None:
                        places = self.lookout.places(text, at)
                    while next_tag < at:
                        next_tag = next(places, size)
                    if next_tag == at and self.stops_at(text, at, is_last):
                        break
            ending = read_markdown(markdown, character)
            if ending != GOES_ON and self.is_suspect:
                self.end_code(ending, text[suspected:at] if ending == UNCLOSED else "")
            at += 1
        if self.is_suspect:
            if self.suspect is None:
                self.suspect = Text("")
            self.suspect.append(text[suspected:at])
        if at < size and self.calls_start < 0:
            self.held = text[at:]
        self.passed += at
        rest = self.show(text[shown:at])
        return rest if pieces is None else "".join(pieces) + rest

    cdef str replacement(self, str marker, Py_ssize_t end):
        self.markers_left -= 1
        cdef str link = self.replace(marker, end)
        if link and self.markdown.closes_fence and self.last_visible != c")":
            return "\n" + link  # on the fence's line, it would keep the fence open
        return " " + link if link and self.last_visible in "!\\" else link  # neither an image nor escaped

    cdef int stops_at(self, str text, Py_ssize_t at, bint is_last) except -1:
        """Whether calls start at this "<", or it is too soon to say."""
        verdict = self.lookout.starts_calls(text, at, begins_line=self.markdown.lead == BLANK, is_last=is_last)
        if verdict:
            self.calls_start = self.passed + at
        return verdict is not False

    cdef int end_code(self, Ending ending, str rest) except -1:
        if ending == GOES_ON or not self.is_suspect:
            return 0
        earlier, self.suspect, self.is_suspect = self.suspect, None, False
        if ending == UNCLOSED and self.lookout is not None:
            if self.lookout.is_spoiled_by(rest if earlier is None else str(earlier) + rest):
                self.lookout = None
        return 0

    cdef inline str show(self, str visible):
        """Returns the visible text, but for white space at its end if calls could follow."""
        cdef Py_ssize_t size = len(visible)
        if size == 0:
            return visible
        self.last_visible = PyUnicode_READ_CHAR(visible, size - 1)
        if PyUnicode_GET_LENGTH(self.space):
            visible, self.space = self.space + visible, ""
        if self.lookout is None or not Py_UNICODE_ISSPACE(self.last_visible):
            return visible
        size = len(visible)
        cdef Py_ssize_t end = size - 1
        while end > max(size - LONGEST_SPACE, 0) and Py_UNICODE_ISSPACE(PyUnicode_READ_CHAR(visible, end - 1)):
            end -= 1
        self.space = visible[end:]
        return visible[:end]


cdef inline Py_ssize_t next_sign(str text, Py_ssize_t at) noexcept:
    """Returns where the next character that matters in the middle of a line is, or the text's length."""
    cdef Py_ssize_t size = PyUnicode_GET_LENGTH(text)
    cdef int kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef Py_UCS4 character
    while at < size:
        character = PyUnicode_READ(kind, data, at)
        if character in "\n`[<":
            break
        at += 1
    return at
