"""What `agend memory` asks of the fleet, running or not."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adapters.redaction.redactor import Redactor
from adapters.session import Json
from agend.control.server import ControlServer
from agend.errors import UserError
from agend.features.memory import importing, views
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.services.knowledge.lists import render
from agend.services.knowledge.pending import decide_each
from agend.services.knowledge.rules import decide, saved
from agend.services.knowledge.scopes import readers_of, requested_scope, scopes_at_desk
from memory.db import Database
from memory.rules import import_export, suggestions
from memory.rules.policy import Rules
from memory.rules.store import Rule, RuleStatus
from memory.scopes import AgentScopes, Scope

# Scripts read these, so they stay as they were when the chat's wording changed.
_KEPT_WORDING = {
    "memory.scope_name_user": "User (every agent)",
    "memory.would_replace": "Would replace {id}: {rule}",
}


class _CommandLineText(Translator):
    def __call__(self, key: str, /, **values: object) -> str:
        kept = _KEPT_WORDING.get(key)
        return kept.format(**values) if kept else super().__call__(key, **values)


_TEXT = _CommandLineText()


@dataclass(eq=False, repr=False)
class MemoryRequests:
    db: Database
    text: Translator
    redact: Redactor
    agents: Agents
    rules: Rules

    def install(self, server: ControlServer) -> None:
        server.requests["memory.list"] = self._list
        server.requests["memory.add"] = self._add
        server.requests["memory.show"] = self._show
        server.requests["memory.forget"] = self._forget
        server.requests["memory.decide"] = self._decide
        server.requests["memory.export"] = lambda params: import_export.export(self._live(params))
        server.requests["memory.import"] = self._import
        server.requests["memory.suggest"] = self._suggest

    @property
    def _text(self) -> Translator:
        return _CommandLineText(zone=self.text.zone, name_of=self.text.name_of)

    def _list(self, params: Json) -> Json:
        live = self._live(params)
        entries = views.entries(live, self.rules, self._text, whole=True)
        return {
            "text": render(entries) or "No rules yet.",
            "rules": [
                {"id": r.id, "scope": r.scope_key.scope, "text": r.text, "status": r.status}
                for r in live
            ],
        }

    def _add(self, params: Json) -> str:
        result = self.rules.add(requested_scope(params, self._scopes(params)), params["text"])
        warnings = self._unread([result.rule]) if result.change else []
        return "\n".join([saved(result, _TEXT), *warnings])

    def _show(self, params: Json) -> str:
        return views.details(self.rules.find(params["id"]), self.rules, self._text)

    def _forget(self, params: Json) -> str:
        gone = [self.rules.forget(self.rules.find(typed_id)).rule for typed_id in params["ids"]]
        return "\n".join(_TEXT("memory.forgot", id=rule.id, rule=rule.text) for rule in gone)

    def _decide(self, params: Json) -> object:
        if (ids := params["ids"]) == ["all"]:
            ids = [rule.id for rule in self.rules.pending()]
        verdict = partial(decide, self.rules, None, _TEXT)
        done, refused = decide_each(self.db, verdict, ids, params["approve"], _TEXT)
        return [one.typed for one in done], refused

    def _import(self, params: Json) -> str:
        if not (found := import_export.parse(params["markdown"], self.rules.checked)):
            raise UserError(
                "The file holds no rules. Each is a bullet under a heading like `## user`."
            )
        taken = import_export.restore(self.rules, found, self.redact)
        pending, known = sum(r.status is RuleStatus.PENDING for r in taken), len(found) - len(taken)
        summary = f"Imported {len(taken)} ({pending} pending); {known} already here."
        return "\n".join([summary, *self._unread(taken)])

    def _suggest(self, params: Json) -> str:
        chosen = params.get("agent") or params.get("project")
        if params.get("folder") and not chosen and params.get("scope") in (None, Scope.PROJECT):
            scope_key = importing.project_at(Path(params["folder"]), self.agents)
        else:
            scope_key = requested_scope(params, self._scopes(params))
        found = suggestions.suggest(self.rules, scope_key, params["bullets"])
        room = self.rules.budget(scope_key) - self.rules.store.size(scope_key)
        lines = importing.report(found, scope_key, room, self.redact, _TEXT)
        return "\n".join([*lines, *self._unread(found.waiting)])

    def _scopes(self, params: Json) -> AgentScopes | None:
        name = params.get("agent")
        return scopes_at_desk(self.agents, self.agents.named(name) if name else None)

    def _live(self, params: Json) -> list[Rule]:
        scopes = self._scopes(params)
        return [*self.rules.active(scopes), *self.rules.pending(scopes)]

    def _unread(self, rules: list[Rule]) -> list[str]:
        """A mistyped project, or one from another machine, would otherwise fail in silence."""
        scope_keys = dict.fromkeys(rule.scope_key for rule in rules if rule.scope_key.owner)
        unread = (key for key in scope_keys if not any(readers_of(self.agents, key)))
        return [f"No agent reads `{key}` at present." for key in unread]
