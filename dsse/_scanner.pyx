# cython: language_level=3, auto_pickle=False, autotestdict=False, embedsignature=True, embedsignature.format=python
"""The compiled core: line framing, the token hot path and the loops that run once a chunk.

The parts make one extension so that the C compiler can inline across them. Each uses only those above it.
"""

# No list comprehensions here: when the list cannot grow, the code that Cython 3.3 makes for one frees the item twice.

include "_scanner_parts/c_api.pxi"
include "_scanner_parts/buffers.pxi"
include "_scanner_parts/unicode.pxi"
include "_scanner_parts/text.pxi"
include "_scanner_parts/values.pxi"
include "_scanner_parts/outbox.pxi"
include "_scanner_parts/json.pxi"
include "_scanner_parts/lines.pxi"
include "_scanner_parts/events.pxi"
include "_scanner_parts/tokens.pxi"
include "_scanner_parts/frames.pxi"
include "_scanner_parts/writer.pxi"
include "_scanner_parts/streams.pxi"
