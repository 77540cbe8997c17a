"""Guards in words."""

from collections.abc import Iterable

from adapters.registry import BACKENDS, enforces_guards
from agend.fleet.agent import Agent
from agend.locales import LOCALES, Translator
from memory.guards.guard import Guard
from memory.rules.store import Rule
from memory.text import one_line

MOST_NAMED = 3  # agents in one line


def kind_of(guard: Guard) -> str:
    return next(kind for kind in ("command", "edit", "tool", "finish") if getattr(guard, kind))


def target(guard: Guard, text: Translator) -> str:
    """What it is about: “git push”, edits to “migrations/**”."""
    pattern = one_line(guard.command or guard.edit or guard.tool)
    words = text(f"guards.target_{kind_of(guard)}", pattern=pattern)
    return text("guards.unless", target=words) if guard.unless and not guard.finish else words


def effect(guard: Guard, text: Translator) -> str:
    """What it does, as the predicate of a sentence: stops “git push”."""
    action = "finish" if guard.finish else guard.action
    return text(f"guards.effect_{action}", target=target(guard, text))


def unenforced(agents: Iterable[Agent], text: Translator) -> list[str]:
    """A warning for each backend among these agents' that cannot stop a call."""
    names: dict[str, list[str]] = {}
    for agent in agents:
        if not enforces_guards(backend := agent.settings.backend):
            names.setdefault(BACKENDS[backend].title, []).append(agent.name)
    return [
        text("guards.cannot_enforce", backend=backend, agents=_some(on_it, text))
        for backend, on_it in names.items()
    ]


def exists_for_guard(rule: Rule) -> bool:
    """Whether it came with its guard. Once the person rewords it, it is theirs, and outlives it."""
    guard = rule.guard
    if guard is None or rule.evidence.quote:
        return False
    return any(rule.text == rule_for(guard, Translator(locale)) for locale in LOCALES)


def rule_for(guard: Guard, text: Translator) -> str:
    act = text(f"guards.act_{kind_of(guard)}", pattern=guard.command or guard.edit or guard.tool)
    action = "deny" if guard.finish else guard.action
    rule = text(f"guards.rule_{action}_{guard.unless or 'always'}", act=act)
    return one_line(f"{rule} {guard.reason}")


def _some(names: list[str], text: Translator) -> str:
    more = [f"+{len(names) - MOST_NAMED}"] if len(names) > MOST_NAMED else []
    return text("guards.separator").join([*names[:MOST_NAMED], *more])
