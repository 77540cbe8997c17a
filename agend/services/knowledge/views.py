"""Scopes, evidence, reviews and paths in words."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from agend.locales import Translator
from memory.journal import EntryKind
from memory.provenance import Evidence
from memory.scopes import ScopeKey
from reflection.review.reviewer import LastReview


def from_home(path: Path | str) -> str:
    home, text = f"{Path.home()}/", str(path)
    return f"~/{text.removeprefix(home)}" if text.startswith(home) else text


def scope_name(scope_key: ScopeKey, text: Translator, *, whole: bool = False) -> str:
    """A project with no name goes by its folder's, since a whole path does not suit a phone."""
    if scope_key.is_personal:
        name = text.name_of(scope_key.owner)
        return text("people.scope_of", name=name) if name else text("people.scope_own")
    folder = Path(scope_key.owner).name if scope_key.owner.startswith("/") and not whole else ""
    return text(f"memory.scope_name_{scope_key.scope}", owner=folder or from_home(scope_key.owner))


def headings(scope_keys: Iterable[ScopeKey], text: Translator) -> dict[ScopeKey, str]:
    """Names that tell these scopes apart."""
    names = {scope_key: scope_name(scope_key, text) for scope_key in scope_keys}
    uses = Counter(names.values())
    alike = (key for key, name in names.items() if uses[name] > 1)
    return names | {key: scope_name(key, text, whole=True) for key in alike}


def evidence(found: Evidence, text: Translator) -> list[str]:
    lines = [text("memory.origin", agent=found.agent or "agend memory", date=text.dated(found.at))]
    if found.quote:
        lines.append(text("memory.quote", source=source_name(found, text), quote=found.quote))
    return lines


def source_name(found: Evidence, text: Translator) -> str:
    if found.source is EntryKind.USER and (name := text.name_of(found.person)):
        return text("people.words_of", name=name)
    return text(f"memory.source_{found.source or 'missing'}")


def last_review(last: LastReview | None, text: Translator) -> str:
    if last is None:
        return text("reflection.last_never")
    outcome = "failed" if last.failures else "kept" if last.kept else "nothing"
    date = text.dated(last.at)
    return text(f"reflection.last_{outcome}", date=date, count=last.kept, error=last.error)
