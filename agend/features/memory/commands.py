"""`/memory`."""

import re
from collections.abc import Callable
from functools import partial

from agend.errors import UserError
from agend.features.memory import views
from agend.fleet.agents import Agents
from agend.fleet.commands import Call, Commands, Context, Press
from agend.locales import Translator
from agend.messaging.parsing import first_word
from agend.services.knowledge.actions import UndoRules, undo_button
from agend.services.knowledge.lists import ListEntry, PagedList, PendingList, ShowPage, split_ids
from agend.services.knowledge.scopes import scopes_of
from agend.services.knowledge.views import scope_name
from memory.db import Database
from memory.rules.policy import RuleResult, Rules, scope_key_for
from memory.rules.store import Rule
from memory.scopes import AgentScopes, Scope

_FIRST_WORD = re.compile(r"(\w+)(?:\s*([:：])|\s|$)")


class ShowActiveRules(ShowPage, kind="memory.active"): ...


class ShowPendingRules(ShowPage, kind="memory.pending"): ...


class MemoryCommands:
    def __init__(self, db: Database, agents: Agents, rules: Rules) -> None:
        self._agents, self._rules = agents, rules
        self._active = PagedList(ShowActiveRules, partial(self._entries, rules.active))
        self._pending = PendingList(
            ShowPendingRules, partial(self._entries, rules.pending), db, self._decide
        )
        self._subcommands: dict[str, Callable[[Call, str], None]] = {
            "list": self._active.show,
            "pending": self._pending.show,
            "add": self._add,
            "show": self._show,
            "edit": self._edit,
            "move": self._move,
            "forget": self._forget,
            "undo": self._undo,
            "approve": partial(self._pending.decide_typed, approve=True),
            "reject": partial(self._pending.decide_typed, approve=False),
        }

    def install(self, commands: Commands) -> None:
        commands.add("memory", self._run, "memory.command")
        commands.on_press(UndoRules, self._press_undo)
        commands.on_press(ShowActiveRules, self._active.press)
        commands.on_press(ShowPendingRules, self._pending.press)

    def _run(self, call: Call) -> None:
        word, rest = first_word(call.args)
        if not word or word.isdecimal():
            word, rest = "list", word
        if (subcommand := self._subcommands.get(word.lower())) is None:
            raise UserError(call.text("memory.usage"))
        subcommand(call, rest)

    def _add(self, call: Call, args: str) -> None:
        text, agent = call.text, call.agent_here
        scope, wording = _leading_scope(args, text)
        scope_key = scope_key_for(scope, scopes_of(agent))
        result = self._rules.add(scope_key, wording, agent.name if agent else "")
        call.reply(f"{views.saved(result, text)}\n{result.rule.text}", undo_button(text, [result]))

    def _show(self, call: Call, args: str) -> None:
        call.reply(views.details(self._find(call, args), self._rules, call.text))

    def _forget(self, call: Call, args: str) -> None:
        found = {rule.id: rule for rule in map(partial(self._find, call), split_ids(args) or [""])}
        _confirm(call, "memory.forgot", [self._rules.forget(rule) for rule in found.values()])

    def _edit(self, call: Call, args: str) -> None:
        typed_id, wording = first_word(args)
        _confirm(call, "memory.edited", [self._rules.edit(self._find(call, typed_id), wording)])

    def _move(self, call: Call, args: str) -> None:
        typed_id, destination = first_word(args)
        rule, (word, name) = self._find(call, typed_id), first_word(destination)
        if (scope := _scope_named(word, call.text)) is None:
            raise UserError(call.text("memory.move_usage"))
        agent = call.subject(name) or self._agents.get(rule.evidence.agent) or call.agent_here
        scope_key = scope_key_for(scope, scopes_of(agent))
        _confirm(call, "memory.moved", [self._rules.move(rule, scope_key)])

    def _undo(self, call: Call, args: str) -> None:
        rule = self._find(call, args) if args else None
        change = self._rules.last_change(scopes_of(call.subject()), rule)
        restored = (views.state(rule, call.text) for rule in self._rules.undo(change))
        call.reply("\n".join([call.text("memory.undone"), *restored]))

    def _press_undo(self, press: Press, action: UndoRules) -> str:
        for change in reversed(action.changes):
            self._rules.undo(change)
        return press.text("memory.undone")

    def _find(self, call: Call, typed_id: str) -> Rule:
        if not typed_id:
            raise UserError(call.text("memory.needs_id"))
        return self._rules.find(typed_id, scopes_of(call.subject()))

    def _entries(
        self, select: Callable[[AgentScopes | None], list[Rule]], context: Context
    ) -> list[ListEntry]:
        return views.entries(select(scopes_of(context.subject())), self._rules, context.text)

    def _decide(self, context: Context, typed_id: str, approve: bool) -> str:
        scopes = scopes_of(context.subject())
        return views.decide(self._rules, scopes, context.text, typed_id, approve)


def _confirm(call: Call, key: str, results: list[RuleResult]) -> None:
    text, rules = call.text, (result.rule for result in results)
    lines = (
        text(key, id=r.id, rule=r.text, scope_key=scope_name(r.scope_key, text)) for r in rules
    )
    call.reply("\n".join(lines), undo_button(text, results))


def _scope_named(word: str, text: Translator) -> Scope | None:
    """In English, or as the lists name it."""
    names = {name: scope for scope in Scope for name in (scope, text(f"memory.scope_{scope}"))}
    return names.get(word.lower())


def _leading_scope(args: str, text: Translator) -> tuple[Scope, str]:
    """With a capital and no colon, the word begins a sentence: "Project files go in src"."""
    first = _FIRST_WORD.match(args)
    if first and (first[2] or not first[1].istitle()) and (scope := _scope_named(first[1], text)):
        return scope, args[first.end() :]
    return Scope.USER, args
