"""dsse against other parsers, in memory."""

from functools import partial
from operator import attrgetter

import pytest

import consumers
import dsse
import handwritten
import libraries
from consumers import Contender
from shapes import AGENT_TURNS, MARK, REPLIES, TOOLS, pool

ARRIVALS = {"live": attrgetter("live"), "whole": lambda sample: [sample.body]}


def framed_by(framer, chunks):
    return handwritten.from_payloads(framer(chunks))


@pytest.mark.parametrize("kind", REPLIES)
@pytest.mark.parametrize("arrival", ARRIVALS)
def test_the_whole_job(race, arrival, kind):
    parsers = {
        "dsse": consumers.stream if arrival == "live" else consumers.parse,
        "tuned loop": handwritten.token_first if arrival == "live" else handwritten.welded,
        "plain loop": handwritten.plain,
        **{name: partial(framed_by, framer) for name, framer in libraries.FRAMERS.items()},
    }
    if kind in ("short", "typical", "long"):  # of the others, g4f gives another text
        parsers["g4f"] = libraries.g4f
    contenders = {name: Contender(parse, ARRIVALS[arrival]) for name, parse in parsers.items()}
    race(f"{arrival}, µs a reply", kind, pool(kind), contenders)


@pytest.mark.parametrize("arrival", ARRIVALS)
def test_framing_alone(race, arrival):
    def payloads(sample):
        return [line[6:] for line in sample.body.decode().split("\n") if line.startswith("data: ")]

    framers = {"dsse.events": lambda chunks: (event.data for event in dsse.events(chunks)), **libraries.FRAMERS}
    contenders = {
        name: Contender(lambda chunks, framer=framer: list(framer(chunks)), ARRIVALS[arrival], payloads)
        for name, framer in framers.items()
    }
    race("framing alone, µs a typical reply", arrival, pool("typical"), contenders)


def text_and_calls(chunks):
    stream = dsse.stream(chunks, tools=TOOLS)
    text = "".join([delta.text for delta in stream])
    return text, [call.arguments for call in stream.reply.tool_calls]


@pytest.mark.parametrize("kind", AGENT_TURNS)
def test_tool_calls(race, kind):
    def expected(sample):
        text = sample.text.partition(f"\n\n<{MARK}")[0]
        return text, [] if sample.written is None else [{"text": sample.written}]

    request = {"model": "DeepSeek-V4.1-Flash", "messages": [{"role": "user", "content": "Write it."}], "tools": TOOLS}
    contenders = {
        "dsse": Contender(text_and_calls, expected=expected),
        "deepseek-recipe": Contender(
            libraries.with_recipe(request), attrgetter("tokens"), expected, libraries.read_recipe
        ),
    }
    samples = pool(kind)
    race("tool calls, ns a token", kind, samples, contenders, units=sum(len(sample.tokens) for sample in samples))
