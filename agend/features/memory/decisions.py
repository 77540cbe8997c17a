"""Agents' decisions: project memory that waits for the person, like any inferred rule."""

from functools import partial

from pydantic import Field

from adapters.session import Json
from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.tools import Arguments, Line, Tool, Toolbox, ToolSet
from agend.services.knowledge.scopes import scopes_of
from memory.knowledge import Knowledge
from memory.provenance import Evidence
from memory.rules.policy import MAX_RULE_CHARS, Rules
from memory.rules.store import Rule, RuleStatus
from memory.scopes import Scope

_POST = "Propose a lasting decision for this project's memory. The person must approve it."
_LIST = "This project's decisions."
_STATUSES = {
    RuleStatus.ACTIVE: "in force",
    RuleStatus.PENDING: "not in force: waits for the person",
}


class ProjectDecision(Arguments):
    title: str = ""
    content: str = Field("", description=f"With the title, at most {MAX_RULE_CHARS} characters.")
    supersedes: Line = Field("", description="The id of the decision that it replaces.")


def install(knowledge: Knowledge, toolbox: Toolbox) -> None:
    post, show = partial(_post, knowledge), partial(_list, knowledge.rules)
    toolbox.add(
        Tool("post_decision", _POST, ToolSet.STANDARD, ProjectDecision, post),
        Tool("list_decisions", _LIST, ToolSet.MINIMAL, Arguments, show),
    )


def _post(knowledge: Knowledge, agent: Agent, args: ProjectDecision) -> Json:
    if not (text := ": ".join(filter(None, [args.title, args.content]))):
        raise UserError("A decision needs a title or content.")
    scopes = scopes_of(agent)
    older = knowledge.rules.find(args.supersedes, scopes).id if args.supersedes else None
    draft = Rule(scopes.key(Scope.PROJECT), text, evidence=Evidence(agent.name), replaces=older)
    return _entry(knowledge.offers.guess(draft, scopes).rule)


def _list(rules: Rules, agent: Agent, _: Arguments) -> list[Json]:
    known = (*rules.active(scopes_of(agent)), *rules.pending(scopes_of(agent)))
    return [_entry(rule) for rule in known if rule.scope_key.scope is Scope.PROJECT]


def _entry(rule: Rule) -> Json:
    return {"id": rule.id, "status": _STATUSES[rule.status], "text": rule.text}
