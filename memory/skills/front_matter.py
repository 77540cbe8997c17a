"""The YAML block that opens a SKILL.md."""

import re

import yaml

from memory.skills.errors import SkillError

MAX_FRONT_MATTER_CHARS = 8_000

Fields = dict[str, object]

_BLOCK = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_PLAIN_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*)$", re.MULTILINE)


class _Loader(yaml.BaseLoader):
    """Leaves every scalar as text, and refuses aliases, which can expand without bound."""

    def fetch_alias(self) -> None:
        raise yaml.YAMLError("aliases are not allowed")


def parse(text: str) -> tuple[Fields, str]:
    """The fields, and the instructions that follow them."""
    block = _BLOCK.match(text, endpos=MAX_FRONT_MATTER_CHARS)
    if block is None:
        raise SkillError("no_front_matter", limit=MAX_FRONT_MATTER_CHARS)
    try:
        fields = _Loader(block[1]).get_single_data()
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        raise SkillError("bad_front_matter", line=mark.line + 2 if mark else 2) from None
    if not isinstance(fields, dict):
        raise SkillError("bad_front_matter", line=2)
    return fields, text[block.end() :]


def instructions(text: str) -> str:
    """What follows the block, whatever is in that."""
    block = _BLOCK.match(text, endpos=MAX_FRONT_MATTER_CHARS)
    return text[block.end() :].removeprefix("\n") if block else text


def skim(text: str) -> Fields:
    """What can be made out. CLIs load skills that are not quite YAML, so people have them."""
    try:
        return parse(text)[0]
    except SkillError:
        block = _BLOCK.match(text, endpos=MAX_FRONT_MATTER_CHARS)
        return dict(_PLAIN_FIELD.findall(block[1])) if block else {}
