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
SUBJECT_CHARS = 36
PREVIEW_CHARS = 120


def body(progress: Progress, text: Translator, *, live: bool, verbose: bool) -> list[str]:
    lines = _plan(progress, text, live=live)
    for category in ICONS:
        if items := [item for item in progress.items if item.category is category]:
            shown = [_subject(item, live=live) for item in items[-SUBJECTS_SHOWN:]]
            hidden = f" +{len(items) - len(shown)}" if len(items) > len(shown) else ""
            lines.append(_line(category, ", ".join(shown) + hidden, text))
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


def _subject(item: Item, *, live: bool) -> str:
    times = f" ×{item.times}" if item.times > 1 else ""
    if item.ok is None:
        mark = "…" if live else ""
    elif item.category is Category.TEST:
        mark = " ✅" if item.ok else " ❌"
    else:  # a search that finds nothing "fails" too, which is no news
        mark = "" if item.ok or item.category is Category.SEARCH else " ⚠️"
    return f"{clip(item.subject, SUBJECT_CHARS)}{times}{mark}"


def _plan(progress: Progress, text: Translator, *, live: bool) -> list[str]:
    if not progress.plan:
        return []
    left = [step.text for step in progress.plan if not step.done]
    total = len(progress.plan)
    step = f" · {clip(left[0], 2 * SUBJECT_CHARS)}" if left and live else ""
    return [text("progress.plan", done=total - len(left), total=total) + step]
