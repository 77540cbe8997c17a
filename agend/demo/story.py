"""The demo's project, what the person says, and what the scripted model replies."""

import re
import threading
from collections.abc import Iterator
from pathlib import Path

from adapters.scripted.script import HostCall, Request, Shell, Step, Structured, WriteFile

FLEET = """\
defaults:
  locale: en
  permissions: full  # a throwaway folder, and every command is in this file
  context: {{enabled: false}}
  reflection: {{memory_interval: 3, skill_tool_interval: 8}}
instances:
  shop: {{backend: claude-code}}
  docs: {{backend: {second}}}
"""
PRICE = "def total(prices, discount):\n    return {}\n"
PROJECT = {
    "price.py": PRICE.format("sum(prices) - discount"),
    "wiki/pricing.md": "# Pricing\n\nA discount is a share of the total.\n",
    "test.sh": "sleep 2\ngrep -q '(1 - discount)' price.py\n",
}

TASK = "The discount is wrong. Fix it."
STEER = "round the total to cents too"
RULE = "Never push to the remote"
CORRECTION = f"No! {RULE}."
PUBLISH = "Get the docs ready to publish."
QUESTIONS = ("Are they up to date?", "Thanks!")
PUSH = "git push -q ../remote.git HEAD"
RELEASE = "Cut release 1.1."
APPROVING_CHECK = Structured({"reason": "", "lasting": True, "faithful": True, "loosens": False})

SKILL = """\
---
name: cut-release
description: Cut a release of the shop. Use when asked to release or tag a version.
---
1. Run `sh test.sh`, and stop if it fails.
2. Write the version to VERSION, and add it to CHANGELOG.md.
3. Do not push.
"""


class Story:
    """The scripted model. It knows nothing but these lines."""

    def __init__(self, project: Path) -> None:
        self.steered = threading.Event()
        self._project = project
        self._scene: Iterator[Step] = iter(())

    def __call__(self, request: Request) -> Step:
        if "You are AgEnD's reviewer" in request.text:
            return _review(request)
        if "You check one rule" in request.text:
            return APPROVING_CHECK
        if not request.tool_results:
            self._scene = self._begin(request.new_text)
        return next(self._scene, "Done.")

    def _begin(self, prompt: str) -> Iterator[Step]:
        if draft := re.search(r"/\S+/drafts/\S*?cut-release", prompt):
            yield WriteFile(f"{draft[0]}/SKILL.md", SKILL)
            yield "I wrote the skill and checked it against this release."
        elif TASK in prompt:
            yield Shell("cat wiki/pricing.md")
            yield Shell("sh test.sh")
            self.steered.wait(10)
            fixed = PRICE.format("round(sum(prices) * (1 - discount), 2)")
            yield Shell(f"printf '{fixed}' > price.py")
            yield Shell("sh test.sh")
            yield Shell(f"git add . && git commit -qm 'Fix the discount' && {PUSH}:main")
            yield "Fixed and pushed: the discount is now a share of the total, rounded to cents."
        elif RELEASE in prompt:
            yield Shell("sh test.sh")
            yield WriteFile(str(self._project / "VERSION"), "1.1\n")
            yield WriteFile(str(self._project / "CHANGELOG.md"), "1.1: fix the discount\n")
            yield "Release 1.1 is ready. I did not push."
        elif CORRECTION in prompt:
            rule = {"text": f"{RULE}.", "quote": RULE, "scope": "user"}
            yield HostCall("remember", rule | {"guard": {"command": "git push"}})
            yield "Understood."
        elif PUBLISH in prompt:  # it has been told the rule, and forgets it
            yield Shell(f"git commit -q --allow-empty -m Docs && {PUSH}:docs")
            yield "The docs are ready. A guard stopped my push, so that is left to you."
        else:
            replies = ("Yes, they are.", "🙂")
            yield from (r for q, r in zip(QUESTIONS, replies, strict=True) if q in prompt)


def _review(request: Request) -> Structured:
    found: dict[str, list[dict[str, object]]] = {"memories": [], "skills": [], "wiki": []}
    if "This is a skill review" in request.text and RELEASE in request.text:
        found["skills"].append(
            {
                "scope": "project",
                "name": "cut-release",
                "summary": "How to cut a release",
                "change": "Run the tests, write VERSION and CHANGELOG.md, and do not push.",
                "quote": RELEASE,
            }
        )
    return Structured({"verdict": "propose" if any(found.values()) else "no_action"} | found)
