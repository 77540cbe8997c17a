from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agend.features.schedules.phrases import split_phrase, standard_form
from agend.services.schedules.errors import ScheduleError

NOW = datetime.fromisoformat("2030-06-05T10:00+08:00")  # a Wednesday

ONCE = {
    "09:00": [
        "9am",
        "9 AM",
        "at 9 a.m.",
        "９ａｍ",
        "9:00",
        "9點",
        "早上九點",
        "上午 9:00",
        "9點整",
    ],
    "21:30": ["9:30pm", "9.30 pm", "晚上9點半", "晚上九點三十分", "21點30", "晚上 ９：３０"],
    "00:00": ["12am", "midnight", "凌晨12點", "晚上12點", "零點"],
    "12:00": ["12pm", "noon", "中午12點", "中午十二點"],
    "13:15": ["中午1點15分", "下午一點一刻", "下午13:15"],
    "14:05": ["下午兩點零五分", "下午 2 點 5 分"],
    "2030-06-06 09:00": ["tomorrow 9am", "9:00 tomorrow", "明天早上9點", "明早9點", "thu 9am"],
    "2030-06-05 21:00": ["tonight 9:00", "今晚9點", "Wednesday at 9pm", "today, 9pm"],
    "2030-06-06 00:00": ["tonight at midnight", "今晚12點"],
    "2030-06-07 15:00": ["後天下午3點", "週五下午三點", "friday afternoon 3:00"],
    "2030-06-12 09:00": ["wednesday 9am", "星期三 9點"],
    "2031-01-31 09:00": ["2031-01-31 9am", "2031/1/31 9:00", "1月31日 9點", "2031年1月31號9點"],
    "+90m": ["in 90 minutes", "in 90m", "90分鐘後", "九十分鐘之後"],
    "+30m": ["in half an hour", "半小時後"],
    "+120m": ["in 2 hours", "兩個小時後", "2 小時後"],
    "+1440m": ["in a day", "1天後"],
}
REPEATING = {
    "0 9 * * *": ["每天 09:00", "每天09:00", "每日早上9點", "daily 9am", "Every day at 9am"],
    "0 21 * * *": [
        "9pm daily",
        "21:00 每天",
        "21:00 every day",
        "每晚9點",
        "every evening at 9:00",
    ],
    "0 9 * * 1-5": ["weekdays 9am", "9am on weekdays", "mon-fri 9am", "平日 9點", "週一到週五 9點"],
    "0 9 * * 1": [
        "每週一 早上9點",
        "每周一9点",
        "每個星期一九點",
        "every Monday 9am",
        "mondays 9am",
    ],
    "0 3 * * 1": ["每週一三點"],
    "0 11 * * 1": ["每週一十一點"],
    "0 9 * * 1,3,5": ["每週一三五 9點", "每週一、三、五早上9點", "every mon, wed and fri 9am"],
    "0 9 * * 0,6": ["weekends 9am", "每週末 9點", "sat-sun 9am", "每週六日 9點"],
    "0 0 * * 6": ["every friday midnight", "每週五晚上12點"],
    "0 9 15 * *": ["每月15號 9點", "每個月十五日早上九點", "monthly on the 15th at 9am"],
    "*/30 * * * *": ["every 30 minutes", "every 30m", "每半小時", "每隔 30 分鐘"],
    "0 * * * *": ["hourly", "every hour", "每小時", "every 60 min"],
    "0 */2 * * *": ["every 2h", "每兩小時", "每2個小時"],
}
CASES = [
    *((typed, ("", at)) for at, ways in ONCE.items() for typed in ways),
    *((typed, (cron, "")) for cron, ways in REPEATING.items() for typed in ways),
]


@pytest.mark.parametrize(("typed", "expected"), CASES)
def test_a_time_is_read_as_people_write_it(typed, expected):
    assert standard_form(typed, NOW) == expected
    assert split_phrase(f"{typed} 跑 Ｔests") == (typed, "跑 Ｔests")


@pytest.mark.parametrize(
    "typed",
    ["0am", "9:60", "25點", "早上15點", "2月30日 9點", "每月32號 9點", "every 0m", "每5小時"],
)
def test_a_time_that_does_not_exist_is_refused(typed):
    with pytest.raises(ScheduleError):
        standard_form(typed, NOW)


@given(st.lists(st.sampled_from([typed for typed, _ in CASES]), min_size=2, max_size=2), st.data())
def test_halves_of_two_phrases_are_read_or_refused_but_never_crash(pair, data):
    first, second = (data.draw(st.integers(0, len(typed))) for typed in pair)
    with suppress(ScheduleError):
        if found := split_phrase(pair[0][:first] + pair[1][second:]):
            assert any(standard_form(found[0], NOW))
