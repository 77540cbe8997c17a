"""Importing an ordinary file: whose rules its bullets are, and what became of them."""

from collections.abc import Callable
from pathlib import Path

from agend.errors import UserError
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.services.knowledge.scopes import scopes_of
from agend.services.knowledge.views import from_home, scope_name
from agend.wording import clip
from memory.rules.suggestions import Skipped, Suggested
from memory.scopes import Scope, ScopeKey, project_of

EXCERPT_CHARS = 60


def project_at(folder: Path, agents: Agents) -> ScopeKey:
    """As the agents that work there know it, which may be by a `memory_project`."""
    repository = project_of(folder)
    directories = {agent: agent.configured.working_directory.resolve() for agent in agents.values()}
    within = [agent for agent, at in directories.items() if project_of(at) == repository]
    nearest = [agent for agent in within if directories[agent].is_relative_to(folder)]
    projects = sorted({scopes_of(agent).project for agent in nearest or within})
    if len(projects) > 1:
        raise UserError(
            f"Agents in {from_home(folder)} have different projects: {', '.join(projects)}. "
            "Choose one with --project."
        )
    return ScopeKey(Scope.PROJECT, projects[0] if projects else repository)


def report(
    found: Suggested,
    scope_key: ScopeKey,
    room: int,
    redact: Callable[[str], str],
    text: Translator,
) -> list[str]:
    count, scope = len(found.waiting), scope_name(scope_key, text, whole=True)
    waiting = "1 rule waits" if count == 1 else f"{count} rules wait"
    lines = [f"{waiting} for your approval · {scope}" if count else f"Nothing new · {scope}"]
    if found.known:
        lines.append(f"Already here: {found.known}.")
    if found.turned_down:
        lines.append(f"Left out, as you rejected or removed them before: {found.turned_down}.")
    lines += [f"Skipped line {one.line}: {_why(one, redact)}" for one in found.skipped]
    if found.left_over:
        lines.append(f"Too many wait. Decide on some, and import again for {found.left_over} more.")
    if (size := sum(len(rule.text) for rule in found.waiting)) > max(room, 0):
        lines.append(
            f"They hold {size:,} characters, and there is room for {max(room, 0):,}. "
            "Approve those that matter, or raise reflection.memory_budget."
        )
    if count:
        lines.append(
            "None is in force yet. Decide by taps with /memory pending in the chat, or here with\n"
            "`agend memory list`, then `agend memory approve` or `reject`."
        )
    return lines


def _why(skipped: Skipped, redact: Callable[[str], str]) -> str:
    if skipped.why.reason == "secret_in_rule":
        return "it seems to hold a secret."
    excerpt, values = clip(redact(skipped.text), EXCERPT_CHARS), skipped.why.values
    if skipped.why.reason == "rule_too_long":
        return f"{values['length']} characters, and a rule holds {values['limit']}: {excerpt}"
    return f"it has no words: {excerpt}"
