"""Which paths are ignored: by the person's repository if there is one, so all its rules count."""

from dataclasses import dataclass
from typing import Self

from agend.git import Git, GitError

_TRACKED_BUT_IGNORED = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")


@dataclass(frozen=True, slots=True)
class IgnoreRules:
    git: Git
    is_repository: bool

    @classmethod
    async def of(cls, theirs: Git, fallback: Git) -> Self:
        """A repository that ignores the whole directory, as one in `~` may, is not about it."""
        found = await theirs.ask("rev-parse", "--is-inside-work-tree", "--show-prefix")
        inside, _, prefix = found.partition("\n")
        rules = cls(theirs, is_repository=True)
        if inside == "true" and not (prefix and await rules.among(["."])):
            return rules
        return cls(fallback, is_repository=False)

    async def among(self, paths: list[str]) -> set[str]:
        given = (f"./{path}" for path in paths)  # or a leading colon would be read as an option
        found = await self.git.listing("check-ignore", "--no-index", "-z", "--stdin", given=given)
        return {path.removeprefix("./") for path in found}

    async def exceptions(self) -> list[str]:
        """Files that the repository tracks although a rule names them."""
        try:
            return await self.git.listing(*_TRACKED_BUT_IGNORED) if self.is_repository else []
        except GitError:  # its index is damaged
            return []
