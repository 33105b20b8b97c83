"""Reads an encoder's output with the real SDKs, raw and through their accumulating helpers."""

import json
from collections import namedtuple
from functools import cache

import anthropic
import openai

Result = namedtuple("Result", "text thinking ending refusal calls")
ASK = {"model": "m", "messages": [{"role": "user", "content": "tea?"}], "max_tokens": 9}
ERRORS = (openai.APIError, anthropic.APIStatusError)


@cache
def base_client(kind):
    return kind(api_key="unused", base_url="http://127.0.0.1:1", max_retries=0)


def chat(url):
    return base_client(openai.OpenAI).with_options(base_url=url).chat.completions


def messages(url):
    return base_client(anthropic.Anthropic).with_options(base_url=url).messages


def from_completion(completion):
    message = completion.choices[0].message
    assert message.role == "assistant"
    calls = [(call.id, call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()]
    thinking = getattr(message, "reasoning_content", "")
    return Result(message.content or "", thinking, completion.choices[0].finish_reason, message.refusal, calls)


def openai_raw(url):
    choices = [chunk.choices[0] for chunk in chat(url).create(**ASK, stream=True)]
    text, thinking, refusal = (
        "".join(getattr(choice.delta, name, None) or "" for choice in choices)
        for name in ("content", "reasoning_content", "refusal")
    )
    calls = [call for choice in choices for call in choice.delta.tool_calls or ()]
    calls = [(call.id, call.function.name, json.loads(call.function.arguments)) for call in calls]
    return Result(text, thinking, choices[-1].finish_reason, refusal or None, calls)


def openai_helper(url):
    with chat(url).stream(**ASK) as stream:
        return from_completion(stream.until_done().current_completion_snapshot)


def from_message(message):
    text, thinking = (
        "".join(getattr(block, kind) for block in message.content if block.type == kind)
        for kind in ("text", "thinking")
    )
    calls = [(block.id, block.name, block.input) for block in message.content if block.type == "tool_use"]
    return Result(text, thinking, message.stop_reason, message.stop_details and message.stop_details.explanation, calls)


def anthropic_raw(url):
    events = list(messages(url).create(**ASK, stream=True))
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


def anthropic_helper(url):
    with messages(url).stream(**ASK) as stream:
        return from_message(stream.get_final_message())


READERS = [openai_raw, openai_helper, anthropic_raw, anthropic_helper]
