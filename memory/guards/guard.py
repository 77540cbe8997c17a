"""What a guard says. It is data, never a script or a regular expression."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from memory.guards import command_pattern, globs

MAX_PATTERN_CHARS = 200
MAX_REASON_CHARS = 400


class Guard(BaseModel):
    """Stops a tool call before it runs. Give one of `command`, `edit`, `tool` and `finish`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, defer_build=True
    )

    command: str = Field(
        "",
        max_length=MAX_PATTERN_CHARS,
        description="A program, its subcommands, and options that must be present: `git push`.",
    )
    edit: str = Field(
        "",
        max_length=MAX_PATTERN_CHARS,
        description="A glob of files that may not be written: `migrations/**`.",
    )
    tool: str = Field(
        "", max_length=MAX_PATTERN_CHARS, description="A glob of tool names: `mcp__prod__*`."
    )
    finish: bool = Field(False, description="Send back a turn that edited files, at most twice.")
    action: Literal["deny", "ask"] = Field("deny", description="Stop the call, or ask first.")
    unless: Literal["tests_passed"] | None = Field(
        None, description="Let it pass once a test has passed since the last edit."
    )
    reason: str = Field(
        "", max_length=MAX_REASON_CHARS, description="Told to the model and the person."
    )

    @field_validator("command")
    @classmethod
    def _is_a_command(cls, pattern: str) -> str:
        if pattern:
            command_pattern.parse(pattern)
        return pattern

    @field_validator("edit", "tool")
    @classmethod
    def _is_a_glob(cls, glob: str) -> str:
        globs.check(glob)
        return glob

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if sum(map(bool, (self.command, self.edit, self.tool, self.finish))) != 1:
            raise ValueError("a guard needs exactly one of command, edit, tool and finish")
        if self.finish and not self.unless:
            raise ValueError("finish needs `unless: tests_passed`")
        return self

    def dumps(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
