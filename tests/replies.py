"""Replies for the tests of the encoders, the rounds and the proxy."""

import json
import re

import dsse
import wire
from wire import CLOSE, FINISHED, answer, ready, snapshot, status, think, tokens

PAUSED = status("INCOMPLETE") + CLOSE

SCHEMA = {"type": "object", "properties": {"degrees": {"type": "integer"}}}
TOOLS = {
    dsse.openai: [{"type": "function", "function": {"name": "boil", "parameters": SCHEMA}}],
    dsse.responses: [{"type": "function", "name": "boil", "parameters": SCHEMA, "strict": False}],
    dsse.anthropic: [{"name": "boil", "input_schema": SCHEMA}],
}


def markup(name, **arguments):
    parameters = "".join(
        f'<｜DSML｜parameter name="{key}">{value}</｜DSML｜parameter>\n' for key, value in arguments.items()
    )
    return f'<｜DSML｜tool_calls>\n<｜DSML｜invoke name="{name}">\n{parameters}</｜DSML｜invoke>\n</｜DSML｜tool_calls>'


def saying(text):
    return ready() + snapshot(answer(text)) + FINISHED + CLOSE


def round_of(text, start, end):
    """A round that has `text` up to `start` in its snapshot, and streams it on to `end`. It has no ending."""
    return ready() + snapshot(think("Hm."), answer(text[:start])) + tokens(*text[start:end])


CALLING = "On it.\n\n" + markup("boil", degrees=80)
# The connection drops inside the first tag, and DeepSeek pauses between the digits of the argument.
_DROP, _PAUSE = CALLING.index("SML"), CALLING.index("80") + 1
SPLIT_CALL = (
    round_of(CALLING, 1, _DROP) + b'data: {"v":"S',
    round_of(CALLING, _DROP + 1, _PAUSE) + PAUSED,
    round_of(CALLING, _PAUSE, None) + FINISHED + CLOSE,
)


def refused(reason):
    return ready() + wire.hint(reason) + CLOSE


def error_body(code, message="no"):
    return json.dumps({"code": code, "msg": message}).encode()


def in_turn(*responses, **options):
    """Returns `Rounds` that give these responses."""
    left = list(responses)
    return dsse.Rounds(lambda reply: left.pop(0), **options)


def payloads(output):
    return [event.json() for event in dsse.events(b"".join(output)) if event.data != "[DONE]"]


def comparable(output):
    """Returns the chunks without their random ids and their time."""
    return [re.sub(rb'[0-9a-f]{24,}|"created(_at)?":\d+', b"", chunk) for chunk in output]
