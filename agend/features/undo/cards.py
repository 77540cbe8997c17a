"""What the person reads before a restore and after it, and what the model is told."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agend.git import Head
from agend.locales import Translator
from agend.name_lists import Names, bullets, file_name, names_of
from agend.services.changes.records import Change
from agend.snapshots.restore import Restoration
from agend.wording import age

COMMIT_CHARS = 10


@dataclass(frozen=True, slots=True)
class RestoreCards:
    text: Translator
    redact: Callable[[str], str]

    def offer(
        self, change: Change, planned: Restoration, *, redo: bool, rewinds: bool, has_later: bool
    ) -> str:
        text, files = self.text, planned.changed
        request = text("undo.request" if change.request else "undo.unasked", words=change.request)
        when = age(change.began, text)
        kinds = {
            "brings_back": [one.path for one in files if one.old is None],
            "reverts": [one.path for one in files if one.old and one.new],
            "removes": [one.path for one in files if one.new is None],
        }
        sections = [
            text("undo.ask_redo" if redo else "undo.ask", request=request, when=when),
            *(self._list(kind, self._names(paths)) for kind, paths in kinds.items()),
            "" if files else text("undo.no_files"),
            self._untouched(change, planned),
            text("undo.later_first") if has_later and planned.left_alone else "",
            "\n".join(() if redo else self._leftovers(change)),
        ]
        if files:
            rewinding = "undo.will_recall" if redo else "undo.will_forget"
            conversation = text(rewinding if rewinds else "undo.will_tell")
            sections.append(conversation if redo else f"{conversation}\n{text('undo.never')}")
        return "\n\n".join(filter(None, sections))

    def result(self, change: Change, done: Restoration, *, redo: bool, rewound: bool) -> str:
        text = self.text
        count = len(done.changed) + done.already
        heading = text("undo.redone" if redo else "undo.undone", count=count)
        rewinding = "undo.recalled" if redo else "undo.forgotten"
        sections = [
            f"{heading}\n{text(rewinding if rewound else 'undo.told')}",
            self._not_done(change, done),
            "\n".join(() if redo else self._leftovers(change)),
        ]
        return "\n\n".join(filter(None, sections))

    def nothing_done(self, change: Change, done: Restoration) -> str:
        return f"{self.text('undo.nothing_restored')}\n\n{self._not_done(change, done)}".strip()

    def for_journal(self, change: Change, *, redo: bool) -> str:
        """For the summary and the reviewer, which have seen the turn."""
        work = f"the work on “{change.request}”" if change.request else "some background work"
        if redo:
            return f"The person has put back {work}, which they had undone."
        return f"The person undid {work}. Its changes to files were reverted, so it is not done."

    def for_model(self, change: Change, done: Restoration, *, redo: bool, rewound: bool) -> str:
        """A conversation that was rewound must not get the turn's request back."""
        if rewound and not redo:
            turn = "your last turn, which is no longer in this conversation"
        else:
            turn = f"your turn on the request “{change.request}”" if change.request else "a turn"
        if redo:
            lines = [f"The person first undid {turn}, and has now put its changes back."]
        else:
            lines = [f"The person undid {turn}. Do not do that work again unless they ask."]
            lines.append(
                "Its changes to files were reverted, so read a file before you rely on it."
            )
        if kept := self._names([*done.left_alone, *done.failed]).first:
            lines.append(f"These were left as they are: {', '.join(kept)}.")
        if not redo and (change.leftovers.head != change.head or change.leftovers.pushed):
            lines.append("What it did in git, such as a commit or a push, was not taken back.")
        return " ".join(lines)

    def _not_done(self, change: Change, done: Restoration) -> str:
        failed = [f"{path} ({reason})" for path, reason in done.failed.items()]
        lists = self._untouched(change, done), self._list("failed", self._names(failed))
        return "\n\n".join(filter(None, lists))

    def _untouched(self, change: Change, restoration: Restoration) -> str:
        others, since = change.leftovers.others, self._names(restoration.left_alone)
        both = Names((*since.first, *others.first), since.count + others.count)
        return self._list("left_alone", both)

    def _leftovers(self, change: Change) -> Iterator[str]:
        text, left = self.text, change.leftovers
        if left.head != change.head and change.head.commit:
            commit = change.head.commit[:COMMIT_CHARS]
            if left.head.branch == change.head.branch and left.head.commit:
                yield text("undo.moved", now=self._place(left.head), commit=commit)
            else:
                yield text("undo.switched", was=self._place(change.head))
        elif left.head.commit != change.head.commit:
            yield text("undo.first_commit")
        if left.only_copies.count:
            yield self._list("only_copies", left.only_copies)
        if left.pushed:
            yield text("undo.pushed")
        if left.too_many_new:
            yield text("undo.too_many_new")
        if left.beside:
            yield text("undo.beside", agents=", ".join(left.beside))
        for kind, names in (("lost", left.lost), ("outside", left.outside)):
            if names.count:
                yield self._list(kind, names)

    def _place(self, head: Head) -> str:
        commit = head.commit[:COMMIT_CHARS]
        return f"{file_name(head.branch, self.redact)} ({commit})" if head.branch else commit

    def _names(self, paths: Sequence[str]) -> Names:
        return names_of(paths, self.redact)

    def _list(self, kind: str, names: Names) -> str:
        return bullets(self.text(f"undo.{kind}"), names, self.text)
