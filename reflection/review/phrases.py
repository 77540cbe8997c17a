"""The grammar that the evidence check needs: key terms, negations, and whose words they are.

English and Chinese are read; a few other languages have their plainest negation recognised.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from memory.text import fold

# In these scripts a character is a term, and weighs half a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKENS = {
    # Looks like a negation, and is none.
    "courtesy": (
        r"\bwhy (?:don't you|not)\b|\bno (?=(?:no|don't|never|use|just|please)\b)"
        r"|能不能|可不可以|好不好"
    ),
    "exception": r"\b(?:without|unless)\b",
    # Comes after what it negates.
    "verdict": r"\b(?:is|are) (?:forbidden|banned|prohibited|not allowed)\b|是(?:禁止|不行|錯)的",
    "negation": (
        r"\b(?:[a-z]+n't|dont|not|no|never|cannot|avoid|stop|instead of|rather than"
        r"|over(?! \d)|skip(?:ping)?|disable|turn off|forget|hate|dislike|(?:wrong|forbidden) to"
        r"|não|nunca|jamais|nicht|nie|не)\b"
        r"|不(?![過过錯错管論论同然])|(?<![特分區区類类級级個个識识性])[別别](?![名人的])|[勿唔忘]"
        r"|禁止?|避免|[跳略][過过]|停[用止]|拒[絕绝]|[討讨][厭厌]|[無无毋][需須须]|[沒没]有?必要"
    ),
    # A comma inside "a, b or c" is no pause.
    "pause": (
        r",(?! (?:[\w-]+, ){0,5}(?:[\w-]+ )?n?or )|[;!?。]|\.(?!\w)|\bbut\b| [-–—] |但|改[用成]"
    ),
    "soft_pause": r"[:\n]|\balways\b|要用",  # except straight after a negation
    "term": rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+",
}
_TOKEN = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _TOKENS.items()))
_NOT_ASSERTED = re.compile(
    r"```[\s\S]*?(?:```|\Z)|^>.*"  # pasted
    r"|\b(?:says|claims|(?:he|she|they|it|someone) (?:said|wrote))\b"  # reported
    r'(?::\n[\s\S]*|[:,]? "[^"]*|(?:[^,.;\n]|\.\w)*)'
    r"|(?<![我你])[說说寫写][著着道]?:? ?「[^」]*|(?:他|她|他[們们]|有人)[說说][^,。\n]*"
    r"|(?:\bshould (?:we|i)\b|要不要|[該该]不[該该])[^.。?\n]{0,200}\?",  # wondered about
    re.MULTILINE,
)
_STOP_WORDS = frozenset(
    re.findall(
        r"[a-z]+|\S",
        """a about all also an and any anything are as at be by can could do does each ever every
        for from going forward have here i if in into is it its just like make me must my need now
        of on only or our person please prefer prefers preferred project remember repo s should so
        sure than that the their them then there these they this to us use used user uses using want
        wants we when whenever will with you your
        的 了 是 在 要 請 请 把 到 我 你 們 们 都 一 律 以 後 后 和 與 与 或 就 也 用 使 時 时
        這 这 個 个 應 应 該 该 必 須 须 再 得 可 吧 喔 啊 嗎 吗 之""",
    )
)
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|ies|ied|es|e|ys?|(?<!s)s)$")
_SYNONYMS = {"reply": "answer", "replies": "answer", "respond": "answer", "responses": "answer"}


@dataclass(frozen=True, slots=True)
class Term:
    stem: str
    at: int
    clause: int
    negation: int | None  # terms under the same negation have the same number


def normal(text: str) -> str:
    """As `fold` gives it, but with its line breaks."""
    return "\n".join(filter(None, map(fold, text.splitlines())))


def terms(text: str) -> list[Term]:
    """The key terms of a `normal` text, in order."""
    found: list[Term] = []
    numbers, clause, negation = count(1), 0, None
    for token in _TOKEN.finditer(text):
        just_negated = negation and not (found and found[-1].negation == negation)
        match token.lastgroup:
            case "negation":  # "don't forget" cancels out; "no npm and no yarn" does not
                negation = None if just_negated else next(numbers)
            case "exception":
                negation = None if negation else next(numbers)
            case "verdict":
                start, whole = bisect_left(found, clause, key=lambda t: t.clause), next(numbers)
                found[start:] = [replace(term, negation=whole) for term in found[start:]]
                clause, negation = clause + 1, None
            case "soft_pause" if just_negated:
                pass
            case "pause" | "soft_pause":
                clause, negation = clause + 1, None
            case "term" if token[0] not in _STOP_WORDS:
                found.append(Term(_stem(token[0]), token.start(), clause, negation))
    return found


def not_asserted(text: str) -> Iterator[range]:
    """The stretches of a `normal` text that its writer pastes, reports or only wonders about."""
    return (range(*match.span()) for match in _NOT_ASSERTED.finditer(text))


def length_in_words(text: str) -> float:
    return weight(token[0] for token in _TOKEN.finditer(text) if token[0][0].isalnum())


def weight(words: Iterable[str]) -> float:
    return sum(len(word) / 2 if re.match(f"[{_UNSPACED}]", word) else 1 for word in words)


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w\w)([a-z])\1$", r"\1", _SUFFIX.sub("", _SYNONYMS.get(word, word)))
