"""A step of a to-do list. Every CLI has the same three states, in one spelling or another."""

from adapters.events import PlanStep


def plan_step(text: str, status: object) -> PlanStep:
    return PlanStep(text, status == "completed", active=status in ("in_progress", "inProgress"))
