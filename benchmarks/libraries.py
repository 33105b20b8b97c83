"""Published parsers. Each framing function takes chunks and yields the payloads."""

import json
from types import SimpleNamespace

import deepseek_recipe as recipe
import httpx
import httpx_sse
import sseclient
from g4f.Provider.needs_auth.deepseek import stream as g4f_stream
from ld_eventsource.actions import Event
from ld_eventsource.reader import _BufferedLineReader, _SSEReader
from openai._streaming import SSEDecoder

from consumers import LOOP


def with_httpx_sse(chunks):
    response = httpx.Response(200, headers={"content-type": "text/event-stream"}, content=iter(chunks))
    return (event.data for event in httpx_sse.EventSource(response).iter_sse())


def with_launchdarkly(chunks):
    items = _SSEReader(_BufferedLineReader.lines_from(chunks)).events_and_comments()
    return (item.data for item in items if type(item) is Event)


def with_sseclient(chunks):
    return (event.data for event in sseclient.SSEClient(iter(chunks)).events())


def with_openai(chunks):
    return (event.data for event in SSEDecoder().iter_bytes(iter(chunks)))


FRAMERS = {
    "httpx-sse": with_httpx_sse,
    "launchdarkly-eventsource": with_launchdarkly,
    "sseclient-py": with_sseclient,
    "openai SDK": with_openai,
}


def g4f(chunks):
    """It reads lines from its HTTP client; here they cost it only a splitlines of each whole-event chunk."""

    async def iter_lines():
        for chunk in chunks:
            for line in chunk.splitlines():
                yield line

    async def read():
        state, conversation = g4f_stream._DeepSeekStreamState(), SimpleNamespace()
        thinking, answer = [], []
        async for name, payload in g4f_stream.iter_deepseek_sse(SimpleNamespace(iter_lines=iter_lines)):
            if name in ("message", "ready"):
                for item in g4f_stream._process_stream_payload(payload, state, conversation):
                    answer.append(item) if type(item) is str else thinking.append(item.token)
        return "".join(thinking), "".join(answer)

    return LOOP.run_until_complete(read())


def with_recipe(request):
    """Returns a function that gives ready-made tokens to deepseek-recipe. The request is converted only once."""
    converted = recipe.ChatCompletionRequest(request).convert(recipe.ConversionOptions())

    def process(tokens):
        generator = recipe.ChatCompletionRequest.chunk_generator(converted, "id", "m")
        processor = recipe.StreamProcessor(generator, recipe.ParsingOptions())
        push, text = processor.push, recipe.InferenceChunk.text
        chunks = push(recipe.InferenceChunk.ready())
        for token in tokens:
            chunks += push(text(token))
        return chunks + push(recipe.InferenceChunk.finish(recipe.InferenceFinishReason.Stop))

    return process


def read_recipe(chunks):
    """Returns the text, and the arguments of each call."""
    response = recipe.ChatCompletionResponse("id", "m", 0, 0, 0)
    for chunk in chunks:
        response.accumulate(chunk)
    message = json.loads(response.to_json())["choices"][0]["message"]
    return message["content"], [json.loads(call["function"]["arguments"]) for call in message.get("tool_calls") or ()]
