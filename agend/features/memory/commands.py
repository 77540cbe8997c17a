"""`/memory`, and its typed forms."""

import re
from collections.abc import Callable
from functools import partial

from agend.errors import UserError
from agend.features.memory import views
from agend.features.memory.actions import ListPage, OpenRule
from agend.features.memory.screens import RuleScreens
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Group
from agend.locales import Translator
from agend.messaging.parsing import first_word
from agend.services.knowledge.access import own_scope, scopes_seen
from agend.services.knowledge.actions import undo_button
from agend.services.knowledge.pending import split_ids
from agend.services.knowledge.rules import saved
from agend.services.knowledge.scopes import scopes_of
from agend.services.knowledge.versions import find_rule, is_pinned
from agend.services.knowledge.views import scope_name
from memory.rules.policy import RuleResult, Rules, scope_key_for
from memory.rules.store import Rule, RuleStatus
from memory.scopes import EVERYONE, Scope, ScopeKey

_FIRST_WORD = re.compile(r"(\w+)(?:\s*([:：])|\s|$)")
_NEED_A_RULE = ("show", "edit", "move", "forget")


class MemoryCommands:
    def __init__(self, rules: Rules, screens: RuleScreens) -> None:
        self._rules, self._screens = rules, screens
        self._subcommands: dict[str, Callable[[Call, str], None]] = {
            "list": screens.active.show,
            "pending": screens.pending.show,
            "add": self._add,
            "show": self._show,
            "edit": self._edit,
            "move": self._move,
            "forget": self._forget,
            "undo": self._undo,
            "approve": partial(screens.pending.decide_typed, approve=True),
            "reject": partial(screens.pending.decide_typed, approve=False),
        }

    def install(self, commands: Commands) -> None:
        commands.add("memory", self._run, "memory.command", Group.LEARNING, "[add|pending]")

    def _run(self, call: Call) -> None:
        word, rest = first_word(call.args)
        if not word or word.isdecimal():
            word, rest = "list", word
        elif word.lower() in _NEED_A_RULE and not split_ids(rest):
            word = "list"  # where a tap chooses it
        if (subcommand := self._subcommands.get(word.lower())) is None:
            raise UserError(call.text("memory.usage"))
        subcommand(call, rest)

    def _add(self, call: Call, args: str) -> None:
        text, agent = call.text, call.agent_here
        scope, wording = _leading_scope(args, text)
        result = self._rules.add(
            _scope_key(call, scope, agent), wording, agent.name if agent else ""
        )
        call.reply(f"{saved(result, text)}\n{result.rule.text}", undo_button(text, [result]))

    def _show(self, call: Call, args: str) -> None:
        rule = self._find(call, args)
        back = ListPage(pending=rule.status is RuleStatus.PENDING)
        self._screens.show_rule(call, None, OpenRule(id=rule.id, back=back, history=True))

    def _forget(self, call: Call, args: str) -> None:
        found = {rule.id: rule for rule in map(partial(self._find, call), split_ids(args))}
        _confirm(call, "forgot", args, [self._rules.forget(rule) for rule in found.values()])

    def _edit(self, call: Call, args: str) -> None:
        typed_id, wording = first_word(args)
        _confirm(call, "edited", typed_id, [self._rules.edit(self._find(call, typed_id), wording)])

    def _move(self, call: Call, args: str) -> None:
        typed_id, destination = first_word(args)
        rule, (word, name) = self._find(call, typed_id), first_word(destination)
        if (scope := _scope_named(word, call.text)) is None:
            raise UserError(call.text("memory.move_usage"))
        agent = call.subject(name) or call.agents.get(rule.evidence.agent) or call.agent_here
        _confirm(call, "moved", typed_id, [self._rules.move(rule, _scope_key(call, scope, agent))])

    def _undo(self, call: Call, args: str) -> None:
        rule = self._find(call, args) if args else None
        change = self._rules.last_change(scopes_seen(call), rule)
        restored = (views.state(rule, call.text) for rule in self._rules.undo(change))
        call.reply("\n".join([call.text("memory.undone"), *restored]))

    def _find(self, call: Call, typed_id: str) -> Rule:
        return find_rule(self._rules, typed_id, scopes_seen(call))


def _confirm(call: Call, done: str, typed_id: str, results: list[RuleResult]) -> None:
    key = f"memory.tap_{done}" if is_pinned(typed_id) else f"memory.{done}"
    text, rules = call.text, (result.rule for result in results)
    lines = (
        text(key, id=r.id, rule=r.text, scope_key=scope_name(r.scope_key, text)) for r in rules
    )
    call.reply("\n".join(lines), undo_button(text, results))


def _scope_key(call: Call, scope: Scope | ScopeKey, agent: Agent | None) -> ScopeKey:
    if isinstance(scope, ScopeKey):
        return scope
    if scope is Scope.USER:
        return own_scope(call.person)
    return scope_key_for(scope, scopes_of(agent) if agent else None)


def _scope_named(word: str, text: Translator) -> Scope | ScopeKey | None:
    """In English, or as the lists name it."""
    names = {name: scope for scope in Scope for name in (scope, text(f"memory.scope_{scope}"))}
    is_everyone = word.lower() in ("everyone", text("people.scope_everyone"))
    return EVERYONE if is_everyone else names.get(word.lower())


def _leading_scope(args: str, text: Translator) -> tuple[Scope | ScopeKey, str]:
    """With a capital and no colon, the word begins a sentence: "Project files go in src"."""
    first = _FIRST_WORD.match(args)
    scope = _scope_named(first[1], text) if first else None
    # "everyone reviews their own diff" is a sentence even without the capital.
    if first and scope and (first[2] or not (first[1].istitle() or scope == EVERYONE)):
        return scope, args[first.end() :]
    return Scope.USER, args
