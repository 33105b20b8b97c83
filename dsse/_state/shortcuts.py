"""The wire's exact spellings of the APPENDs that name their path, which the scanner applies by itself.

Each must do just what the general path would. A spelling that is not listed here is only slower.
"""

from functools import partial

from dsse._names import APPEND, BATCH
from dsse._scanner.core import Shortcut
from dsse._state.paths import AT_LAST_CONTENT, AT_LAST_FRAGMENT

_token = partial(Shortcut, after=b'"}', path=AT_LAST_CONTENT, op=APPEND)
# A marker and its reference come in one batch.
_marker = partial(Shortcut, after=b'"},{"p":"references","v":', key="references", path=AT_LAST_FRAGMENT, op=BATCH)

SHORTCUTS = (
    _token(b'{"p":"response/fragments/-1/content","o":"APPEND","v":"'),
    _token(b'{"p":"response/fragments/-1/content","v":"', inherits_op=True),
    _marker(b'{"p":"response/fragments/-1","o":"BATCH","v":[{"p":"content","o":"APPEND","v":"'),
    _marker(b'{"v":[{"p":"content","o":"APPEND","v":"', inherits_path=True, inherits_op=True),
)
