"""The manual names every command, and its links lead somewhere."""

import re

import click
import pytest

from agend.cli import COMMANDS, cli
from tests.support.clis import PROJECT

PAGES = sorted([*PROJECT.glob("README*.md"), *PROJECT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def rows(page):
    """Each table row's first cell, and the rest of it."""
    return re.findall(r"(?m)^\|(.*?)(?<!\\)\|(.*)$", prose(PROJECT / "docs" / page))


def anchors(page):
    """As GitHub derives them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def is_broken(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or (bool(anchor) and anchor not in anchors(target))


def test_the_chat_reference_lists_exactly_the_chat_commands(fleet):
    cells = " ".join(first for first, _ in rows("chat-commands.md"))
    assert set(re.findall(r"`/(\w+)", cells)) == fleet.app.commands.by_name.keys()


def test_the_command_line_reference_lists_exactly_the_commands_and_their_subcommands():
    documented = {
        name: rest
        for first, rest in rows("command-line.md")
        for name in re.findall(r"`agend (\w+)", first)
    }
    assert documented.keys() == COMMANDS.keys()
    for name, row in documented.items():
        if isinstance(group := cli.get_command(click.Context(cli), name), click.Group):
            assert set(re.findall(r"`([\w-]+)`", row)) == group.commands.keys(), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if is_broken(page, link)] == []


def test_both_readmes_link_to_every_page():
    pages = {str(page.relative_to(PROJECT)) for page in PROJECT.glob("docs/**/*.md")}
    for name in ("README.md", "README.zh-TW.md"):
        assert set(re.findall(r"docs/[\w/-]+\.md", (PROJECT / name).read_text())) == pages, name
