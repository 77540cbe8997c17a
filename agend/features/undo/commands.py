"""/undo, its card, and the restore itself."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

from agend.errors import UserError
from agend.features.undo.cards import RestoreCards
from agend.features.undo.rewinding import Rewinding
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Context, Group, Press
from agend.fleet.jobs import Jobs, LastStep
from agend.fleet.queueing import queue_job
from agend.fleet.slow_replies import SlowReplies
from agend.fleet.work import Job
from agend.git import GitError
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.services.changes.problems import PROBLEM
from agend.services.changes.records import Change
from agend.services.changes.stores import KEPT_DAYS
from agend.services.changes.tracker import ChangeTracker
from agend.services.changes.views import OfferRestore, diff_button, undo_button
from agend.services.overview.records import note_restore
from agend.snapshots import restore
from agend.snapshots.states import Difference
from memory.db import Database
from memory.journal import EntryKind, Journal


class ConfirmRestore(Action, kind="confirm_restore"):
    change: int
    redo: bool


class KeepFiles(Action, kind="keep_files"): ...


class Restore(Job, kind="restore", cancellable=False):
    change: int
    redo: bool


@dataclass(eq=False, repr=False)
class UndoCommands:
    db: Database
    chat: Chat
    text: Translator
    journal: Journal
    slow: SlowReplies
    changes: ChangeTracker
    cards: RestoreCards
    rewinding: Rewinding

    def install(self, commands: Commands, jobs: Jobs) -> None:
        commands.add("undo", self._ask, "undo.command", Group.DAILY)
        commands.add("rewind", self._ask, None)
        commands.add("redo", partial(self._ask, redo=True), None)
        commands.on_press(OfferRestore, self._press_offer)
        commands.on_press(ConfirmRestore, self._press_restore)
        commands.on_press(KeepFiles, lambda press, _: press.text("undo.kept"))
        jobs.add(Restore, self._restore)

    def _ask(self, call: Call, *, redo: bool = False) -> None:
        if call.args:
            raise UserError(self.text("undo.usage"))
        if call.agent.turn and self.changes.is_changing(call.agent):
            raise UserError(self.text("undo.still_working"))
        self.slow.give(call, partial(self._offer_latest, call, call.agent, redo))

    async def _offer_latest(self, call: Call, agent: Agent, redo: bool) -> None:
        """The last thing that happened to the files, which may itself have been an undo."""
        changes = [one for one in await self.changes.ended(agent) if one.undone or not redo]
        if not agent.configured.snapshots:
            raise UserError(self.text("undo.off_by_setting"))
        if problem := agent.store.get(PROBLEM):
            raise UserError(problem)
        if not changes:
            key = "undo.nothing_undone" if redo else "undo.nothing"
            raise UserError(self.text(key, days=KEPT_DAYS))
        await self._offer(call, agent, changes[0], redo=changes[0].undone)

    def _press_offer(self, press: Press, action: OfferRestore) -> str:
        change, key = self.changes.find(action.change), press.message if action.redraws else None
        offer = partial(self._offer, press, press.agent, change, redo=action.redo, key=key)
        self.slow.give(press, offer)
        return ""

    def _press_restore(self, press: Press, action: ConfirmRestore) -> str:
        self.changes.find(action.change)
        queue_job(press, Restore(change=action.change, redo=action.redo), first=True)
        return self.text("context.after_turn" if press.agent.turn else "undo.restoring")

    async def _offer(
        self, asked: Context, agent: Agent, change: Change, *, redo: bool, key: str | None = None
    ) -> None:
        text = self.text
        difference = await self._difference(change, redo=redo)
        planned = await asyncio.to_thread(restore.preview, change.directory, difference)
        if change.undone != redo and not planned.changed:  # a button from before the last restore
            back = undo_button(change.id, text, redo=not redo)
            done = text("undo.already_redone" if redo else "undo.already_undone")
            await self.db.persist(partial(asked.reply, done, [[back]], key=key))
            return
        rewinds = await self.rewinding.is_possible(agent, change.rewind, redo=redo)
        standing = [one.id for one in await self.changes.ended(agent) if not one.undone]
        has_later = not redo and max(standing, default=0) > change.id
        card = self.cards.offer(change, planned, redo=redo, rewinds=rewinds, has_later=has_later)
        confirm = Button(text("undo.restore"), ConfirmRestore(change=change.id, redo=redo))
        decisions = [confirm, Button(text("turn.cancel"), KeepFiles())] if planned.changed else []
        further = [diff_button(change.id, text)] if change.size.files else []
        if earlier := [one for one in standing if one < change.id]:
            action = OfferRestore(change=max(earlier), redraws=True)
            further.append(Button(text("undo.earlier"), action, Spends.NOTHING))
        await self.db.persist(partial(asked.reply, card, [decisions, further], key=key))

    async def _restore(self, agent: Agent, job: Restore, to: Address) -> LastStep:
        """After a crash it runs again, and passes over the files that it had got to."""
        await self.changes.ended(agent)
        change, redo = self.changes.find(job.change), job.redo
        done = await self._apply(change, await self._difference(change, redo=redo))
        if not done.changed and (done.already == 0 or change.undone != redo):
            refusal = Message(to, self.cards.nothing_done(change, done), Priority.REPLY)
            return partial(self.chat.post, refusal)
        rewind = await self.rewinding.prepare(agent, change.rewind, redo=redo)
        facts = {"redo": redo, "rewound": rewind is not None}

        def conclude() -> None:
            if rewind:
                self.rewinding.move(agent, rewind, redo=redo)
            note = self.cards.for_model(change, done, **facts)
            self.rewinding.tell(agent, change, note, redo=redo)
            record = self.cards.for_journal(change, redo=redo)
            self.journal.append(agent.name, EntryKind.RELAYED, record)
            restored = replace(change, undone=not redo, rewind=rewind or change.rewind)
            self.changes.records.update(restored, self.changes.clock())
            result = Message(to, self.cards.result(change, done, **facts), Priority.REPLY)
            note_restore(agent, result.text.partition("\n")[0], self.changes.clock())
            self.chat.post(result, [[undo_button(change.id, self.text, redo=not redo)]])

        return conclude

    async def _apply(self, change: Change, difference: Difference) -> restore.Restoration:
        store = self.changes.stores.of(change.directory)
        versions = (one.new for one in difference.files if one.new)
        try:
            async with store.lock, store.contents(versions) as contents:
                return await asyncio.to_thread(restore.apply, store.directory, difference, contents)
        except (GitError, OSError) as error:
            raise UserError(self.text("undo.not_restored", reason=error)) from None

    async def _difference(self, change: Change, *, redo: bool) -> Difference:
        store = self.changes.stores.of(change.directory)
        try:
            made = await store.compare(change.before, change.after)
        except (GitError, OSError) as error:
            raise UserError(self.text("undo.not_restored", reason=error)) from None
        return made if redo else made.inverse()
