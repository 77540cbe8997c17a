import os
from contextlib import contextmanager

import pytest

from adapters.redaction.redactor import Redactor
from agend.locales import LOCALES, Translator
from memory.proposals import Proposal, ProposalKind
from memory.skills.bundle import MAX_BYTES, MAX_ENTRIES, BundleFile, FileKind
from memory.skills.catalogue import USER
from memory.skills.drafts import Draft
from memory.skills.errors import SkillError
from memory.skills.validation import validate
from tests.support.knowledge import SECRET
from tests.support.skills import bundle, skill_text

REDACT = Redactor([SECRET])


@contextmanager
def refused(reason):
    with pytest.raises(SkillError) as caught:
        yield
    assert caught.value.reason == reason
    for locale in LOCALES:
        assert SECRET not in Translator(locale)(f"skills.{reason}", **caught.value.values)


def main(text, encoding="utf-8"):
    return {"SKILL.md": BundleFile(text.encode(encoding))}


def link(target):
    return BundleFile(target.encode(), FileKind.LINK)


BAD_DRAFTS = [
    ("no_main", {"notes.md": BundleFile(b"x")}),
    ("no_main", {"SKILL.md": link("real.md"), "real.md": bundle()["SKILL.md"]}),
    ("not_text", main(skill_text(body="部署"), "big5")),
    ("no_front_matter", main("Just do it.")),
    ("no_front_matter", bundle(extra="# pad\n" * 2_000)),
    ("bad_front_matter", bundle(description="Use when: releasing")),
    ("bad_front_matter", bundle(extra="a: &a [x]\nb: [*a, *a]\n")),
    ("bad_front_matter", bundle(extra="a: " + "[" * 600 + "\n")),
    ("bad_front_matter", main("---\n- deploy\n---\nGo.")),
    ("wrong_name", main(skill_text("../other"))),
    ("wrong_name", main("---\ndescription: Use it.\n---\nGo.")),
    ("bad_field", bundle(description="")),
    ("bad_field", bundle(description="x" * 1_025)),
    ("bad_field", bundle(description="[a, list]")),
    ("bad_field", bundle(extra=f"compatibility: {'x' * 501}\n")),
    ("bad_metadata", bundle(extra="metadata: text\n")),
    ("privileged_field", bundle(extra="allowed-tools: Bash\n")),
    ("privileged_field", bundle(extra="<<: {hooks: {}}\n")),
    ("no_instructions", bundle(" ")),
    ("main_too_large", bundle("word " * 20_001)),
    ("change_too_large", bundle() | {name: BundleFile(b"word " * 31_000) for name in "ab"}),
    ("secret", bundle(f"Log in with {SECRET}")),
    ("secret", bundle() | {"key.txt": BundleFile(SECRET.encode("utf-16"))}),
    ("secret", bundle() | {"key.bin": BundleFile(b"\xff\xfe" + SECRET.encode())}),
    ("bad_file_name", bundle() | {SECRET: BundleFile(b"")}),
    ("bad_file_name", bundle() | {".claude-plugin/plugin.json": BundleFile(b"{}")}),
    ("hidden_text", bundle("Ship\U000e0041 it.")),
    ("reference_outside", bundle("See [this](../other/SKILL.md).")),
    ("reference_outside", bundle("See [this](docs/%2e%2e/%2e%2e/x).")),
    ("reference_outside", bundle("```\ncode\n```\n[notes]: ~/notes.md")),
    ("reference_outside", bundle('<img src="/srv/a.png">')),
    ("reference_outside", bundle("<file:///srv/a>")),
    ("link_outside", bundle() | {"a": link("/srv/a")}),
    ("link_outside", bundle() | {"a": link("../deploy/SKILL.md")}),
    ("link_outside", bundle() | {"x/up": link(".."), "a": link("x/up/../../SKILL.md")}),
    ("link_outside", bundle() | {"a": link("b"), "b": link("SKILL.md")}),
]


@pytest.mark.parametrize(("reason", "draft"), BAD_DRAFTS, ids=[r for r, _ in BAD_DRAFTS])
def test_a_bad_draft_is_refused_with_its_reason_in_both_languages(reason, draft):
    with refused(reason):
        validate("deploy", draft, {}, REDACT)


@pytest.mark.parametrize(
    "draft",
    [
        main(skill_text(body="先打 tag").replace("\n", "\r\n"), "utf-8-sig"),
        main(skill_text(), "utf-16"),
        bundle(description=">\n  Use when: releasing", extra="metadata:\n  version: 1\n"),
        bundle("[a](https://example.com/../x) [b](#top) `[c](../x)`\n```md\n[d](/x)\n```\ncd ../x"),
        bundle()
        | {"docs/a.md": BundleFile(b"[up](../SKILL.md)"), "docs/b.md": link("../SKILL.md")},
        bundle('Run `curl -H "Authorization: Bearer $API_TOKEN"`')
        | {"a.png": BundleFile(b"\x89\0")},
    ],
)
def test_a_good_draft_passes(draft):
    validate("deploy", draft, {}, REDACT)


def test_a_repair_answers_only_for_what_it_changes():
    own = {"example.txt": BundleFile(SECRET.encode()), "shared": link("../shared")}
    fields = {"name": "Deploy It", "extra": "allowed-tools: Read\n"}
    base = own | main(skill_text(body="[a](../a/SKILL.md)", **fields))
    validate(
        "deploy", own | main(skill_text(body="[a](../a/SKILL.md) Tag.", **fields)), base, REDACT
    )
    with refused("unchanged"):
        validate("deploy", base, base, REDACT)


@pytest.fixture
def draft(tmp_path):
    draft = Draft(tmp_path / "drafts", Proposal(ProposalKind.SKILL, USER, "deploy", id="p1"))
    draft.start_from(bundle())
    return draft


def test_a_draft_comes_back_as_it_went_in(draft):
    files = bundle() | {
        "bin/go": BundleFile(b"#!/bin/sh", FileKind.EXECUTABLE),
        "go": link("bin/go"),
    }
    draft.start_from(files)
    (draft.folder / ".env").write_text(SECRET)
    assert draft.collect("Checked.") == files
    with refused("not_verified"):
        draft.collect("**NOT VERIFIED**: the command fails")


@pytest.mark.parametrize(
    ("reason", "spoil"),
    [
        ("special_file", lambda folder: os.mkfifo(folder / "pipe")),
        ("special_file", lambda folder: os.link(folder / "SKILL.md", folder.parent / "twin")),
        ("too_large", lambda folder: os.truncate(folder / "SKILL.md", MAX_BYTES * 1_000)),
        ("too_many_files", lambda f: [(f / str(n)).touch() for n in range(MAX_ENTRIES)]),
        ("too_many_files", lambda folder: (folder / ("a/" * 12)).mkdir(parents=True)),
        ("bad_file_name", lambda folder: (folder / "a\nb").touch()),
        ("names_draft", lambda folder: (folder / "go.sh").write_text(f"cd {folder}")),
    ],
)
def test_what_is_not_a_plain_small_folder_is_refused(draft, reason, spoil):
    spoil(draft.folder)
    with refused(reason):
        draft.collect("")


@pytest.mark.parametrize("height", [0, 1])
def test_a_draft_swapped_for_a_link_is_neither_read_nor_written_through(draft, tmp_path, height):
    swapped = [draft.folder, draft.folder.parent][height]
    elsewhere = swapped.rename(tmp_path / "elsewhere")
    swapped.symlink_to(elsewhere)
    with refused("link_outside"):
        draft.collect("")
    draft.start_from(bundle("Other words."))
    assert [path.read_text() for path in elsewhere.rglob("*.md")] == [skill_text()]


def test_a_repair_may_keep_a_sample_password_and_a_long_description():
    sample, long = "PGPASSWORD=hunter2 psql", "Deploys. " * 200
    base = bundle(f"Run {sample}", description=long, extra="metadata: old\n")

    def repaired(body, description=long):
        return bundle(body, description=description, extra="metadata: old\n")

    validate("deploy", repaired(f"Tag first.\nThen run {sample} -q"), base, REDACT)
    with refused("secret"):
        validate("deploy", repaired(f"Run {sample}\nor PGPASSWORD=hunter3 psql"), base, REDACT)
    with refused("bad_field"):
        validate("deploy", repaired(f"Run {sample}", f"{long} More."), base, REDACT)
