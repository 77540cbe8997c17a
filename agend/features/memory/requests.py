"""What `agend memory` asks of the fleet, running or not."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from adapters.session import Json
from agend.errors import UserError
from agend.features.memory import views
from agend.features.memory.commands import decider
from agend.features.memory.listing import decide_each, render
from agend.features.memory.shared import ENGLISH, explained, knowledge_of, readers_of, scopes_of
from agend.fleet.fleet import Fleet
from memory.rules import import_export
from memory.rules.store import Rule, RuleStatus
from memory.scopes import AgentScopes, Scope, ScopeKey, project_of
from memory.text import one_line

Request = Callable[[Fleet, Json], object]


def install(fleet: Fleet) -> None:
    serve(fleet, "memory", REQUESTS)


def serve(fleet: Fleet, area: str, requests: Mapping[str, Request]) -> None:
    def answer(request: Request, params: Json) -> object:
        with explained(ENGLISH):
            return request(fleet, params)

    for name, request in requests.items():
        fleet.tables.requests[f"{area}.{name}"] = partial(answer, request)


def scopes_named(fleet: Fleet, params: Json) -> AgentScopes | None:
    return scopes_of(fleet.agent_named(params["agent"])) if params.get("agent") else None


def _live(fleet: Fleet, params: Json) -> list[Rule]:
    rules, scopes = knowledge_of(fleet).rules, scopes_named(fleet, params)
    return [*rules.active(scopes), *rules.pending(scopes)]


def _list(fleet: Fleet, params: Json) -> Json:
    live = _live(fleet, params)
    items = views.items(live, knowledge_of(fleet).rules, ENGLISH)
    return {
        "text": render(items) or "No rules yet.",
        "rules": [
            {"id": r.id, "scope": r.scope_key.scope, "text": r.text, "status": r.status}
            for r in live
        ],
    }


def _add(fleet: Fleet, params: Json) -> str:
    scopes, project = scopes_named(fleet, params), one_line(params.get("project") or "")
    scope = Scope(params.get("scope") or ("project" if project else "agent" if scopes else "user"))
    if project and scope is not Scope.PROJECT:
        raise UserError(f"--project does not go with --scope {scope}. Leave one of them out.")
    if project:
        scope_key = ScopeKey(
            scope, project_of(Path(project)) if project.startswith("/") else project
        )
    elif scopes:
        scope_key = scopes.key(scope)
    elif scope is Scope.USER:
        scope_key = ScopeKey(scope)
    else:
        raise UserError(f"Say whose {scope} memory this is, with --agent NAME.")
    result = knowledge_of(fleet).rules.add(scope_key, params["text"])
    if not result.change:
        return ENGLISH("memory.known", id=result.rule.id)
    return "\n".join([views.saved(result.rule, ENGLISH), *_unread(fleet, [result.rule])])


def _show(fleet: Fleet, params: Json) -> str:
    rules = knowledge_of(fleet).rules
    return views.details(rules.find(params["id"]), rules, ENGLISH)


def _forget(fleet: Fleet, params: Json) -> str:
    rules = knowledge_of(fleet).rules
    gone = [rules.forget(rules.find(typed_id)).rule for typed_id in params["ids"]]
    return "\n".join(ENGLISH("memory.forgot", id=rule.id, rule=rule.text) for rule in gone)


def _decide(fleet: Fleet, params: Json) -> object:
    rules, ids = knowledge_of(fleet).rules, params["ids"]
    if ids == ["all"]:
        ids = [rule.id for rule in rules.pending()]
    return decide_each(fleet.db, decider(rules, None, ENGLISH), ids, params["approve"], ENGLISH)


def _import(fleet: Fleet, params: Json) -> str:
    rules = knowledge_of(fleet).rules
    found = import_export.parse(params["markdown"], rules.checked)
    if not found:
        raise UserError("The file holds no rules. Each is a bullet under a heading like `## user`.")
    taken = import_export.restore(rules, found, fleet.redact)
    pending = sum(rule.status is RuleStatus.PENDING for rule in taken)
    summary = f"Imported {len(taken)} ({pending} pending); {len(found) - len(taken)} already here."
    return "\n".join([summary, *_unread(fleet, taken)])


def _unread(fleet: Fleet, rules: list[Rule]) -> list[str]:
    """A mistyped project, or one from another machine, would otherwise fail in silence."""
    scope_keys = dict.fromkeys(rule.scope_key for rule in rules if rule.scope_key.owner)
    return [
        f"No agent reads `{s}` at present." for s in scope_keys if not any(readers_of(fleet, s))
    ]


REQUESTS: dict[str, Request] = {
    "list": _list,
    "add": _add,
    "show": _show,
    "forget": _forget,
    "decide": _decide,
    "export": lambda fleet, params: import_export.export(_live(fleet, params)),
    "import": _import,
}
