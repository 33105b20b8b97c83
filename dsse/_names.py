"""Every name that DeepSeek has chosen, and what it is to us. When the protocol drifts, start here."""

from typing import Final, Literal

# Fragments. Their kinds are named after the deltas that they give.

Kind = Literal["text", "thinking", "refusal", "tip", "tool", "unknown"]
ANSWER: Final = "text"
THINKING: Final = "thinking"
TEMPLATE: Final = "refusal"
TIP: Final = "tip"
TOOL: Final = "tool"
UNKNOWN: Final = "unknown"

ANSWER_TYPE: Final = "RESPONSE"
FRAGMENT_KINDS: dict[str, Kind] = {
    ANSWER_TYPE: ANSWER,
    "THINK": THINKING,
    "THINKING": THINKING,
    "TEMPLATE_RESPONSE": TEMPLATE,
    "TIP": TIP,
    "SEARCH": TOOL,
    "TOOL_SEARCH": TOOL,
    "TOOL_OPEN": TOOL,
    "TOOL_FIND": TOOL,
    "READ_LINK": TOOL,
    "FILE": TOOL,
}
# The flat dialect has no fragments, and keeps these on `response` itself.
FLAT_TEXTS: dict[str, Kind] = {"thinking_content": THINKING, "content": ANSWER}

PAGE_URL_FIELDS = ("url",)
MARKER_OPENINGS = ("[reference:", "[citation:")

# Patches. A field's role says what a write to it can change.

SET: Final = "SET"
APPEND: Final = "APPEND"
BATCH: Final = "BATCH"
OPS = (SET, APPEND, BATCH)

Role = Literal[
    "root", "structure", "fragments", "content", "status", "progress", "results", "notice", "detail", "unknown"
]
ROOT: Final = "root"
STRUCTURE: Final = "structure"  # any text: this is the response, a fragment, or its type or id
FRAGMENTS: Final = "fragments"
CONTENT: Final = "content"
STATUS: Final = "status"
PROGRESS: Final = "progress"  # a fragment's own status, which says nothing of the reply
RESULTS: Final = "results"
NOTICE: Final = "notice"  # the flat dialect's tips, or whether it has searched
DETAIL: Final = "detail"  # nothing that a delta shows

RESPONSE_FIELDS: dict[str, Role] = {
    "fragments": FRAGMENTS,
    "status": STATUS,
    "quasi_status": STATUS,
    "content": CONTENT,
    "thinking_content": CONTENT,
    "search_results": RESULTS,
    "search_status": NOTICE,
    "tips": NOTICE,
    "accumulated_token_usage": DETAIL,
    "auto_continue": DETAIL,
    "ban_edit": DETAIL,
    "ban_regenerate": DETAIL,
    "conversation_mode": DETAIL,
    "extra_search_providers": DETAIL,
    "feedback": DETAIL,
    "files": DETAIL,
    "has_pending_fragment": DETAIL,
    "incomplete_message": DETAIL,
    "inserted_at": DETAIL,
    "message_id": DETAIL,
    "model": DETAIL,
    "parent_id": DETAIL,
    "role": DETAIL,
    "search_enabled": DETAIL,
    "search_triggered": DETAIL,
    "thinking_elapsed_secs": DETAIL,
    "thinking_enabled": DETAIL,
}
FRAGMENT_FIELDS: dict[str, Role] = {
    "id": STRUCTURE,
    "type": STRUCTURE,
    "content": CONTENT,
    "status": PROGRESS,
    "results": RESULTS,
    "result": RESULTS,
    "elapsed_secs": DETAIL,
    "hide_on_wip": DETAIL,
    "queries": DETAIL,
    "reference": DETAIL,
    "references": DETAIL,
    "stage_id": DETAIL,
    "style": DETAIL,
}
# Fields that we read whole each time, so that they must not grow for free.
NAME_FIELDS = frozenset(["id", "message_id", "parent_id", "status", "type", *PAGE_URL_FIELDS])

# Statuses. One that is not known counts as a failure.

FINISHED: Final = "FINISHED"
INCOMPLETE: Final = "INCOMPLETE"
CONTENT_FILTER: Final = "CONTENT_FILTER"
UNDER_WAY: Final = "WIP"
PAUSED_STATUSES = frozenset([INCOMPLETE, "AUTO_CONTINUE"])
UNFAILED_STATUSES = frozenset([None, UNDER_WAY, FINISHED, CONTENT_FILTER, *PAUSED_STATUSES])
KNOWN_STATUSES = UNFAILED_STATUSES | {"CONTEXT_LENGTH_EXCEEDED", "TIMEOUT", "FAILED"}

# Events.

EventRole = Literal["patch", "ready", "session", "title", "hint", "toast", "finish", "close", "aside"]
EVENTS: dict[str, EventRole] = {
    "delta": "patch",
    "ready": "ready",
    "update_session": "session",
    "title": "title",
    "hint": "hint",
    "toast": "toast",
    "finish": "finish",
    "close": "close",
    "auto_tts_capability": "aside",
    "check_client_update": "aside",
    "update_file": "aside",
    "update_parent_message": "aside",
}
# For recordings that have lost the names: a key that gives the event away, and one that does if it is the only key.
EVENTS_BY_KEY = {
    "response_message_id": "ready",
    "request_message_id": "ready",
    "click_behavior": "close",
    "auto_resume": "close",
}
EVENTS_BY_ONLY_KEY = {"content": "title", "updated_at": "update_session"}

# Errors.

ALREADY_ENDED_CODE = 22  # no error: the body holds the reply
