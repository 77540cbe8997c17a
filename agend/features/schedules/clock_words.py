"""A time of day, and a number, as people write them in English and Chinese. No I/O.

The patterns expect lower-case text with no full-width letters or digits.
"""

import re
from dataclasses import dataclass

# Where an English word or a number ends. Chinese may follow it without a space.
END = r"(?=[\s,]|[:.](?:\s|$|[^\x00-\x7f])|$|[^\x00-\x7f])"
NUMBER = (
    r"(?:[0-9]{1,4}|[二三四五六七八九]?十[一二三四五六七八九]?|[零〇]?[零〇一二兩两三四五六七八九])"
)

_DIGITS = {word: value for value, word in enumerate("零一二三四五六七八九")}
_DIGITS |= {"〇": 0, "兩": 2, "两": 2}

_PERIODS = {
    "am": "凌晨|清晨|早晨|早上|上午",
    "noon": "中午",
    "pm": "下午|傍晚",
    "night": "晚上|晚間|晚间|夜裡|夜里|深夜|半夜",
}
_PERIOD = "|".join(f"(?P<{name}>{words})" for name, words in _PERIODS.items())
CLOCK = rf"""(?:at\s+|@\s*)?(?:{_PERIOD})?\s*(?:
    (?P<named>noon|midnight){END}
  | (?P<hour>{NUMBER})(?:
        (?:[:.](?P<minute12>[0-9]{{2}}))?\s*(?P<half>[ap])\.?m\.?{END}
      | :(?P<minute24>[0-9]{{2}}){END}
      | \s*[點点時时][鐘钟]?  # A message may follow at once, and begin with 整理, 分析 or 半導體.
        (?:(?P<thirty>半)(?![導导])|整(?=\s|$)|(?P<quarter>[一三])刻
          |\s*(?P<minute>{NUMBER})\s*分(?!析)|(?P<bare>[0-9]{{2}}|[二三四五]十五?|十五))?
    ))"""

LAST_HOUR_OF_NIGHT = 5


@dataclass(frozen=True, slots=True)
class Clock:
    hour: int
    minute: int
    next_day: bool  # "Friday midnight" and 「週五晚上一點」 fall on Saturday


def number(typed: str) -> int:
    if typed.isascii():
        return int(typed)
    tens, ten, units = typed.rpartition("十")
    return (10 * _DIGITS.get(tens, 1) if ten else 0) + _DIGITS.get(units[-1:], 0)


def read_clock(match: re.Match[str], period: str = "") -> Clock:
    """From a match of `CLOCK`. `period` is what its day implies. Raises `ValueError`."""
    if match["named"]:
        return Clock(12, 0, False) if match["named"] == "noon" else Clock(0, 0, True)
    hour, minute = number(match["hour"]), _minute(match)
    period = next((name for name in _PERIODS if match[name]), period)
    if hour > 23 or minute > 59:
        raise ValueError(match[0])
    if period == "night" and (hour == 12 or hour <= LAST_HOUR_OF_NIGHT) and match["half"] != "p":
        return Clock(hour % 12, minute, True)
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(match[0])
        period = f"{match['half']}m"
    if period == "am":
        if hour > 12:
            raise ValueError(match[0])
        return Clock(hour % 12, minute, False)
    is_after_noon = period in ("pm", "night") or (period == "noon" and hour < 10)
    return Clock(hour % 12 + 12 if is_after_noon else hour, minute, False)


def _minute(match: re.Match[str]) -> int:
    if match["thirty"]:
        return 30
    if match["quarter"]:
        return 15 * number(match["quarter"])
    return number(match["minute12"] or match["minute24"] or match["minute"] or match["bare"] or "0")
