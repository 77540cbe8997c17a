"""What the model is told about plan mode."""

from agend.fleet.retries import explain_masks
from agend.refusals import NOT_RUN

ON = (
    "[AgEnD] Plan mode is on: change nothing, whatever the message says. Read and search, and ask "
    "what you cannot find out. Edits, commands that could write (tests and scripts too) and MCP "
    "tools are refused, for sub-agents as well. End with the whole plan as your last message, in "
    "Markdown and short enough for a phone; do not put it in a file. It is shown with a Start "
    "button, and only that ends plan mode. Take any message until then as feedback on the plan."
)
OFF = "[AgEnD] Plan mode is off for this message, so you may change files again."
NOT_APPROVED = "The person has not approved your plan: do not carry it out unless they ask."
REFUSED = (
    f"{NOT_RUN} Plan mode allows only reading and searching, with the tools for that or plain "
    "commands such as cat, rg, find, sed -n and git log. Do not look for another way to change "
    "anything. Make it a step of the plan, and give the plan as your last message."
)
UNAVAILABLE = f"{NOT_RUN} Plan mode is not available in this turn. Go on without it."


def start(plan: str) -> str:
    """With the plan, since a compaction or a change of backend may have come in between."""
    order = "[AgEnD] The person approved your plan. Carry it out now. Your last word on it was:"
    return explain_masks(f"{order}\n\n{plan}")
