"""Reads an encoder's output with the real SDKs: raw, through their accumulating helpers, and as a whole body."""

import json
from collections import namedtuple
from functools import cache

import anthropic
import openai
import pydantic

import dsse

Result = namedtuple("Result", "text thinking ending refusal calls")
MESSAGES = [{"role": "user", "content": "tea?"}]
ASK = {"model": "m", "messages": MESSAGES, "max_tokens": 9}
ASK_RESPONSES = {"model": "m", "input": MESSAGES}
ERRORS = (openai.APIError, anthropic.APIStatusError)
ENDINGS = {
    dsse.openai: {"finished": "stop", "tools": "tool_calls", "filtered": "content_filter", "paused": "length"},
    dsse.responses: {"finished": "completed", "tools": "completed", "filtered": "failed", "paused": "incomplete"},
    dsse.anthropic: {"finished": "end_turn", "tools": "tool_use", "filtered": "refusal", "paused": "max_tokens"},
}


@cache
def base_client(sdk):
    """It retries as often as by default, but does not wait in between."""
    hooks = {"response": [lambda response: response.headers.update({"retry-after-ms": "1"})]}
    kind = openai.OpenAI if sdk is openai else anthropic.Anthropic
    return kind(api_key="unused", base_url="http://127.0.0.1:1", http_client=sdk.DefaultHttpxClient(event_hooks=hooks))


def chat(url):
    return base_client(openai).with_options(base_url=url + "v1").chat.completions


def responses(url):
    return base_client(openai).with_options(base_url=url + "v1").responses


def messages(url):
    return base_client(anthropic).with_options(base_url=url).messages


# Chat completions.


def from_completion(completion):
    message = completion.choices[0].message
    assert message.role == "assistant"
    calls = [(call.id, call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()]
    thinking = getattr(message, "reasoning_content", "")
    return Result(message.content or "", thinking, completion.choices[0].finish_reason, message.refusal, calls)


def openai_raw(url, **more):
    choices = [chunk.choices[0] for chunk in chat(url).create(**ASK, **more, stream=True)]
    text, thinking, refusal = (
        "".join(getattr(choice.delta, name, None) or "" for choice in choices)
        for name in ("content", "reasoning_content", "refusal")
    )
    calls = [call for choice in choices for call in choice.delta.tool_calls or ()]
    calls = [(call.id, call.function.name, json.loads(call.function.arguments)) for call in calls]
    return Result(text, thinking, choices[-1].finish_reason, refusal or None, calls)


def openai_helper(url, **more):
    with chat(url).stream(**ASK, extra_body=more) as stream:
        return from_completion(stream.until_done().current_completion_snapshot)


def openai_whole(url, **more):
    return from_completion(chat(url).create(**ASK, **more))


# The Responses API.


def from_response(response):
    thinking = "".join(part.text for item in response.output if item.type == "reasoning" for part in item.summary)
    items = [item for item in response.output if item.type == "function_call"]
    calls = [(item.call_id, item.name, json.loads(item.arguments)) for item in items]
    return Result(response.output_text, thinking, response.status, response.error and response.error.message, calls)


def from_response_events(events):
    """What was streamed must be what the last event sums up."""
    result = from_response(events[-1].response)
    for name, whole in (("output_text", result.text), ("reasoning_summary_text", result.thinking)):
        assert "".join(event.delta for event in events if event.type == f"response.{name}.delta") == whole
    return result


def responses_raw(url, **more):
    return from_response_events(list(responses(url).create(**ASK_RESPONSES, **more, stream=True)))


def responses_helper(url, **more):
    with responses(url).stream(**ASK_RESPONSES, **more) as stream:
        return from_response_events(list(stream))


def responses_whole(url, **more):
    return from_response(responses(url).create(**ASK_RESPONSES, **more))


# Anthropic's messages.


def from_message(message):
    text, thinking = (
        "".join(getattr(block, kind) for block in message.content if block.type == kind)
        for kind in ("text", "thinking")
    )
    assert all(block.signature for block in message.content if block.type == "thinking")
    calls = [(block.id, block.name, block.input) for block in message.content if block.type == "tool_use"]
    return Result(text, thinking, message.stop_reason, message.stop_details and message.stop_details.explanation, calls)


def anthropic_raw(url, **more):
    events = list(messages(url).create(**ASK, **more, stream=True))
    assert (events[0].type, events[-1].type) == ("message_start", "message_stop")
    starts, stops = ([event for event in events if event.type == f"content_block_{end}"] for end in ("start", "stop"))
    assert [event.index for event in starts] == [event.index for event in stops] == list(range(len(starts)))
    deltas = [event.delta for event in events if event.type == "content_block_delta"]
    text, thinking = ("".join(getattr(delta, name, "") for delta in deltas) for name in ("text", "thinking"))
    tools = [event.content_block for event in starts if event.content_block.type == "tool_use"]
    inputs = [json.loads(delta.partial_json) for delta in deltas if delta.type == "input_json_delta"]
    calls = [(tool.id, tool.name, arguments) for tool, arguments in zip(tools, inputs, strict=True)]
    stop = events[-2].delta
    return Result(text, thinking, stop.stop_reason, stop.stop_details and stop.stop_details.explanation, calls)


def anthropic_helper(url, **more):
    with messages(url).stream(**ASK, **more) as stream:
        return from_message(stream.get_final_message())


def anthropic_whole(url, **more):
    return from_message(messages(url).create(**ASK, **more))


STREAM_READERS = [openai_raw, openai_helper, responses_raw, responses_helper, anthropic_raw, anthropic_helper]
WHOLE_READERS = [openai_whole, responses_whole, anthropic_whole]


def api_of(reader):
    return getattr(dsse, reader.__name__.partition("_")[0])


# The SDKs build their objects without checking them. These functions check.

_BODIES = {
    dsse.openai: openai.types.chat.ChatCompletion,
    dsse.responses: openai.types.responses.Response,
    dsse.anthropic: anthropic.types.Message,
}
_EVENTS = {
    dsse.openai: openai.types.chat.ChatCompletionChunk,
    dsse.responses: openai.types.responses.ResponseStreamEvent,
    dsse.anthropic: anthropic.types.RawMessageStreamEvent,
}
# Fields that the models lack, for other clients and other versions of the SDKs.
_EXTRAS = {
    "ChoiceDelta": {"reasoning_content"},
    "ChatCompletionMessage": {"reasoning_content"},
    "ResponseCustomToolCall": {"status"},
    "ResponseErrorEvent": {"error"},
    "ResponseFunctionCallArgumentsDoneEvent": {"name"},
}
_adapter = cache(pydantic.TypeAdapter)


def validate(model, payload):
    checked = _adapter(model).validate_json(json.dumps(payload), strict=True)
    _check_extras(checked)
    return checked


def _check_extras(node):
    if isinstance(node, pydantic.BaseModel):
        assert set(node.model_extra or ()) <= _EXTRAS.get(type(node).__name__, set()), node
        node = list(vars(node).values())
    for child in node if isinstance(node, list) else ():
        _check_extras(child)


def validate_body(api, body):
    return validate(_BODIES[api], body)


def validate_error(api, body):
    if api is dsse.anthropic:
        return validate(anthropic.types.ErrorResponse, body).error
    assert (set(body), set(body["error"])) == ({"error"}, {"message", "type", "param", "code"})
    return validate(openai.types.ErrorObject, body["error"])


def validate_stream(api, output):
    events = [event for event in dsse.events(output) if event.data != "[DONE]"]
    assert events
    for number, event in enumerate(events):
        payload = event.json()
        assert event.event == payload.get("type", "message")
        if api is dsse.responses:
            assert payload["sequence_number"] == number
        if api is not dsse.responses and "error" in payload:
            validate_error(api, payload)
        elif payload != {"type": "ping"}:
            validate(_EVENTS[api], _with_a_listed_code(payload))


def _with_a_listed_code(payload):
    """Codex needs the code `context_length_exceeded`, which the SDK's list lacks."""
    error = payload.get("response", {}).get("error")
    if error and error["code"] == "context_length_exceeded":
        error["code"] = "invalid_prompt"
    return payload
