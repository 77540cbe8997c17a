"""A consistent archive of what the home knows, without its secrets."""

import io
import json
import os
import sqlite3
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from adapters.redaction.redactor import MASK, Redactor, secrets_among
from agend.config import environment
from agend.config.document import read_text
from agend.errors import UserError
from agend.home import Home

# Named one by one: the earlier AgEnD keeps tokens in the same folder. Workspaces are the
# person's own repositories, logs and uploads are large, and snapshots hold whole files.
KEPT = ("cadence.json", "agents", "skills", "wiki", "outgoing", "access", "prompts", "*.md")

# JSON that holds words unredacted until their agent has them.
RAW_COLUMNS = {
    "inbox": "work",
    "telegram_updates": "said",
    "store": "value",
    "buttons": "action",
    "held_letters": "letter",
}

MAX_SCANNED_BYTES = 16 * 1024 * 1024  # a larger file is not one that a key was pasted into
PLAIN_MASK = "REDACTED"  # the usual mask has brackets, which YAML reads as a list


def write_backup(home: Home, config_path: Path, target: Path) -> list[str]:
    """Returns the names of the files in which a secret was masked."""
    if not config_path.exists() and not home.database.exists():
        raise UserError(f"There is nothing to back up in {home.root}. Check AGEND_HOME.")
    redact = Redactor(secrets_among(environment(home, config_path)))
    # Listed first, so that an archive written inside the home does not contain itself.
    files = [found for pattern in KEPT for top in home.root.glob(pattern) for found in _walk(top)]
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".agend-backup.") as scratch:
        partial = Path(scratch, "archive")
        partial.touch(0o600)
        with tarfile.open(partial, "w:gz", compresslevel=6) as archive:
            masked = [
                str(path.relative_to(home.root))
                for path in files
                if _add_file(archive, path, str(path.relative_to(home.root)), redact)
            ]
            if config_path.exists() and _add_config(archive, config_path, redact):
                masked.append(home.config.name)
            # After cadence.json, which a start corrects from a journal that is ahead of it.
            if home.database.exists() and _add_database(archive, home, redact):
                masked.append(home.database.name)
        partial.replace(target)
    return masked


def _walk(top: Path) -> Iterator[Path]:
    """`top` itself may be a link, say to a wiki kept elsewhere. Links below it stay links."""
    if not top.is_dir():
        yield top
    for folder, folders, names in os.walk(top):
        links = [name for name in folders if Path(folder, name).is_symlink()]
        folders[:] = [name for name in folders if name != ".git"]  # its config may hold a token
        for name in sorted([*names, *links]):
            if name != ".env" and not name.startswith(".env."):
                yield Path(folder, name)


def _add_file(archive: tarfile.TarFile, path: Path, name: str, redact: Redactor) -> bool:
    """Masks only values from .env: guessing by shape could damage a skill's example code."""
    with suppress(FileNotFoundError):  # the fleet may have replaced it since the listing
        if path.is_symlink():
            archive.add(path, name)
        elif path.is_file():
            with path.open("rb") as file:
                entry = archive.gettarinfo(arcname=name, fileobj=file)
                if not entry.isfile() or entry.size > MAX_SCANNED_BYTES:
                    archive.addfile(entry, file)
                    return False
                original = file.read()
            text = redact.known(original.decode(errors="surrogateescape"))
            content = text.encode(errors="surrogateescape")
            _add_bytes(archive, entry, content)
            return content != original
    return False


def _add_config(archive: tarfile.TarFile, path: Path, redact: Redactor) -> bool:
    original = read_text(path)
    text = redact(original)
    text = text if text == original else text.replace(MASK, PLAIN_MASK)
    _add_bytes(archive, archive.gettarinfo(path.resolve(), "fleet.yaml"), text.encode())
    return text != original


def _add_bytes(archive: tarfile.TarFile, entry: tarfile.TarInfo, content: bytes) -> None:
    entry.size = len(content)
    archive.addfile(entry, io.BytesIO(content))


def _add_database(archive: tarfile.TarFile, home: Home, redact: Redactor) -> bool:
    # The copy holds raw text for a moment, so it is made where the original is.
    home.create()
    with tempfile.TemporaryDirectory(dir=home.run) as scratch:
        copy = Path(scratch, home.database.name)
        copy.touch(0o600)
        try:
            with (
                closing(sqlite3.connect(f"{home.database.as_uri()}?mode=ro", uri=True)) as live,
                closing(sqlite3.connect(copy, isolation_level=None)) as db,
            ):
                live.backup(db)  # in one step, so from one moment
                masked = _redact_raw_columns(db, redact)
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"{home.database} cannot be copied: {error}. Run `agend doctor`."
            ) from None
        archive.add(copy, home.database.name)
    return masked


def _redact_raw_columns(db: sqlite3.Connection, redact: Redactor) -> bool:
    def redact_json(text: str | None) -> str | None:
        """Other rows stay as they are, character for character: some are looked up by value."""
        value = json.loads(text or "null")
        clean = _redacted(value, redact)
        return text if clean == value else json.dumps(clean)

    db.execute("PRAGMA journal_mode = OFF")
    db.create_function("redact", 1, redact_json)
    tables = {name for [name] in db.execute("SELECT name FROM sqlite_master")}
    for table in tables & RAW_COLUMNS.keys():
        column = RAW_COLUMNS[table]
        clean = f"redact({column})"
        db.execute(f"UPDATE {table} SET {column} = {clean} WHERE {column} != {clean}")
    changed = db.total_changes > 0
    db.execute("VACUUM")  # or the old text would stay in free pages
    return changed


def _redacted(value: Any, redact: Redactor) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item, redact) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item, redact) for item in value]
    return redact(value) if isinstance(value, str) else value
