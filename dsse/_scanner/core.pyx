# cython: language_level=3, auto_pickle=False, autotestdict=False, embedsignature=True, embedsignature.format=python
"""The compiled core: line framing, the token hot path and the loops that run once a chunk.

The parts make one extension so that the C compiler can inline across them. Each uses only those above it.
"""

# No list comprehensions here: when the list cannot grow, the code that Cython 3.3 makes for one frees the item twice.

include "c_api.pxi"
include "budget.pxi"
include "buffers.pxi"
include "unicode.pxi"
include "text.pxi"
include "nodes.pxi"
include "values.pxi"
include "outbox.pxi"
include "json.pxi"
include "markdown.pxi"
include "sieve.pxi"
include "tokens.pxi"
include "hot_path.pxi"
include "lines.pxi"
include "events.pxi"
include "frames.pxi"
include "writer.pxi"
include "pump.pxi"
include "streams.pxi"
