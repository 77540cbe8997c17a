"""Whether a draft may be published: the Agent Skills format, and what AgEnD adds to it.

Only what the draft changes is judged, so that a person's own skill can be repaired as it is.
"""

import os
import posixpath
import re
from urllib.parse import unquote

from adapters.redaction.redactor import Redactor
from memory.skills import front_matter
from memory.skills.bundle import MAIN, Bundle, BundleFile, FileKind
from memory.skills.errors import SkillError
from memory.skills.front_matter import Fields
from memory.text import visible

NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")
MAX_MAIN_BYTES = 100_000
MAX_CHANGED_BYTES = 300_000  # each is searched for secrets while the rest of the fleet waits
MAX_FIELD_CHARS = {"description": 1_024, "compatibility": 500}
# A CLI acts on these without asking, so they would be a way out of an agent's permissions.
PRIVILEGED_FIELDS = ("allowed-tools", "hooks")

_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_LINK = re.compile(
    r"""(?:\]\(\s*<?|^[ ]{0,3}\[[^\]\n]+\]:[ \t]*<?|\b(?:href|src)=["']|<(?=file:))"""
    r"""([^\s)>"']{1,2000})""",
    re.MULTILINE | re.IGNORECASE,
)
_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_ABSOLUTE = re.compile(r"[/~$]|file:|[a-z]:", re.IGNORECASE)


def validate(name: str, draft: Bundle, base: Bundle, redact: Redactor) -> None:
    """Raises `SkillError` for the first thing that is wrong. `base` is what it would replace."""
    if draft == base:
        raise SkillError("unchanged")
    if MAIN not in draft or draft[MAIN].kind is FileKind.LINK:
        raise SkillError("no_main")
    changed = {path: file for path, file in sorted(draft.items()) if file != base.get(path)}
    if sum(len(file.content) for path, file in changed.items() if path != MAIN) > MAX_CHANGED_BYTES:
        raise SkillError("change_too_large", limit=MAX_CHANGED_BYTES)
    for path, file in changed.items():
        before = base.get(path)
        if path == MAIN:
            _check_main(name, file, before)
        if before is None:
            _check_path(path, redact)
        _check_secrets(path, file, before, redact)
        if file.kind is FileKind.LINK:
            _check_link(path, os.fsdecode(file.content), draft)
        elif path.lower().endswith(".md"):
            _check_markdown(path, _text(file), _text(before))


def _text(file: BundleFile | None) -> str:
    return (file and file.text) or ""


def _check_main(name: str, file: BundleFile, before: BundleFile | None) -> None:
    if len(file.content) > MAX_MAIN_BYTES:
        raise SkillError("main_too_large", limit=MAX_MAIN_BYTES)
    if file.text is None:
        raise SkillError("not_text")
    fields, instructions = front_matter.parse(file.text)
    _check_fields(name, fields, front_matter.skim(_text(before)))
    if not instructions.strip():
        raise SkillError("no_instructions")


def _check_fields(name: str, fields: Fields, earlier: Fields) -> None:
    if not fields.get("name") or fields["name"] not in (name, earlier.get("name")):
        raise SkillError("wrong_name", name=name)
    for key, limit in MAX_FIELD_CHARS.items():
        value = fields.get(key)
        fits = isinstance(value, str) and 0 < len(value.strip()) <= limit
        is_kept = bool(value) and value == earlier.get(key)
        if not (fits or is_kept) and (key in fields or key == "description"):
            raise SkillError("bad_field", field=key, limit=limit)
    metadata = fields.get("metadata", {})
    if not isinstance(metadata, dict) and metadata != earlier.get("metadata", {}):
        raise SkillError("bad_metadata")
    if "<<" in fields:  # other YAML readers would merge its fields in, unseen here
        raise SkillError("privileged_field", field="<<")
    for key in PRIVILEGED_FIELDS:
        if key in fields and fields[key] != earlier.get(key):
            raise SkillError("privileged_field", field=key)


def _check_path(path: str, redact: Redactor) -> None:
    """Hidden folders are where CLIs look for settings and plugins."""
    if redact(path) != path or any(folder.startswith(".") for folder in path.split("/")[:-1]):
        raise SkillError("bad_file_name", path=redact(path))


def _check_secrets(
    path: str, file: BundleFile, before: BundleFile | None, redact: Redactor
) -> None:
    """A line may be moved or reworded, as long as what it hides was hidden in the file before."""
    earlier = {value for text in _readings(before) for _, value in redact.found(text)}
    for text in _readings(file):
        for start, value in redact.found(text):
            if value not in earlier:
                raise SkillError("secret", path=path, line=text.count("\n", 0, start) + 1)


def _readings(file: BundleFile | None) -> list[str]:
    """Both, since two bytes at the start can make plain text pass for UTF-16."""
    texts = [_text(file), file.content.decode(errors="replace")] if file else []
    return list(dict.fromkeys(texts))


def _check_link(path: str, target: str, draft: Bundle) -> None:
    """It must lead straight to the skill's own files: a second link could turn it anywhere."""
    place = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    is_file = place in draft and draft[place].kind is not FileKind.LINK
    is_folder = any(other.startswith(f"{place}/") for other in draft)
    direct = posixpath.normpath(target) == target.removeprefix("./").rstrip("/")
    hidden = posixpath.basename(path).startswith(".")
    if not (direct and (is_file or (is_folder and not hidden))):
        raise SkillError("link_outside", path=path)


def _check_markdown(path: str, text: str, before: str) -> None:
    if len(text) - len(visible(text)) > len(before) - len(visible(before)):
        raise SkillError("hidden_text", path=path)
    for target in sorted(_links(text) - _links(before)):
        if _leads_outside(path, target):
            raise SkillError("reference_outside", path=path, target=target)


def _links(markdown: str) -> set[str]:
    """Those in code are examples, and do not count."""
    prose, fence = [], ""
    for line in markdown.split("\n"):
        marker = _FENCE.match(line)
        if marker and marker[1].startswith(fence):
            fence = "" if fence else marker[1]
        elif not fence:
            prose.append(_CODE_SPAN.sub("", line))
    return set(_LINK.findall("\n".join(prose)))


def _leads_outside(path: str, target: str) -> bool:
    if _URL.match(target):
        return False
    target = unquote(target).replace("\\", "/")
    place = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return bool(_ABSOLUTE.match(target)) or place.split("/")[0] == ".."
