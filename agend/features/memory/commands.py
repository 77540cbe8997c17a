"""`/memory`."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from agend.errors import UserError
from agend.features.memory import views
from agend.features.memory.listing import Decide, Item, Listing, decide_each
from agend.features.memory.shared import explained, knowledge_of, scopes_at, scopes_of
from agend.messaging.buttons import Action
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Call, Command, Context, Press
from agend.locales import Translator
from memory.rules.policy import RuleResult, Rules, scope_key_for
from memory.rules.store import Rule
from memory.scopes import AgentScopes, Scope, ScopeKey

_FIRST_WORD = re.compile(r"(\w+)(?:\s*([:：])|\s|$)")


def install(fleet: Fleet) -> None:
    fleet.tables.commands["memory"] = Command(_memory, "memory.command")
    fleet.tables.actions["memory.undo"] = _press_undo
    ACTIVE.install(fleet)
    PENDING.install(fleet)


def undo_button(text: Translator, results: Sequence[RuleResult]) -> list[list[Action]]:
    changes = [result.change for result in results if result.change]
    return [[Action(text("memory.undo"), "memory.undo", {"changes": changes})]] if changes else []


def decider(rules: Rules, scopes: AgentScopes | None, text: Translator) -> Decide:
    def decide(typed_id: str, approve: bool) -> str:
        rule = rules.find(typed_id, scopes)
        if approve:
            return views.saved(rules.approve(rule).rule, text)
        return text("memory.rejected", id=rules.reject(rule).rule.id)

    return decide


def first_word(args: str) -> tuple[str, str]:
    word, rest = [*args.split(maxsplit=1), "", ""][:2]
    return word, rest


def page_number(args: str) -> int:
    return int(args) if re.fullmatch(r"\d{1,6}", args) else 1


def decide_typed(listing: Listing, approve: bool, call: Call, args: str) -> None:
    """`approve` and `reject`, with several ids or `all`."""
    ids = _ids(args)
    if not ids or not listing.decider:
        raise UserError(call.fleet.text("memory.needs_id"))
    if args.lower() == "all":
        ids = [item.id for item in listing.items(call)]
    done, refused = decide_each(call.fleet.db, listing.decider(call), ids, approve, call.fleet.text)
    call.reply("\n".join([*refused, *done]) or call.fleet.text(f"{listing.name}_empty"))


def _memory(call: Call) -> None:
    word, rest = first_word(call.args)
    if not word or word.isdecimal():
        word, rest = "list", word
    if (subcommand := SUBCOMMANDS.get(word.lower())) is None:
        raise UserError(call.fleet.text("memory.usage"))
    with explained(call.fleet.text):
        subcommand(call, rest)


def _add(call: Call, args: str) -> None:
    text, agent = call.fleet.text, call.fleet.agent_at(call.place)
    scope, wording = _leading_scope(args, text)
    result = _rules(call).add(_scope_key(call, scope), wording, agent.name if agent else "")
    rule = result.rule
    said = views.saved(rule, text) if result.change else text("memory.known", id=rule.id)
    call.reply(f"{said}\n{rule.text}", undo_button(text, [result]))


def _show(call: Call, args: str) -> None:
    call.reply(views.details(_find(call, args), _rules(call), call.fleet.text))


def _forget(call: Call, args: str) -> None:
    rules = {rule.id: rule for rule in map(partial(_find, call), _ids(args) or [""])}
    _confirm(call, "memory.forgot", [_rules(call).forget(rule) for rule in rules.values()])


def _edit(call: Call, args: str) -> None:
    typed_id, wording = first_word(args)
    _confirm(call, "memory.edited", [_rules(call).edit(_find(call, typed_id), wording)])


def _move(call: Call, args: str) -> None:
    typed_id, destination = first_word(args)
    rule, (word, agent) = _find(call, typed_id), first_word(destination)
    if (scope := _scope_named(word, call.fleet.text)) is None:
        raise UserError(call.fleet.text("memory.move_usage"))
    if not agent and scopes_at(call) is None and rule.evidence.agent in call.fleet.agents:
        agent = rule.evidence.agent
    scope_key = _scope_key(call, scope, agent)
    _confirm(call, "memory.moved", [_rules(call).move(rule, scope_key)])


def _undo(call: Call, args: str) -> None:
    change = _rules(call).last_change(scopes_at(call), _find(call, args) if args else None)
    text = call.fleet.text
    restored = (views.state(rule, text) for rule in _rules(call).undo(change))
    call.reply("\n".join([text("memory.undone"), *restored]))


def _press_undo(press: Press) -> str:
    with explained(press.fleet.text):
        for change in reversed(press.data["changes"]):
            _rules(press).undo(change)
    return press.fleet.text("memory.undone")


def _confirm(call: Call, key: str, results: list[RuleResult]) -> None:
    text = call.fleet.text
    lines = (
        text(
            key, id=r.rule.id, rule=r.rule.text, scope_key=views.scope_name(r.rule.scope_key, text)
        )
        for r in results
    )
    call.reply("\n".join(lines), undo_button(text, results))


def _ids(args: str) -> list[str]:
    return re.findall(r"[^\s,，、]+", args)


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


def _rules(context: Context) -> Rules:
    return knowledge_of(context.fleet).rules


def _find(call: Call, typed_id: str) -> Rule:
    if not typed_id:
        raise UserError(call.fleet.text("memory.needs_id"))
    return _rules(call).find(typed_id, scopes_at(call))


def _scope_key(call: Call, scope: Scope, name: str = "") -> ScopeKey:
    agent = call.fleet.agent_named(name) if name else call.fleet.agent_at(call.place)
    return scope_key_for(scope, scopes_of(agent) if agent else None)


def _items(
    select: Callable[[Rules, AgentScopes | None], list[Rule]], context: Context
) -> list[Item]:
    rules = _rules(context)
    return views.items(select(rules, scopes_at(context)), rules, context.fleet.text)


ACTIVE = Listing("memory.active", partial(_items, Rules.active))
PENDING = Listing(
    "memory.pending",
    partial(_items, Rules.pending),
    lambda context: decider(_rules(context), scopes_at(context), context.fleet.text),
)
SUBCOMMANDS: dict[str, Callable[[Call, str], None]] = {
    "list": lambda call, args: ACTIVE.show(call, page_number(args)),
    "pending": lambda call, args: PENDING.show(call, page_number(args)),
    "add": _add,
    "show": _show,
    "edit": _edit,
    "move": _move,
    "forget": _forget,
    "undo": _undo,
    "approve": partial(decide_typed, PENDING, True),
    "reject": partial(decide_typed, PENDING, False),
}
