"""Turns whatever a user holds into chunks. To support another HTTP client, add a row to `clients.CLIENTS`."""

from dsse._inputs.aliases import AsyncSource, Chunk, SyncSource
from dsse._inputs.files import READ_BYTES
from dsse._inputs.opening import Intake, open_async, open_sync

__all__ = ["READ_BYTES", "AsyncSource", "Chunk", "Intake", "SyncSource", "open_async", "open_sync"]
