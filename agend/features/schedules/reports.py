"""How an agent says that a run found nothing. The model judges; this only reads its verdict."""

import re

INSTRUCTION = (
    "Your final answer will notify the person's phone. If there is nothing that they need to "
    "know, answer only NOTHING_TO_REPORT, and they are not disturbed."
)

# Models dress the word in Markdown, and put a sentence before or after it.
_MARKUP = re.compile(r"[*`\\\"“”「」]")
_VERDICT = re.compile(r"(?:^|[.!。！—])[\W_]*NOTHING_TO_REPORT_*(?:\W*$|\s*[.。:：(（—–-])")
# As in "All good, …". A longer clause may well be news.
_AFTER_A_CLAUSE = re.compile(r"[^.!。！,，\n]{1,16}[,，] ?_*NOTHING_TO_REPORT[\W_]*")
_IN_PLAIN_WORDS = re.compile(r"(?:\W*nothing.to.report)?\W*", re.IGNORECASE)


def has_news(answer: str) -> bool:
    """In doubt it has: a needless buzz costs less than a missed one."""
    words = _MARKUP.sub("", answer).strip()
    if not words or (words.isascii() and _IN_PLAIN_WORDS.fullmatch(words)):
        return False
    return not (_VERDICT.search(words.splitlines()[-1]) or _AFTER_A_CLAUSE.fullmatch(words))
