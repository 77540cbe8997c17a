"""For tests of guards on the in-memory fleet."""

from memory.guards.guard import Guard
from memory.scopes import Scope, ScopeKey

NO_PUSH = {"command": "git push", "reason": "I push myself"}
ASK_RESET = {"command": "git reset --hard", "action": "ask"}
TEST_FIRST = {"command": "git commit", "unless": "tests_passed"}
FINISH = {"finish": True, "unless": "tests_passed"}
EVERYONE = ScopeKey(Scope.USER)


def add_rule(fleet, text, scope_key=EVERYONE, *, enforced=True, **guard):
    rules = fleet.app.knowledge.rules
    rule = rules.enforce(rules.add(scope_key, text).rule, Guard(**guard)).rule
    return rule if enforced else rules.relax(rule).rule


def begin(fleet, *steps, agent="web"):
    fleet.on("go on", *steps)
    fleet.say(agent, "go on")


async def turn(fleet, *steps, agent="web"):
    """One whole turn. Returns whether each of the steps that are calls ran."""
    begin(fleet, *steps, agent=agent)
    await fleet.idle()
    return [step.ran for step in steps if hasattr(step, "ran")]


def counts(fleet):
    return [(one.fired, one.overridden) for one in fleet.app.guards.counts().values()]


def labels(message):
    return [button.label for row in message.buttons for button in row]
