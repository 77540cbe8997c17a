import pytest

from adapters.events import Cause, Failure, Outcome, QuestionAsked, TurnEnded, TurnStarted
from adapters.session import ToolCall
from agend.fleet.work import Origin, Work
from agend.messaging.people import Role
from tests.support.memory_backend import Gate, Run

PLAN = "## Steps\n1. Round once"


@pytest.fixture(autouse=True)
async def started(fleet):
    await fleet.start(permissions="full")


async def planned(fleet, *steps):
    fleet.on("fix rounding", *steps, PLAN)
    fleet.say("web", "/plan fix rounding")
    return await fleet.expect("web", PLAN)


async def can_write(fleet, cue="carry on"):
    fleet.on(cue, edit := Run(writes="price.py"), "Done.")
    fleet.say("web", cue)
    await fleet.idle()
    return edit.ran


async def unasked_turn(fleet, answer):
    fleet.session("web").emit(TurnStarted())
    fleet.session("web").emit(TurnEnded(Outcome.COMPLETED, answer))
    return await fleet.expect("web", answer)


def shows_plan_mode(fleet, where="web"):
    return "Plan mode" in fleet.say(where, "/status").text


def labels(message):
    return [button.label for row in message.buttons for button in row]


async def test_planning_reads_and_start_carries_the_plan_out_once_after_a_restart(fleet):
    calls = Run("rg round | head"), Run(writes="price.py"), Run("sed -i s/a/b/ price.py")
    plan = await planned(fleet, *calls)
    assert [call.ran for call in calls] == [True, False, False]
    assert "Plan mode is on" in fleet.prompts()[0].context
    assert (labels(plan), plan.markdown, plan.buzz) == (["Start", "Revise"], True, True)

    await fleet.restart()
    assert shows_plan_mode(fleet) and shows_plan_mode(fleet, "general")
    fleet.on(PLAN, edit := Run(writes="price.py"), "Rounded.")
    fleet.press(plan, "Start")
    fleet.press(plan, "Start")
    assert labels(await fleet.expect("web", "Rounded.")) == []
    await fleet.idle()
    (order,) = fleet.prompts("approved")
    assert edit.ran and "Plan mode is off" in order.context and "not approved" not in order.context
    assert not shows_plan_mode(fleet)


@pytest.mark.parametrize("taps", [True, False])
async def test_words_revise_the_plan_and_only_the_newest_can_be_started(fleet, taps):
    old = await planned(fleet)
    if taps:
        fleet.press(old, "Revise")
        fleet.press(old, "Revise")
        (question,) = [message for message in fleet.posted if message.asks_for_text]
    fleet.on("use Decimal", edit := Run(writes="price.py"), hold := Gate(), "1. Decimal")
    fleet.say("web", "use Decimal", replies_to=question.key if taps else None)
    await hold.reached.wait()
    assert "still being worked on" in fleet.press(old, "Start")
    hold.open()

    new = await fleet.expect("web", "1. Decimal")
    assert not edit.ran and "newer plan" in fleet.footers[old.key]
    fleet.press(old, "Start")
    fleet.press(new, "Start")
    await fleet.idle()
    assert ["1. Decimal" in prompt.text for prompt in fleet.prompts("approved")] == [True]


@pytest.mark.parametrize("command", ["/plan off", "/cancel", "/new"])
async def test_a_plan_can_be_dropped(fleet, command):
    plan = await planned(fleet)
    fleet.say("web", command)
    assert await can_write(fleet)
    assert "Dropped" in fleet.footers[plan.key] and not shows_plan_mode(fleet)


async def test_cancelling_ends_plan_mode_unless_an_earlier_plan_waits(fleet):
    async def cancel(text):
        fleet.on("think", hold := Gate())
        fleet.say("web", text)
        await hold.reached.wait()
        assert shows_plan_mode(fleet)
        fleet.say("web", "/cancel")
        await fleet.idle()
        return fleet.posted[-1].footer

    assert "is off" in await cancel("/plan think")
    assert await can_write(fleet)
    assert "not approved" in fleet.prompts()[-1].context

    plan = await planned(fleet)
    assert "is on" in await cancel("think again")
    assert "Started" in fleet.press(plan, "Start")


async def test_a_failure_ends_plan_mode_and_a_retry_only_plans(fleet):
    fleet.on("think", Failure(Cause.UNREACHABLE))
    fleet.say("web", "/plan think")
    notice = await fleet.expect("web", "⚠️")
    assert "is off" in notice.footer and not shows_plan_mode(fleet) and await can_write(fleet)

    fleet.on("think", edit := Run(writes="price.py"), PLAN)
    fleet.press(notice, "Retry")
    assert labels(await fleet.expect("web", PLAN)) == ["Start", "Revise"] and not edit.ran


async def test_a_kill_leaves_plan_mode_on_and_says_so(fleet):
    fleet.on("think", hold := Gate())
    fleet.say("web", "/plan think")
    await hold.reached.wait()
    await fleet.restart()
    await fleet.expect("web", "Plan mode is on")
    assert not await can_write(fleet)


async def test_feedback_that_a_cancel_held_still_only_plans(fleet):
    fleet.on("think", hold := Gate())
    fleet.on("and tax", edit := Run(writes="tax.py"), PLAN)
    fleet.say("web", "/plan think")
    await hold.reached.wait()
    fleet.say("web", "and tax")
    held = fleet.say("web", "/cancel")
    await fleet.idle()
    fleet.press(held, "Run")
    assert labels(await fleet.expect("web", PLAN)) == ["Start", "Revise"] and not edit.ran


async def test_plan_mode_is_not_called_off_while_a_request_for_a_plan_waits(fleet):
    fleet.on("first", Gate())
    fleet.say("web", "first")
    fleet.say("web", "/plan think")
    assert "still being worked on" in fleet.say("web", "/plan off").text


async def test_what_was_written_during_a_plan_that_fails_still_only_plans(fleet):
    fleet.on("think", hold := Gate(), Failure(Cause.UNREACHABLE))
    fleet.on("and tax", edit := Run(writes="tax.py"), PLAN)
    fleet.say("web", "/plan think")
    fleet.say("web", "and tax")
    hold.open()
    assert "is on" in (await fleet.expect("web", "⚠️")).footer
    assert labels(await fleet.expect("web", PLAN)) == ["Start", "Revise"] and not edit.ran


async def test_earlier_messages_and_schedules_run_as_usual(fleet):
    fleet.on("first", before := Run(writes="a"), "Did it.")
    fleet.say("web", "first")
    await planned(fleet)
    fleet.on("nightly", during := Run(writes="b"), "Ran.")
    fleet.agent("web").submit(Work(Origin.SCHEDULE, "nightly"))
    assert labels(await fleet.expect("web", "Ran.")) == []
    assert before.ran and during.ran and not await can_write(fleet)


async def test_a_sub_agent_that_outlasts_the_turn_only_reads_and_may_bring_the_plan(fleet):
    plan = await planned(fleet)
    assert await fleet.session("web").spec.gate(ToolCall("Bash", "touch a"))
    fuller = await unasked_turn(fleet, f"{PLAN}\n2. Test it")
    assert "Started" in fleet.press(fuller, "Start")
    assert "Already handled" in fleet.press(plan, "Start")


async def test_the_end_of_background_work_does_not_take_the_plans_place(fleet):
    plan = await planned(fleet)
    news = await unasked_turn(fleet, "The build ended.")
    assert not news.buttons and "is on" in news.footer
    fleet.press(plan, "Start")
    await fleet.idle()
    assert PLAN in fleet.prompts("approved")[0].text


async def test_a_turn_that_the_cli_begins_may_write_once_the_plan_is_dropped(fleet):
    await planned(fleet)
    fleet.say("web", "/plan off")
    fleet.session("web").emit(TurnStarted())
    await fleet.until(lambda: fleet.agent("web").turn)
    assert await fleet.session("web").spec.gate(ToolCall("Bash", "touch a")) is None


async def test_status_gives_the_mode_once(fleet):
    await planned(fleet)
    await fleet.idle()
    assert fleet.say("web", "/status").text.count("Plan mode") == 1


@pytest.mark.parametrize(
    ("call", "runs"),
    [
        (ToolCall("Read", read_only=True), True),
        (ToolCall("mcp__agend__list_instances"), True),
        (ToolCall("mcp__agend__delegate_task"), False),
        (ToolCall("mcp__files__write"), False),
        (ToolCall("EnterWorktree"), False),
    ],
)
async def test_only_tools_that_are_known_to_read_run(fleet, call, runs):
    await planned(fleet)
    assert (await fleet.session("web").spec.gate(call) is None) is runs


@pytest.mark.parametrize("origin", [Origin.PERSON, Origin.SCHEDULE])
async def test_the_model_may_choose_to_plan_when_a_person_is_there(fleet, origin):
    async def enter(session):
        await session.spec.gate(ToolCall("EnterPlanMode", plans=True))

    fleet.on("fix it", enter, edit := Run(writes="price.py"), PLAN)
    fleet.agent("web").submit(Work(origin, "fix it"))
    answer, plans = await fleet.expect("web", PLAN), origin is Origin.PERSON
    assert (bool(answer.buttons), shows_plan_mode(fleet), not edit.ran) == (plans,) * 3


async def test_a_cli_whose_calls_cannot_be_checked_does_not_plan(fleet):
    fleet.script.gate_problem = "no hooks"
    assert await can_write(fleet)
    fleet.say("web", "/plan think")
    await fleet.expect("web", "cannot be checked")
    assert fleet.prompts("think") == [] and await can_write(fleet)


async def test_the_plan_says_when_the_backend_cannot_be_held_back(fleet):
    fleet.configure({"web": {"backend": "kiro-cli"}})
    assert "Kiro is only held back" in (await planned(fleet)).footer


@pytest.mark.parametrize("replies", [True, False])
async def test_a_bare_command_asks_what_to_plan(fleet, replies):
    question = fleet.say("web", "/plan")
    assert question.asks_for_text and not shows_plan_mode(fleet)
    fleet.on("fix rounding", PLAN)
    reply = {"replies_to": question.key, "quoted": question.text} if replies else {}
    fleet.say("web", "fix rounding", **reply)
    assert labels(await fleet.expect("web", PLAN)) == ["Start", "Revise"]
    assert fleet.prompts()[0].text == "fix rounding"


@pytest.mark.parametrize("command", ["/plan off", "/cancel"])
async def test_a_bare_command_can_be_called_off(fleet, command):
    fleet.say("web", "/plan")
    fleet.say("web", command)
    assert await can_write(fleet)


async def test_steps_that_came_before_a_question_are_part_of_the_plan(fleet):
    steps = "1. Round once, in total()\n2. Test it with odd cents"
    fleet.on("think", steps, QuestionAsked("1", "Half up?", ("Yes",)), "The plan above stands.")
    fleet.say("web", "/plan think")
    fleet.press(await fleet.expect("web", "Half up?"), "Yes")
    assert steps in (await fleet.expect("web", "above stands")).text


async def test_whoever_may_plan_may_answer_the_question_about_it(fleet):
    question = fleet.say("web", "/plan", by=Role.GUEST)
    fleet.on("fix rounding", PLAN)
    fleet.say("web", "fix rounding", replies_to=question.key, by=Role.GUEST)
    assert labels(await fleet.expect("web", PLAN)) == ["Start", "Revise"]
