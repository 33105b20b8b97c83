"""The wire's exact spellings of the APPENDs that name their path, which the scanner applies by itself.

Each must do just what the general path would. A spelling that is not listed here is only slower.
"""

from dsse._names import APPEND, BATCH
from dsse._scanner.core import Shortcut
from dsse._state.mending import Write
from dsse._state.paths import AT_LAST_CONTENT, AT_LAST_FRAGMENT

_AFTER_TOKEN = Write(AT_LAST_CONTENT, APPEND)
_AFTER_MARKER = Write(AT_LAST_FRAGMENT, BATCH)
_MARKER = b'"v":[{"p":"content","o":"APPEND","v":"'
_REFERENCES = b'"},{"p":"references","v":'

SHORTCUTS = (
    Shortcut(b'{"p":"response/fragments/-1/content","o":"APPEND","v":"', b'"}', scope=_AFTER_TOKEN),
    # A marker and its reference come in one batch, and a second such batch inherits from the first.
    Shortcut(
        b'{"p":"response/fragments/-1","o":"BATCH",' + _MARKER, _REFERENCES, key="references", scope=_AFTER_MARKER
    ),
    Shortcut(b"{" + _MARKER, _REFERENCES, key="references", scope=_AFTER_MARKER, follows=_AFTER_MARKER),
)
