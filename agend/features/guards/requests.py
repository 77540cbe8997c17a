"""What `agend guard` asks of the fleet, running or not."""

from dataclasses import dataclass

from adapters.redaction.redactor import Redactor
from adapters.session import Json, ToolCall
from agend.control.server import ControlServer
from agend.features.guards.editor import GuardEditor, checked_guard
from agend.fleet.agents import Agents
from agend.refusals import ENGLISH
from agend.services.guards.in_force import GuardsInForce
from agend.services.guards.listing import GuardEntry, GuardListing, removal
from agend.services.guards.offers import GuardOffers
from agend.services.guards.views import effect, unenforced
from agend.services.knowledge.scopes import requested_scope, scopes_at_desk
from memory.scopes import Scope


@dataclass(eq=False, repr=False)
class GuardRequests:
    redact: Redactor
    agents: Agents
    in_force: GuardsInForce
    editor: GuardEditor
    offers: GuardOffers

    def install(self, server: ControlServer) -> None:
        server.requests["guards.list"] = self._list
        server.requests["guards.add"] = self._add
        server.requests["guards.remove"] = self._remove
        server.requests["guards.test"] = self._test

    def _list(self, params: Json) -> Json:
        listing = self._listing(params)
        entries = listing.entries()
        blocks = [_block(entry) for entry in entries] or ["No guards yet. See `agend guard add`."]
        return {
            "text": self.redact("\n".join([*blocks, *listing.warnings(ENGLISH)])),
            "guards": [self._record(entry) for entry in entries],
        }

    def _add(self, params: Json) -> str:
        listing = self._listing(params)
        scope_key = requested_scope(params, scopes_at_desk(self.agents, listing.subject))
        rule = self.editor.add(scope_key, checked_guard(params["guard"])).rule
        entry, readers = listing.entry(rule), listing.readers(rule)
        history, _ = self.offers.preview(entry.guard, readers)
        unread = "" if readers else f"No agent reads `{scope_key}` at present."
        lines = [_block(entry), history, unread, *unenforced(readers, ENGLISH)]
        return "\n".join(filter(None, lines))

    def _remove(self, params: Json) -> str:
        rule = self._listing(params).find(params["name"])
        return removal(self.editor.remove(rule).rule, ENGLISH)

    def _test(self, params: Json) -> Json:
        listing, call = self._listing(params), ToolCall("", command=params["command"])
        agent = listing.subject
        settings = agent.configured if agent else None
        guards = self.in_force.of(settings)
        if not agent:
            guards = [one for one in guards if one.scope_key.scope is Scope.USER]
        verdict = self.in_force.verdict(settings, call, guards)
        if not (by := verdict.by):
            return {"text": "allow", "result": {"verdict": "allow", "reason": "", "guard": None}}
        reason, warnings = self.redact(by.reason), listing.warnings(ENGLISH)
        said = f"{verdict.action}: a guard {effect(by.guard, ENGLISH)}. {reason}".strip()
        return {
            "text": self.redact("\n".join([said, *warnings])),
            "result": {
                "verdict": verdict.action,
                "reason": reason,
                "guard": self._record(listing.entry_for(by)),
            },
        }

    def _listing(self, params: Json) -> GuardListing:
        agent = self.agents.named(params["agent"]) if params.get("agent") else None
        scopes = scopes_at_desk(self.agents, agent)
        return GuardListing(self.editor.rules, self.in_force, self.agents, agent, scopes)

    def _record(self, entry: GuardEntry) -> Json:
        rule, fields = entry.rule, entry.guard.model_dump()
        return {
            "id": rule and rule.id,
            **{name: self.redact(v) if isinstance(v, str) else v for name, v in fields.items()},
            "rule": rule and rule.text,
            "source": "rule" if rule else "fleet.yaml",
            "scope": entry.scope_key.scope,
            "owner": entry.scope_key.owner,
            "enforced": entry.enforced,
            **entry.counts.model_dump(),
        }


def _block(entry: GuardEntry) -> str:
    label = entry.rule.id if entry.rule else "-"
    return f"{label:7}" + f"\n{'':7}".join(entry.lines(ENGLISH))
