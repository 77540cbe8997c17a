"""After a steer, Kiro ends its answer with a note that is meant for its own interface."""

import re

_RECEIPT = re.compile(r"\s*\[STEERING steer-[\w-]+:(?:[^\[\]]|\[[^\]]*\])*\]")


def without_receipts(message: str) -> str:
    return _RECEIPT.sub("", message).strip()
