import pytest

from adapters.events import Category, ToolStarted
from agend.fleet.work import Origin, Work
from tests.support.memory_backend import Gate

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
