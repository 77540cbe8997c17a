"""Which of the things that an agent said in a turn make up its answer. No I/O.

A CLI reports the last message as the answer. But models also state their findings, call one more
tool and close with "see above". Most of what they say before a call only announces it, so such a
remark is judged by its size and shape, which works in any language.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from adapters import events

# In UTF-8 bytes, as a Chinese character says about as much as three letters. In public sessions,
# 88% of the remarks before a call are under REPORT. The 3% over ESSAY are analyses.
SENTENCE = 80
REPORT = 250
ESSAY = 600

_ITEM = re.compile(r"^ *(?:[-*+•] |\d+[.)] |\d+、|\||```)", re.MULTILINE)
_POINTS_BACK = re.compile(r"\babove\b(?! \d)|如上|[見见]上|上[文述面方]", re.IGNORECASE)
_LEADS_ON = (":", "：", "...", "…")
# Some tools are reported only by what they do.
_CALLS = events.ToolStarted | events.PlanUpdated | events.QuestionAsked | events.ApprovalRequested


@dataclass(frozen=True, slots=True)
class Remark:
    text: str
    before_call: bool = False


def note(remarks: list[Remark], event: events.Event) -> None:
    if isinstance(event, events.AssistantText):
        remarks.append(Remark(event.text.strip()))
    elif remarks and isinstance(event, _CALLS):
        remarks[-1] = Remark(remarks[-1].text, before_call=True)


def compose(remarks: Sequence[Remark], reported: str) -> str:
    """All that the CLI `reported` as the answer, with the other remarks that have substance."""
    kept: list[str] = []
    rest = f"\n{reported.strip()}\n"
    closing = _size(remarks[-1].text) if remarks and not remarks[-1].before_call else 0
    meant = None
    if 0 < closing < SENTENCE and _POINTS_BACK.search(remarks[-1].text):
        meant = max(remarks[:-1], key=lambda remark: _size(remark.text), default=None)
    for from_end, remark in enumerate(reversed(remarks)):
        before, found, after = rest.rpartition(f"\n{remark.text}\n")
        if found:
            rest = f"{before}\n{after}"
        is_latest = from_end == bool(closing)
        if found or remark is meant or _has_substance(remark, closing, is_latest=is_latest):
            kept.append(remark.text)
    return "\n\n".join(filter(None, [*reversed(dict.fromkeys(kept)), rest.strip()]))


def findings_ahead(remarks: Sequence[Remark]) -> list[Remark]:
    """What a person should read before they answer the question that follows these."""
    latest = remarks[-1] if remarks and _size(remarks[-1].text) >= SENTENCE else None
    return [one for one in remarks if one is latest or _has_substance(one, 0, is_latest=False)]


def join(answers: Sequence[str]) -> str:
    """Of a turn that was sent back. A model may well repeat itself."""
    return "\n\n".join(filter(None, dict.fromkeys(one.strip() for one in answers)))


def _has_substance(remark: Remark, closing: int, *, is_latest: bool) -> bool:
    """`closing` is the size of the turn's last message. A long one sums up what came before."""
    size, leads_on = _size(remark.text), remark.text.endswith(_LEADS_ON)
    if not remark.before_call and not leads_on:  # the model meant to stop there
        return True
    if len(_ITEM.findall(remark.text)) > 1:  # a list, a table or a block of code
        return size >= ESSAY or size > closing
    if is_latest and closing and not leads_on and size >= max(SENTENCE, 2 * closing):
        return True
    return size >= ESSAY or size >= max(REPORT, closing)


def _size(text: str) -> int:
    return len(text.encode())
