"""What the buttons of `/memory` do, and the reply that gives a rule new words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar
from uuid import uuid4

from agend.errors import UserError
from agend.features.memory.actions import (
    AskForWords,
    ChooseScope,
    ForgetRule,
    MoveRule,
    OpenRule,
    RuleTap,
    ShowActiveRules,
    ShowPendingRules,
    UndoAndShow,
)
from agend.features.memory.screens import RuleScreens
from agend.fleet.commands import Call, Commands, Press
from agend.services.knowledge.actions import UndoRules
from agend.services.knowledge.rules import brief
from agend.services.knowledge.versions import rule_version
from agend.services.knowledge.views import scope_name
from agend.stored import Model
from memory.rules.policy import Rules
from memory.rules.store import Rule

T = TypeVar("T", bound=RuleTap)

PROMPT_KEY = "rule-words:"


class WordsPrompt(Model):
    """It is the prompt's key, and so comes back with the reply however late that is."""

    tap: AskForWords
    message: str  # the key of the message that shows the rule
    unique: str  # a key names one message, and Edit may be tapped twice


@dataclass(eq=False, repr=False)
class RuleTaps:
    rules: Rules
    screens: RuleScreens

    def install(self, commands: Commands) -> None:
        commands.on_press(ShowActiveRules, self.screens.active.press)
        commands.on_press(ShowPendingRules, self.screens.pending.press)
        commands.on_press(OpenRule, self._open)
        commands.on_press(ForgetRule, partial(self._unless_stale, self._forget))
        commands.on_press(ChooseScope, partial(self._unless_stale, self._choose_scope))
        commands.on_press(MoveRule, partial(self._unless_stale, self._move))
        commands.on_press(AskForWords, partial(self._unless_stale, _ask_for_words))
        commands.on_press(UndoRules, self._undo)
        commands.on_press(UndoAndShow, self._undo_and_show)
        commands.on_reply(PROMPT_KEY, self._edit)

    def _open(self, press: Press, action: OpenRule) -> str:
        self.screens.show_rule(press, press.message, action)
        return ""

    def _unless_stale(self, act: Callable[[Press, T, Rule], str], press: Press, tap: T) -> str:
        if rule := self._as_shown(tap):
            return act(press, tap, rule)
        note = press.text("memory.stale")
        self.screens.show_rule(press, press.message, OpenRule(id=tap.id, back=tap.back), note)
        return note

    def _forget(self, press: Press, tap: ForgetRule, rule: Rule) -> str:
        note = press.text("memory.tap_forgot", rule=brief(rule))
        self.screens.show_list(press, press.message, tap.back, note, self.rules.forget(rule).change)
        return note

    def _choose_scope(self, press: Press, tap: ChooseScope, rule: Rule) -> str:
        self.screens.show_scopes(press, press.message, rule, tap)
        return ""

    def _move(self, press: Press, tap: MoveRule, rule: Rule) -> str:
        change, scope = self.rules.move(rule, tap.to).change, scope_name(tap.to, press.text)
        note = press.text("memory.tap_moved", scope_key=scope, rule=brief(rule))
        self.screens.show_list(press, press.message, tap.back, note, change)
        return note

    def _edit(self, call: Call) -> None:
        key = call.incoming.replies_to or ""
        prompt = WordsPrompt.model_validate_json(key.removeprefix(PROMPT_KEY))
        if (rule := self._as_shown(prompt.tap)) is None:
            raise UserError(call.text("memory.stale_words"))
        change, note = self.rules.edit(rule, call.args).change, call.text("memory.tap_edited")
        opened = OpenRule(id=rule.id, back=prompt.tap.back)
        self.screens.show_rule(call, prompt.message, opened, note, change)
        call.reply(note)  # the rule may have scrolled out of sight

    def _undo(self, press: Press, action: UndoRules | UndoAndShow) -> str:
        for change in reversed(action.changes):
            self.rules.undo(change)
        return press.text("memory.undone")

    def _undo_and_show(self, press: Press, action: UndoAndShow) -> str:
        note, opened = self._undo(press, action), OpenRule(id=action.id, back=action.back)
        if action.id:
            self.screens.show_rule(press, press.message, opened, note)
        else:
            self.screens.show_list(press, press.message, action.back, note)
        return note

    def _as_shown(self, tap: RuleTap) -> Rule | None:
        rule = self.rules.store.get(tap.id)
        return rule if rule and rule_version(rule) == tap.version else None


def _ask_for_words(press: Press, tap: AskForWords, rule: Rule) -> str:
    """A message of its own, because an edited one cannot open the reply box."""
    prompt = WordsPrompt(tap=tap, message=press.message, unique=uuid4().hex)
    key = PROMPT_KEY + prompt.model_dump_json()
    press.reply(press.text("memory.ask_words"), key=key, code=rule.text, asks_for_text=True)
    return ""
