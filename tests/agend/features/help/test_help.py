import re

import pytest

from agend.locales import LOCALES


@pytest.mark.parametrize("locale", LOCALES)
def test_help_lists_the_menu_in_its_order(fleet, locale):
    fleet.app.text.locale = locale
    listed = re.findall(r"(?m)^/(\w+).* — ", fleet.say("web", "/help").text)
    assert listed == [name for name, _ in fleet.app.router.menu()]


def test_help_begins_with_the_daily_commands_and_shows_arguments(fleet):
    _, daily, *_ = fleet.say("web", "/help").text.split("\n\n")
    assert daily.startswith("⭐ Every day\n/status [AGENT] — ")
    assert "\n/steer TEXT — " in daily
    assert {"cancel", "new", "diff"} < set(re.findall(r"(?m)^/(\w+)", daily))
