"""Programs write colour codes even to a pipe."""

import re

_CODE = re.compile(r"\x1b\[[\d;]*m")


def without_colour(text: str) -> str:
    return _CODE.sub("", text)
