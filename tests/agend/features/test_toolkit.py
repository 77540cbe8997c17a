import json
import re

import pytest

from agend.errors import UserError
from agend.fleet import tools as toolkit
from agend.fleet.tools import Arguments, Texts, Tool, ToolSet, offer
from tests.support.clis import PROJECT
from tests.support.still_fleet import SECRET, with_every_feature


class Echo(Arguments):
    text: str
    parts: int = 1
    extras: Texts | None = None


def echo(agent, args):
    agent.store.set("said", args.text)
    if args.text == "refuse":
        raise UserError("Refused.")
    return args.text[: len(args.text) // args.parts]


@pytest.fixture
def still(tmp_path):
    instances = {name: {"tool_set": name} for name in ("full", "standard", "minimal")}
    with with_every_feature(tmp_path, instances=instances) as still:
        yield still


@pytest.fixture
def echoing(still):
    offer(still.fleet, [Tool("echo", "Echoes.", ToolSet.STANDARD, Echo, echo)])
    return still


async def test_unknown_and_empty_arguments_are_forgiven(echoing):
    reply = await echoing.call("full", "echo", text=7, parts=None, extras="", colour="red")
    assert (reply.ok, reply.text) == (True, "7")


async def test_a_failure_names_its_cause_and_writes_nothing(echoing):
    assert await echoing.refusal("full", "echo", text="refuse") == "Refused."
    assert "text: Field required" in await echoing.refusal("full", "echo")
    assert "failed inside AgEnD" in await echoing.refusal("full", "echo", text="x", parts=0)
    too_long = "x" * toolkit.MAX_ARGUMENT_CHARACTERS
    assert "the limit is" in await echoing.refusal("full", "echo", text=too_long)
    assert echoing.fleet.agents["full"].store.get("said") is None


async def test_a_reply_is_redacted_before_it_is_cut(echoing):
    text = "x" * (toolkit.MAX_REPLY_CHARACTERS - 15) + f" {SECRET} and so on"
    reply = await echoing.call("full", "echo", text=text)
    assert "cut off" in reply.text
    assert SECRET[:8] not in reply.text


def test_schemas_hold_only_plain_types(still):
    schemas = json.dumps([tool.schema for tool in still.tools("full").values()])
    assert not re.search(r'anyOf|\$ref|\$defs|"title": "', schemas)
    assert "urgent" in still.tools("full")["task"].schema["properties"]["priority"]["enum"]


def test_the_manual_lists_every_tool_with_its_arguments_and_its_set(still):
    page = (PROJECT / "docs/cooperation.md").read_text()
    rows = dict(re.findall(r"(?m)^\| `(\w+)` (\| (?:minimal|standard|full) \|.*)", page))
    tools = {name: tool for name, tool in still.tools("full").items() if "schedule" not in name}
    assert rows.keys() == tools.keys()
    for name, tool in tools.items():
        lowest = next(s for s in ("minimal", "standard", "full") if name in still.tools(s))
        _, listed_set, arguments, *_ = rows[name].split("|")
        assert listed_set.strip() == lowest, name
        assert set(re.findall(r"`(\w+)`", arguments)) == tool.schema["properties"].keys(), name
