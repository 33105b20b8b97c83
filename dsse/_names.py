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
    "CONTENT_RISK": TIP,
    "SEARCH": TOOL,
    "TOOL_SEARCH": TOOL,
    "TOOL_OPEN": TOOL,
    "TOOL_FIND": TOOL,
    "TOOL_IMAGE_SEARCH": TOOL,
    "READ_LINK": TOOL,
    "FILE": TOOL,
    "PARTIAL_FILE_READ": TOOL,
}
# The flat dialect has no fragments, and keeps these on `response` itself.
FLAT_TEXTS: dict[str, Kind] = {"thinking_content": THINKING, "content": ANSWER}

URL_FIELD = "url"  # of a search result
IMAGE_PAGE_FIELD = "source_page_url"
REFERENCE_WORD = "reference"  # a marker with any other word goes by `cite_index`
MARKER_OPENINGS = ("[reference:", "[citation:", "[!reference:", "[!citation:")

# The markup of a tool call, such as <|DSML|invoke name="run">.
MARK_WORD = "DSML"
MARK_BARS = "｜|‖"
WRAPPER_WORDS = ("function_calls", "tool_calls", "calls")
INVOKE_WORD = "invoke"
PARAMETER_WORD = "parameter"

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
    "group_id": DETAIL,
    "hide_on_wip": DETAIL,
    "is_group_delimiter": DETAIL,
    "pattern": DETAIL,
    "queries": DETAIL,
    "ratio": DETAIL,
    "reference": DETAIL,
    "references": DETAIL,
    "stage_id": DETAIL,
    "style": DETAIL,
}
# Fields that we read whole each time, so that they must not grow for free.
NAME_FIELDS = frozenset(["id", "message_id", "parent_id", "status", "type", URL_FIELD, IMAGE_PAGE_FIELD])

# Statuses. One that is not known counts as a failure.

FINISHED: Final = "FINISHED"
INCOMPLETE: Final = "INCOMPLETE"
CONTENT_FILTER: Final = "CONTENT_FILTER"
UNDER_WAY: Final = "WIP"
PAUSED_STATUSES = frozenset([INCOMPLETE, "AUTO_CONTINUE"])
UNFAILED_STATUSES = frozenset([None, UNDER_WAY, FINISHED, CONTENT_FILTER, *PAUSED_STATUSES])
KNOWN_STATUSES = UNFAILED_STATUSES | {"CONTEXT_LENGTH_EXCEEDED", "TIMEOUT", "FAILED"}

# Events.

EventRole = Literal["patch", "ready", "session", "title", "hint", "toast", "error", "finish", "close", "aside"]
EVENTS: dict[str, EventRole] = {
    "delta": "patch",
    "ready": "ready",
    "update_session": "session",
    "title": "title",
    "hint": "hint",
    "toast": "toast",
    "error": "error",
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

# Requests.

NextRequest = Literal["continue", "resume_stream"]

# Errors. A code is a reason too, as a string.

ALREADY_ENDED_CODE = 22  # no error: the body holds the reply
MESSAGE_GONE_REASONS = ("7", "8")
CHALLENGE_STATUS = 202  # of the firewall, with no stream

ErrorKind = Literal["rate_limit", "too_long", "auth", "muted", "blocked", "tool_call", "other"]
BAD_TOOL_CALL = "bad_tool_call"  # the one reason that is ours
BUSY_REASON = "parallel_chat_limit"  # a rate limit, with variants that hold this
ERROR_KINDS: dict[str, ErrorKind] = {
    "rate_limit_reached": "rate_limit",
    "http_429": "rate_limit",
    "context_length_exceeded": "too_long",
    "input_exceeds_limit": "too_long",
    "CONTEXT_LENGTH_EXCEEDED": "too_long",
    "40003": "auth",
    "http_401": "auth",
    "5": "muted",
    "14": "muted",
    "40029": "blocked",
    "40300": "blocked",
    "40301": "blocked",
    "40303": "blocked",
    "40304": "blocked",
    "http_202": "blocked",
    "http_403": "blocked",
    BAD_TOOL_CALL: "tool_call",
}

# Saved files: the requests that a HAR holds, and the body of `history_messages`.

Action = Literal["ask", "regenerate", "edit", "go_on", "history"]
ENDPOINTS: dict[str, Action] = {  # by the last segment of the path
    "completion": "ask",
    "regenerate": "regenerate",
    "edit_message": "edit",
    "continue": "go_on",
    "resume_stream": "go_on",
    "history_messages": "history",
}
ENDPOINT_FOLDER = "chat"  # the segment before it
CHAT_FIELD = "chat_session_id"
PROMPT_FIELD = "prompt"
TARGET_FIELDS: dict[Action, str] = {  # the message that a request is about
    "ask": "parent_message_id",
    "regenerate": "child_message_id",
    "edit": "message_id",
    "go_on": "message_id",
}

HISTORY_WRAPPERS = ("data", "biz_data")
HISTORY_CHAT = "chat_session"
HISTORY_MESSAGES = "chat_messages"
CURRENT_MESSAGE_FIELD = "current_message_id"
USER_ROLE = "USER"
PROMPT_TYPE = "REQUEST"

EXPORT_FILE = "conversations.json"  # of an account export
EXPORT_FIELD = "mapping"  # each chat in it has one
