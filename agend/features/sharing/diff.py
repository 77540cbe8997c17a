"""/diff: the last turn, the uncommitted changes, or the branch against its base."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import partial

from agend.errors import UserError
from agend.features.sharing import comparisons
from agend.features.sharing.comparisons import Comparison
from agend.features.sharing.copies import Copies
from agend.features.sharing.diff_page import page
from agend.features.sharing.policy import FilePolicy
from agend.features.sharing.scanning import scan
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Context, Group, Press
from agend.fleet.slow_replies import SlowReplies
from agend.fleet.spec import Specs
from agend.git import MAX_OUTPUT_BYTES, Git, GitError
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends
from agend.name_lists import bullets, names_of
from agend.services.changes.records import Change
from agend.services.changes.tracker import ChangeTracker
from agend.services.changes.views import ShowChange, size_line
from memory.db import Database

INLINE_CHARS = 2_500  # with the heading, one Telegram message


class View(StrEnum):
    """A bare /diff shows the first that has anything."""

    UNCOMMITTED = auto()
    TURN = auto()
    BRANCH = auto()


class ShowDiff(Action, kind="show_diff"):
    agent: str
    view: View


@dataclass(frozen=True, slots=True)
class Sources:
    """What there is to compare, for one agent."""

    git: Git | None = None
    no_git: str = ""  # why not
    change: Change | None = None
    base: tuple[str, str] | None = None

    @property
    def views(self) -> list[View]:
        needs = zip(View, (self.git, self.change, self.base), strict=True)
        return [view for view, source in needs if source]


@dataclass(eq=False, repr=False)
class DiffCommand:
    copies: Copies
    db: Database
    text: Translator
    redact: Callable[[str], str]
    specs: Specs
    slow: SlowReplies
    changes: ChangeTracker
    env: Mapping[str, str]

    def install(self, commands: Commands) -> None:
        commands.add("diff", self._ask, "sharing.diff_command", Group.DAILY, "[AGENT]")
        commands.on_press(ShowDiff, self._press_view)
        commands.on_press(ShowChange, self._press_change)

    def _ask(self, call: Call) -> None:
        name, _, word = call.args.rpartition(" ")
        view = next((view for view in View if view == word.lower()), None)
        if view is None or call.agents.find(call.args):
            name, view = call.args, None
        self.slow.give(call, partial(self._show, call, call.subject(name) or call.agent, view))

    def _press_view(self, press: Press, action: ShowDiff) -> str:
        agent = press.agents.named(action.agent)
        self.slow.give(press, partial(self._show, press, agent, action.view))
        return ""

    def _press_change(self, press: Press, action: ShowChange) -> str:
        change = self.changes.find(action.change)
        self.slow.give(press, partial(self._show, press, press.agent, View.TURN, change))
        return ""

    async def _show(
        self, asked: Context, agent: Agent, wanted: View | None, change: Change | None = None
    ) -> None:
        policy = FilePolicy.of(agent, self.specs)
        try:
            sources = await self._sources(agent, policy, change)
            views = [wanted] if wanted else sources.views or [View.UNCOMMITTED]
            for view in views:
                title, comparison = await self._compare(view, sources, policy)
                if not comparison.is_empty:
                    break
            else:
                view = views[0]
            words, fields = await self._render(agent, title, comparison, view)
        except (GitError, OSError) as error:
            raise UserError(self._why(policy, error)) from None
        others = [
            Button(
                self.text(f"sharing.{one}"), ShowDiff(agent=agent.name, view=one), Spends.NOTHING
            )
            for one in sources.views
            if one is not view
        ]
        await self.db.persist(partial(asked.reply, words, [others], **fields))

    async def _sources(self, agent: Agent, policy: FilePolicy, change: Change | None) -> Sources:
        made = [one for one in await self.changes.ended(agent) if one.size.files and not one.undone]
        change = change or max(made, key=lambda one: one.id, default=None)
        try:
            git = await Git.inside(policy.directory, self.env)
        except GitError as error:
            return Sources(no_git=self._why(policy, error), change=change)
        return Sources(git, change=change, base=await comparisons.base_of(git))

    async def _compare(
        self, view: View, sources: Sources, policy: FilePolicy
    ) -> tuple[str, Comparison]:
        text, git, change = self.text, sources.git, sources.change
        if view is View.TURN:
            if change is None:
                raise UserError(text("sharing.no_turn"))
            store = self.changes.stores.of(change.directory)
            old, new = (store.load(snapshot).tree for snapshot in (change.before, change.after))
            title = text("sharing.turn_title", request=change.request or "…")
            return title, await comparisons.between(store.git, old, new, policy)
        if git is None:
            raise UserError(sources.no_git)
        head = await git.head()
        if view is View.UNCOMMITTED:
            return text("sharing.uncommitted"), await comparisons.since(git, head.commit, policy)
        if sources.base is None:
            raise UserError(text("sharing.no_base"))
        base, commit = sources.base
        title = text("sharing.branch_title", branch=head.branch or "HEAD", base=base)
        return self.redact(title), await comparisons.since(git, commit, policy)

    async def _render(
        self, agent: Agent, title: str, comparison: Comparison, view: View
    ) -> tuple[str, dict[str, object]]:
        """The message's text, and its other fields."""
        text = self.text
        if comparison.is_empty:
            return text(f"sharing.same_{view}"), {}
        heading = text("progress.line", category=title, subjects=size_line(comparison.size, text))
        notes = [
            "" if comparison.whole else text("sharing.diff_cut", limit=MAX_OUTPUT_BYTES >> 20),
            self._list(text("sharing.unread"), comparison.unread),
            self._list(text("sharing.left_out"), comparison.hidden),
        ]
        notes = list(filter(None, notes))
        patch = await asyncio.to_thread(scan, self.redact, comparison.patch)
        if len(patch) <= INLINE_CHARS:
            return "\n".join([heading, *notes]), {"code": patch}
        html = await asyncio.to_thread(page, heading, notes, patch, text.locale)
        file = await self.copies.keep(f"{agent.name}-{view}.html", html)
        plain = await self.copies.keep(f"{agent.name}-{view}.diff", patch.encode(errors="replace"))
        words = "\n".join([self._list(heading, comparison.files), *notes])
        return words, {"files": (file,), "patch": plain}

    def _list(self, title: str, paths: list[str]) -> str:
        return bullets(title, names_of(paths, self.redact), self.text)

    def _why(self, policy: FilePolicy, error: Exception) -> str:
        key = "sharing.no_repository" if "not a git repository" in str(error) else "sharing.no_diff"
        if not policy.directory.exists():  # it is made at the agent's first turn
            key = "sharing.no_directory"
        return self.text(key, path=policy.directory, reason=error)
