"""Whatever the agent said that has substance reaches the chat, as it was written."""

import hashlib
import json

import pytest

from adapters.scripted.script import Refusal, Reply, Shell
from tests.support.fleet import Gate

BACKENDS = ["claude-code", "codex"]
FINDINGS = "有兩個問題：\n\n1. 連線在逾時後沒有釋放\n2. 重試沒有上限"
# Whole messages are compared, so no progress, and no word about the summary after the first.
QUIET = {"tool_progress": "off", "context": {"enabled": False}}


def install_stop_hook(fleet):
    """The person's own, in each CLI's settings. It sends the first answer back, once."""
    home, mark = fleet.root / "home", fleet.root / "hook-ran"
    command = f"test -e {mark} || {{ touch {mark}; echo Run the linter first >&2; exit 2; }}"
    hook = {"type": "command", "command": command, "timeout": 60}
    settings = json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude" / "settings.json").write_text(settings)
    (home / ".codex" / "hooks.json").write_text(settings)
    identity = {"event_name": "stop", "hooks": [hook | {"async": False}]}
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True, separators=(",", ":")).encode())
    with (home / ".codex" / "config.toml").open("a") as config:
        config.write(f'\n[hooks.state."{home}/.codex/hooks.json:stop:0:0"]\n')
        config.write(f'trusted_hash = "sha256:{digest.hexdigest()}"\n')


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_answer_that_a_stop_hook_follows_up_is_still_shown(fleet, backend):
    install_stop_hook(fleet)
    fleet.start(web={"backend": backend} | QUIET)
    fleet.on("which port", Reply(("Let me check.", Shell("true"))), "Port 8080.")
    fleet.on("Run the linter first", Shell("true"), "The linter found nothing.")

    fleet.say("web", "which port?")

    fleet.expect("web", "The linter found nothing.")
    assert fleet.shown("web") == ["Port 8080.\n\nThe linter found nothing."]


@pytest.mark.parametrize("backend", BACKENDS)
def test_findings_arrive_however_the_turn_ends_and_announcements_do_not(fleet, backend):
    fleet.start(web={"backend": backend} | QUIET)
    work = Reply(("Let me check.", Shell("true"))), Reply((FINDINGS, Shell("true")))

    fleet.on("review the pool", *work, "詳見上文。")
    fleet.say("web", "review the pool")
    assert fleet.expect("web", "詳見上文。").text == f"{FINDINGS}\n\n詳見上文。"
    assert len(fleet.telegram.writes) == 1

    gate = Gate()
    fleet.on("review the cache", *work, gate)
    fleet.say("web", "review the cache")
    gate.wait()
    fleet.say("web", "/cancel")
    fleet.expect("web", "Cancelled")
    gate.open()

    def refuse_from_now_on(request):
        fleet.model.script = lambda request: Refusal(400)
        return Refusal(400)

    fleet.on("review the queue", *work, refuse_from_now_on)
    fleet.say("web", "review the queue")
    fleet.expect("web", "⚠️")
    assert fleet.shown("web").count(FINDINGS) == 2
    assert not any("Let me check" in text for text in fleet.shown("web"))


def test_messy_markdown_is_shown_as_it_was_meant(fleet):
    fleet.start(web=QUIET)
    fleet.on(
        "report",
        "😀 **注意：**24*60*60 in [a.py](/src/a.py:3)\n\n1. Install\n   ```sh\n   npm ci\n   ```\n"
        "- [ ] Commit\n\n| PR | State |\n|-|-|\n| [#12](https://example.com/12) | open |",
    )

    fleet.say("web", "report")

    answer = fleet.expect("web", "注意")
    assert answer.text == (
        "😀 注意：24*60*60 in a.py (/src/a.py:3)\n\n1. Install\nnpm ci\n☐ Commit\n\n"
        "PR — State\n• #12 — open"
    )
    assert answer.styled("bold") == ["注意：", "PR — State"]
    assert answer.styled("pre") == ["npm ci"]
    assert answer.styled("text_link") == ["#12"]
