import json
import re

import pytest

from agend.errors import UserError
from agend.fleet import tools
from agend.fleet.tools import Arguments, Texts, Tool, ToolSet
from agend.stored import Key
from tests.support.clis import PROJECT
from tests.support.memory_fleet import SECRET

SAID = Key[str]("said", "")


class Echo(Arguments):
    text: str
    parts: int = 1
    extras: Texts | None = None


def echo(agent, args):
    agent.store.set(SAID, args.text)
    if args.text == "refuse":
        raise UserError("Refused.")
    return args.text[: len(args.text) // args.parts]


@pytest.fixture(autouse=True)
def one_agent_for_each_set(fleet):
    fleet.configure({name: {"tool_set": name} for name in ("full", "standard", "minimal")})


@pytest.fixture
def echoing(fleet):
    fleet.app.toolbox.add(Tool("echo", "Echoes.", ToolSet.STANDARD, Echo, echo))
    return fleet


async def test_unknown_and_empty_arguments_are_forgiven(echoing):
    reply = await echoing.call("full", "echo", text=7, parts=None, extras="", colour="red")
    assert (reply.ok, reply.text) == (True, "7")


async def test_a_failure_names_its_cause_and_writes_nothing(echoing, crashes):
    assert await echoing.refusal("full", "echo", text="refuse") == "Refused."
    assert "text: Field required" in await echoing.refusal("full", "echo")
    assert "failed inside AgEnD" in await echoing.refusal("full", "echo", text="x", parts=0)
    crashes.clear()
    too_long = "x" * tools.MAX_ARGUMENT_CHARACTERS
    assert "the limit is" in await echoing.refusal("full", "echo", text=too_long)
    assert echoing.agent("full").store.get(SAID) == ""


async def test_a_reply_is_redacted_before_it_is_cut(echoing):
    text = "x" * (tools.MAX_REPLY_CHARACTERS - 15) + f" {SECRET} and so on"
    reply = await echoing.call("full", "echo", text=text)
    assert "cut off" in reply.text
    assert SECRET[:8] not in reply.text


def test_schemas_hold_only_plain_types(fleet):
    schemas = json.dumps([tool.schema for tool in fleet.tools("full").values()])
    assert not re.search(r'anyOf|\$ref|\$defs|"title": "', schemas)
    assert "urgent" in fleet.tools("full")["task"].schema["properties"]["priority"]["enum"]


def test_the_manual_lists_every_tool_with_its_arguments_and_its_set(fleet):
    page = (PROJECT / "docs/cooperation.md").read_text()
    rows = dict(re.findall(r"(?m)^\| `(\w+)` (\| (?:minimal|standard|full) \|.*)", page))
    listed = {name: tool for name, tool in fleet.tools("full").items() if "schedule" not in name}
    assert rows.keys() == listed.keys()
    for name, tool in listed.items():
        lowest = next(s for s in ("minimal", "standard", "full") if name in fleet.tools(s))
        _, listed_set, arguments, *_ = rows[name].split("|")
        assert listed_set.strip() == lowest, name
        assert set(re.findall(r"`(\w+)`", arguments)) == tool.schema["properties"].keys(), name
