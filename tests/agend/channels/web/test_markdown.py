"""A model's Markdown in a page."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agend.channels.web.markdown import as_html
from tests.support.console import Document

PIECES = [
    *("<script>", "</p>", '"', "'", "&lt;", "\n", "\n\n", " ", "x", "`", "```", "**", "~~", "> "),
    *(
        "[",
        "](",
        ")",
        "https://a.b/",
        "javascript:",
        " onclick=",
        "|",
        "|-:|",
        "1. ",
        "- [x] ",
        "# ",
    ),
]


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("**a** `<b>`", "<strong>a</strong> <code>&lt;b&gt;</code>"),
        ("List<T> and __init__.py", "List&lt;T&gt; and __init__.py"),
        ("# Title", "<h3>"),
        ("3. c\n4. d", '<ol start="3">'),
        ("- [x] done", '<li class="done">'),
        ("| n |\n|--:|\n| 1 |", '<td class="number">'),
        ("```py\nif a:\n    b\n```", "<code>if a:\n    b</code>"),
        ('[x](https://a.b/?"&)', 'href="https://a.b/?&quot;&amp;"'),
        ("![x](https://a.b/x.png)", '<a href="https://a.b/x.png"'),
    ],
)
def test_it_is_rendered_as_its_writer_meant(source, html):
    assert html in as_html(source)


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_nothing_in_it_becomes_a_script_or_a_request(source):
    for tag, fields, _ in Document(as_html(source)).elements:
        assert tag not in ("script", "img")
        assert fields.keys() <= {"class", "href", "target", "rel", "start", "tabindex"}
        assert fields.get("href", "https://").startswith("https://")
