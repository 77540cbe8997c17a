"""One row for each turn that changed something, or is doing so now."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from agend.fleet.conversation import Conversation
from agend.git import Head, Size
from agend.name_lists import Names
from agend.stored import Codec
from memory.db import Database

_NONE = Names()


@dataclass(frozen=True, slots=True)
class Leftovers:
    """What no restore takes back."""

    head: Head = field(default_factory=Head)  # where the turn left the repository
    pushed: bool = False
    outside: Names = _NONE  # files beyond the directory that it plainly changed
    lost: Names = _NONE  # it deleted or overwrote them, and they were in no snapshot
    others: Names = _NONE  # somebody else changed them, during the turn or just after it
    only_copies: Names = _NONE  # grown too large to save, or perhaps moved from `lost`
    beside: tuple[str, ...] = ()  # agents whose work at the same time may be mixed in
    too_many_new: bool = False  # so its new files were not saved


@dataclass(frozen=True, slots=True)
class Rewind:
    """The conversation on either side of the turn. Undo and redo each leave one for the other."""

    at: float  # when the turn was prompted
    before: Conversation  # until the first undo, under the id of `after`
    after: Conversation
    forked: bool = False


@dataclass(frozen=True, slots=True)
class Change:
    agent: str
    directory: Path  # with its links resolved
    request: str  # redacted, and short
    began: float
    head: Head
    before: str  # a snapshot's id
    after: str = ""  # empty until the turn has ended
    size: Size = field(default_factory=Size)
    leftovers: Leftovers = Leftovers()
    rewind: Rewind | None = None
    undone: bool = False
    ended: float = 0  # Unix time; 0 in older records
    id: int = 0


_CODEC = Codec[Change]()


@dataclass(frozen=True, slots=True)
class ChangeRecords:
    db: Database

    def add(self, change: Change) -> Change:
        sql = "INSERT INTO changes (agent, directory, touched, change) VALUES (?, ?, ?, ?)"
        values = change.agent, str(change.directory), change.began, _CODEC.dumps(change)
        return replace(change, id=self.db.execute(sql, *values).lastrowid or 0)

    def update(self, change: Change, now: float) -> None:
        sql = "UPDATE changes SET touched = ?, change = ? WHERE id = ?"
        self.db.execute(sql, now, _CODEC.dumps(change), change.id)

    def remove(self, *changes: Change) -> None:
        for change in changes:
            self.db.execute("DELETE FROM changes WHERE id = ?", change.id)

    def get(self, change_id: int) -> Change | None:
        return next(iter(self._where("id = ?", change_id)), None)

    def of(self, agent: str, directory: Path) -> list[Change]:
        """Those that have ended, the one that was last made, undone or redone first."""
        changes = self._where("directory = ? AND agent = ?", str(directory), agent)
        return [change for change in changes if change.after]

    def in_directory(self, directory: Path, before: float | None = None) -> list[Change]:
        """In the same order. With `before`, only those that were last touched by then."""
        return self._where("directory = ? AND touched < ifnull(?, 9e99)", str(directory), before)

    def unfinished(self) -> list[Change]:
        return self._where("json_extract(change, '$.after') = ''")

    def directories(self) -> list[Path]:
        return [Path(row[0]) for row in self.db.all("SELECT DISTINCT directory FROM changes")]

    def _where(self, condition: str, *values: object) -> list[Change]:
        sql = f"SELECT id, change FROM changes WHERE {condition} ORDER BY touched DESC, id DESC"
        return [replace(_CODEC.loads(row[1]), id=row[0]) for row in self.db.all(sql, *values)]
