"""The person's own reviewer and an empty memory, neither of which touches their home."""

import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agend.config import Config, Instance, Reflection
from agend.config.checks import suggestion
from agend.errors import UserError
from agend.home import Home
from agend.runtime import open_fleet
from memory.db import Database
from memory.journal import Journal
from memory.knowledge import Knowledge
from memory.proposals import Proposals
from memory.scopes import AgentScopes
from reflection.cadence import ReviewKind
from reflection.review.learner import Learner
from reflection.review.reply import AskModel
from reflection.review.reviewer import Reviewer, ReviewResult, ReviewTarget

SCOPES = AgentScopes("agent", "project")


@dataclass(frozen=True, slots=True)
class BorrowedReviewer:
    title: str
    ask: AskModel
    redact: Callable[[str], str]
    settings: Reflection


class ScratchMemory:
    def __init__(self, db: Database, redact: Callable[[str], str]) -> None:
        self.journal = Journal(db, redact)
        self.knowledge = Knowledge(db, redact, Proposals(db))
        self.learner = Learner(self.knowledge, self.journal)

    async def review(self, ask: AskModel) -> ReviewResult:
        target = ReviewTarget(SCOPES, self.knowledge.db.path.with_name("wiki"))
        return await Reviewer(self.knowledge, self.journal).review(target, ReviewKind.MEMORY, ask)


@contextmanager
def scratch_memory(redact: Callable[[str], str]) -> Iterator[ScratchMemory]:
    with tempfile.TemporaryDirectory() as folder, closing(Database(Path(folder, "db"))) as db:
        yield ScratchMemory(db, redact)


@asynccontextmanager
async def borrow_reviewer(
    home: Home, config: Config, agent: str | None = None, reviewer: str | None = None
) -> AsyncIterator[BorrowedReviewer]:
    """The one named, or that agent's, or the first agent's. It works beside a running fleet."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Home(Path(folder))
        scratch.env_file.symlink_to(home.env_file)
        scratch.profiles.symlink_to(home.profiles)
        subject = _subject(config, agent, reviewer, scratch.root)
        alone = config.model_copy(update={"instances": {subject.name: subject}})
        with open_fleet(scratch, alone, standby=True) as fleet:
            ask = partial(fleet.model.ask, fleet.agents[subject.name], purpose="review")
            try:
                yield BorrowedReviewer(
                    _title(config, subject), ask, fleet.redact, subject.reflection
                )
            finally:
                await fleet.backends.close()


def _subject(config: Config, agent: str | None, reviewer: str | None, folder: Path) -> Instance:
    """An agent whose reviewer is the one wanted."""
    if agent:
        return config.instances[_one_of(agent, list(config.instances), "agent")]
    if config.instances and not reviewer:
        return next(iter(config.instances.values()))
    if not (names := [*config.reviewers, *config.endpoints]) and not reviewer:
        raise UserError(f"{config.path} has no agent and no reviewer, so it names no model.")
    settings = Reflection(reviewer=_one_of(reviewer or names[0], names, "reviewer"))
    return Instance(name=SCOPES.agent, working_directory=folder, reflection=settings)


def _one_of(name: str, names: list[str], what: str) -> str:
    if name not in names:
        choices = f" Use one of: {', '.join(names)}." if names else " fleet.yaml has none."
        raise UserError(f"There is no {what} `{name}`.{suggestion(name, names) or choices}")
    return name


def _title(config: Config, subject: Instance) -> str:
    if endpoint := config.endpoints.get(subject.reflection.reviewer):
        return f"{endpoint.model} at {endpoint.address}"
    cli = config.reviewers.get(subject.reflection.reviewer, subject)
    return f"{cli.model or 'the default model'} on {cli.backend}"
