import pytest

from adapters.events import Category, ContextUsed, PlanStep, PlanUpdated, ToolStarted
from adapters.tools.classify import Classifier
from agend.features.progress import messages
from agend.fleet.work import Origin, Work
from tests.support.memory_backend import Gate, Run, UseTool
from tests.support.memory_fleet import SECRET

READ = ToolStarted("1", "Read", Category.READ, "cart.py")


async def test_a_tool_call_opens_one_message_whose_button_cancels(fleet):
    await fleet.start()
    fleet.on("work", READ, Gate())
    fleet.say("web", "work")
    (live, *_) = await fleet.until(lambda: fleet.channel.views)
    assert "cart.py" in live.text
    fleet.press(live, "Cancel")
    await fleet.idle()
    digest = fleet.channel.views[-1]
    assert (digest.key, digest.final, digest.buttons) == (live.key, True, ())
    assert "Already handled" in fleet.press(live, "Cancel")


@pytest.mark.parametrize(("silent", "level"), [(True, "standard"), (False, "off")])
async def test_silent_work_and_the_setting_off_show_none(fleet, silent, level):
    await fleet.start(tool_progress=level)
    fleet.on("work", READ, "Done.")
    fleet.agent("web").submit(Work(Origin.SCHEDULE, "work", silent=silent))
    await fleet.idle()
    assert (len(fleet.prompts()), fleet.channel.views) == (1, [])


def plan(done):
    steps = ("Reproduce", "Fix rounding", "Test")
    call = Classifier().tool(f"plan {done}", "TodoWrite", Category.OTHER)
    return call, PlanUpdated(tuple(PlanStep(s, n < done, n == done) for n, s in enumerate(steps)))


ORDINARY_TURN = (
    *("I'll reproduce it first.", *plan(0), Run("cat price.py"), ContextUsed(0.1)),
    *("Running the tests.", Run("pytest", ok=False), ContextUsed(0.11)),
    *("Reproduced. tax() has the same flaw.", *plan(1), Run(writes="price.py"), ContextUsed(0.12)),
    *("Now again.", *plan(2), Run("pytest"), *plan(3), "Fixed.", ContextUsed(0.13)),
)
# What release 0.1.0 drew of that turn, digest included, when its clock stood still.
RELEASED_DRAWINGS = 17


@pytest.fixture
def no_timers(monkeypatch):
    """So that only events draw, however slow the machine."""
    for timer in ("FIRST_SHOWN_SECONDS", "REMARK_SECONDS"):
        monkeypatch.setattr(messages, timer, 3600)


async def test_an_ordinary_turn_costs_no_more_writes_than_it_did(fleet, no_timers):
    """A channel writes at most once for each view and each message."""
    await fleet.start()
    fleet.on("work", *ORDINARY_TURN)
    fleet.say("web", "work")
    await fleet.idle()
    assert len(fleet.channel.views) <= RELEASED_DRAWINGS
    assert [message.text for message in fleet.posted] == ["Fixed."]
    assert not any("Fixed." in view.text for view in fleet.channel.views)
    assert fleet.channel.views[-1].text.splitlines()[1:] == [
        *("📋 Plan 3/3", "📖 Read: price.py", "✏️ Edit: price.py", "🧪 Test: pytest ❌→✅")
    ]


async def test_talk_and_bookkeeping_open_no_message(fleet, no_timers):
    await fleet.start()
    remember = UseTool("remember", text="Use pnpm.", quote="use pnpm", scope="user")
    fleet.on("use pnpm", "Noting that.", remember, *plan(0), "Understood.")
    fleet.say("web", "use pnpm")
    await fleet.expect("web", "Understood.")
    assert (remember.reply.ok, fleet.channel.views) == (True, [])


@pytest.mark.parametrize(
    ("locale", "step"), [("en", "Fix rounding (2/3)"), ("zh-TW", "Fix rounding（2/3）")]
)
async def test_the_step_heads_it_and_a_sentence_needs_no_call_to_show(
    fleet, monkeypatch, locale, step
):
    monkeypatch.setattr(messages, "REMARK_SECONDS", 0)
    await fleet.start(locale=locale)
    fleet.on("work", READ, *plan(1), f"I'll drop `{SECRET}` **too**.", Gate())
    fleet.say("web", "work")
    (view, *_) = await fleet.until(lambda: [v for v in fleet.channel.views if "💬" in v.text])
    heading, said, _ = view.text.splitlines()
    assert heading.startswith("⏳ ") and heading.endswith(f"s · {step}")
    assert said == "💬 I'll drop [redacted] too."
