"""Progress as a few lines that read at a glance on a phone."""

from adapters.events import Category
from agend.features.progress.fold import Item, Progress
from agend.locales import Translator
from agend.wording import clip

ICONS = {  # in the order shown
    Category.SKILL: "🧩",
    Category.WIKI: "📚",
    Category.READ: "📖",
    Category.SEARCH: "🔎",
    Category.WEB: "🌐",
    Category.EDIT: "✏️",
    Category.TEST: "🧪",
    Category.COMMAND: "💻",
    Category.SUBAGENT: "👥",
    Category.OTHER: "🔧",
}
SUBJECTS_SHOWN = 3
SUBJECTS_CHARS = 56  # of all that one line shows: with its label, two lines on a phone
STEP_CHARS = 56
PREVIEW_CHARS = 120


def step(progress: Progress, text: Translator) -> str:
    """Where the agent is in its plan. Empty without one, or once it is all done."""
    left = [(number, one) for number, one in enumerate(progress.plan, 1) if not one.done]
    if not left:
        return ""
    number, current = next((pair for pair in left if pair[1].active), left[0])
    words = clip(current.text, STEP_CHARS)
    return text("progress.step", step=words, number=number, total=len(progress.plan))


def body(progress: Progress, text: Translator, *, live: bool, verbose: bool) -> list[str]:
    lines = []
    if progress.plan and not (live and step(progress, text)):
        done = sum(one.done for one in progress.plan)
        lines.append(text("progress.plan", done=done, total=len(progress.plan)))
    if progress.said and live:  # afterwards, the answer says it better
        lines.append(f"💬 {progress.said}")
    for category in ICONS:
        if items := [item for item in progress.items if item.category is category]:
            lines.append(_line(category, _newest(items, live=live), text))
    lines += [f"{line} ×{times}" if times > 1 else line for line, times in progress.notes]
    if verbose:
        lines += [
            f"› {clip(call.detail, PREVIEW_CHARS)}" for call in progress.recent if call.detail
        ]
    return lines


def latest(progress: Progress, text: Translator) -> str:
    """The last thing touched, for the board and the fleet's /status."""
    if not progress.items:
        return ""
    item = progress.items[-1]
    return _line(item.category, _subject(item, live=True), text)


def _line(category: Category, subjects: str, text: Translator) -> str:
    name = text(f"progress.{category}")
    return f"{ICONS[category]} {text('progress.line', category=name, subjects=subjects)}"


def _newest(items: list[Item], *, live: bool) -> str:
    shown = items[-SUBJECTS_SHOWN:]
    while len(shown) > 1 and len(", ".join(item.subject for item in shown)) > SUBJECTS_CHARS:
        del shown[0]
    more = f" +{len(items) - len(shown)}" if len(items) > len(shown) else ""
    return ", ".join(_subject(item, live=live) for item in shown) + more


def _subject(item: Item, *, live: bool) -> str:
    name = clip(item.subject, SUBJECTS_CHARS)
    times = f" ×{item.times}" if item.times > 1 else ""
    if item.category is Category.TEST and item.verdicts:
        marks = ["✅" if ok else "❌" for ok in item.verdicts]
        if item.running or item.unsure:  # its last verdict is out of date
            marks = [marks[-1], "…" if live and item.running else "?"]
        return f"{name}{times if len(marks) == 1 else ''} {'→'.join(marks)}"
    if item.running:
        return f"{name}{times}".removesuffix("…") + "…" if live else name + times
    # A search that finds nothing "fails" too, which is no news.
    failed = item.verdicts[-1:] == (False,) and item.category is not Category.SEARCH
    return name + times + (" ⚠️" if failed else "")
