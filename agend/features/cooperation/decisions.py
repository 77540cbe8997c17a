"""Agents' decisions: project memory that waits for the person, like any inferred rule."""

from pydantic import Field

from adapters.session import Json
from agend.errors import UserError
from agend.features.memory.shared import ENGLISH, explained, knowledge_of, scopes_of
from agend.fleet.tools import Arguments, Line, Tool, ToolSet, offer
from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet
from memory.provenance import Evidence
from memory.rules.policy import MAX_RULE_CHARS
from memory.rules.store import Rule, RuleStatus
from memory.scopes import Scope

_STATUSES = {
    RuleStatus.ACTIVE: "in force",
    RuleStatus.PENDING: "not in force: waits for the person",
}


class Decision(Arguments):
    title: str = ""
    content: str = Field("", description=f"With the title, at most {MAX_RULE_CHARS} characters.")
    supersedes: Line = Field("", description="The id of the decision that it replaces.")


def post_decision(agent: Agent, args: Decision) -> Json:
    text = ": ".join(filter(None, [args.title, args.content]))
    if not text:
        raise UserError("A decision needs a title or content.")
    rules, scopes = knowledge_of(agent.fleet).rules, scopes_of(agent)
    with explained(ENGLISH):
        older = rules.find(args.supersedes, scopes).id if args.supersedes else None
        scope_key = scopes.key(Scope.PROJECT)
        draft = Rule(scope_key, text, evidence=Evidence(agent.name), replaces=older)
        return _entry(rules.offer(draft, scopes).rule)


def list_decisions(agent: Agent, _: Arguments) -> list[Json]:
    rules, scopes = knowledge_of(agent.fleet).rules, scopes_of(agent)
    known = (*rules.active(scopes), *rules.pending(scopes))
    return [_entry(rule) for rule in known if rule.scope_key.scope is Scope.PROJECT]


def _entry(rule: Rule) -> Json:
    return {"id": rule.id, "status": _STATUSES[rule.status], "text": rule.text}


TOOLS = (
    Tool(
        "post_decision",
        "Propose a lasting decision for this project's memory. The person must approve it.",
        ToolSet.STANDARD,
        Decision,
        post_decision,
    ),
    Tool("list_decisions", "This project's decisions.", ToolSet.MINIMAL, Arguments, list_decisions),
)


def install(fleet: Fleet) -> None:
    offer(fleet, TOOLS)
