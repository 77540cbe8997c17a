"""What the model wrote is what the chat shows."""

import re
import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agend.channels.telegram.outbound.markdown import from_markdown
from agend.channels.telegram.outbound.styled import Styled, unlink
from agend.markdown import parse

TERMS = [
    *("24*60*60", "2**10", "x**2", "(a+b)*(c+d)", "(a)**2", "長*寬*高", "COUNT(*)", "(*T).Run"),
    *("build/*.o", "*.map", "**/*.py", "**/dist/**", "src/**/x.ts", "*_test.go", '"*"', "f(**kw)"),
    *("__init__.py", "__main__", "snake_case_name", "_private_name_", "~/.ssh", "~5", "3~4"),
    *(r"C:\app\_build\*.txt", r"\\server\share", r"\d+\.\d+", r"^\[a\]\*$", r"src\*.py"),
    *("List<T>", "<div>", "</div>", "<!--x-->", "&amp;", "$HOME", "$5", "$a$", "[^1]", "[a][1]"),
    *("handlers[0](event.data)", "https://e.com/_a_/*b*?c=1&copy=2", "#12", ">=3.11", "😀"),
]


def under(body, style):
    return [body.text[span.start : span.end] for span in body.spans if span.style == style]


@pytest.mark.parametrize(
    "text",
    [
        *(f"{term} and {term}" for term in TERMS),
        *("a || b || c", "*args, **kwargs", "2 * 3 * 4", "* * * * * backup", "*/5 * * * *"),
        *(">>> 1 + 1", "a\n===", "#", "a\\\nb", "tree\n  └─ leaf", "func Map[T any](items)"),
        *("See [a][1].\n\n[1]: https://e.com", "Yes[^1]\n\n[^1]: note", "+ added\n- removed"),
        *("3. c\n3. c\n10) j\n007. k", "[x](a b)", r"grep \<word\> f", r"C:\Users\<name>\<app\>"),
    ],
)
def test_what_is_not_meant_as_markup_is_left_alone(text):
    assert from_markdown(text) == Styled(text)


@pytest.mark.parametrize(
    ("source", "shown", "style", "pieces"),
    [
        ("**注意：**請先備份", "注意：請先備份", "bold", ["注意："]),
        ("按**「部署」**鈕，再按**OK**。", "按「部署」鈕，再按OK。", "bold", ["「部署」", "OK"]),
        ("**Note:**run **/status**", "Note:run /status", "bold", ["Note:", "/status"]),
        ("**all test* and *.go**", "all test* and *.go", "bold", ["all test* and *.go"]),
        ("*a*, _b c_ ***d*** **e *f***", "a, b c d e f", "italic", ["a", "b c", "d", "f"]),
        ("***重要：***請", "重要：請", "italic", ["重要："]),
        (r"\<type\>(\<scope\>): Vec\<T\>", "<type>(<scope>): Vec<T>", "code", []),
        ("the ` key, `a` or `b`", "the ` key, a or b", "code", ["a", "b"]),
        ("`- `a, `\\` and `b\\`", "- a, \\ and b\\", "code", ["- ", "\\", "b\\"]),
        ("`(`和`)`, `a`s or `b`", "(和), as or b", "code", ["(", ")", "a", "b"]),
        ("~~old~~ new", "old new", "strikethrough", ["old"]),
        (r"a\_b \*c\* `\*`", r"a_b *c* \*", "code", [r"\*"]),
        ("## Press #\ntext\n---", "Press #\ntext\n———", "bold", ["Press #"]),
        ("> a\n> > b\n>= 5", "a\nb\n>= 5", "blockquote", ["a\nb"]),
        ("1. Install\n   ```\n   npm ci\n   ```", "1. Install\nnpm ci", "pre", ["npm ci"]),
        ("- Run\n  ```\n# all\n  ```\n- Go", "• Run\n# all\n• Go", "pre", ["# all"]),
        ("```md\n```sh\nls\n```\n```\nend", "```sh\nls\n```\nend", "pre", ["```sh\nls\n```"]),
        ("```py\n**a**\n  b", "**a**\n  b", "pre", ["**a**\n  b"]),
        ("```3:4:src/a.py\nx\n```", "3:4:src/a.py\nx", "pre", ["3:4:src/a.py\nx"]),
    ],
)
def test_markup_becomes_style(source, shown, style, pieces):
    body = from_markdown(source)
    assert (body.text, under(body, style)) == (shown, pieces)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("- [ ] Not committed\n- [x] Tested", "☐ Not committed\n☑ Tested"),
        ("1. [ ] a\n   - b\n     c\n\n2. d", "1. ☐ a\n   • b\n      c\n\n2. d"),
        ("1\\. a\n\\#3 is b", "1. a\n#3 is b"),
        ("- > 100 ms\n- # of tries\n- - 5", "• > 100 ms\n• # of tries\n• - 5"),
        ("[a.py](/src/a.py:3), [b](<my dir/b.md>)", "a.py (/src/a.py:3), b (my dir/b.md)"),
        (r"![chart](C:\out\_1.png) [a.py](a.py)", r"chart (C:\out\_1.png) a.py"),
        ("[x](javascript:go()) [y](file:///y)", "x (javascript:go()) y (file:///y)"),
    ],
)
def test_lists_and_addresses_that_telegram_cannot_link_become_text(source, shown):
    assert from_markdown(source) == Styled(shown)


@pytest.mark.parametrize(
    "code",
    [
        "s = `hi ${x}`;",
        "echo `date`",
        "re(`^` + a + `$`)",
        "get(`/a/${b}`, `c`)",
        r"\`a\`",
        "sql`SELECT 1`",
    ],
)
def test_backticks_inside_code_are_kept(code):
    body = from_markdown(f"Use `{code}` or `this`.")
    assert (body.text, under(body, "code")) == (f"Use {code} or this.", [code, "this"])


def test_a_link_keeps_its_address_to_the_letter():
    body = from_markdown('[`docs`](https://e.com/a_(b)?c&copy;中 "Title") ![](https://e.com/i.png)')
    assert {span.style for span in body.spans} == {"text_link"}
    assert unlink(body).text == 'docs (https://e.com/a_(b)?c&copy;中) "Title" https://e.com/i.png'


def test_a_narrow_table_is_a_grid_with_every_cell():
    body = from_markdown("| op | n |\n|---|--:|\n| `a|b` | 1 |\n| c\\|d | 200 | extra |\n| e |")
    assert under(body, "pre") == ["op     n\n---  ---  -----\na|b    1\nc|d  200  extra\ne"]


@pytest.mark.parametrize("wide", [2, 1.6])
def test_a_grid_lines_up_however_wide_the_chinese_font_is(wide):
    table = "| 名稱 | 狀態 | X |\n|-|-|-|\n| api | 已部署 | X |\n| 網站 v2 | ok | X |"
    lefts = [line[:-1] for line in from_markdown(table).text.splitlines()]
    widths = {
        round(sum(wide if unicodedata.east_asian_width(c) in "WF" else 1 for c in left), 1)
        for left in lefts
    }
    assert len(lefts) == 4
    assert len(widths) == 1


def test_a_table_that_is_wide_or_has_links_goes_row_by_row():
    linked = "| PR | State | By |\n|-|-|-|\n| [#12](https://e.com/12) | open<br>red | | 4 |"
    assert unlink(from_markdown(linked)).text == (
        "PR: #12 (https://e.com/12)\nState: open\nred\nBy: \n4"
    )
    long = "a description that no phone has the room for"
    assert from_markdown(f"A | B\n-|-\nx | {long}").text == f"A — B\n• x — {long}"


def test_a_long_header_is_not_repeated_for_every_row():
    table = f"|{'a' * 1000}|b|c|\n|-|-|-|\n" + "|x|y|z|\n" * 100
    assert len(from_markdown(table).text) < 2 * len(table)


@pytest.mark.parametrize(
    "text",
    [
        "> " * 60 + "deep",
        "".join(f"{'  ' * n}- {n}\n" for n in range(60)),
        "[" * 20_000,
        "**a** " * 4000,
        "```a\n```a\n```\n" * 300,
        "|a|\n|-|\n" + "|" * 20_000,
        "word " * 1_000_000,
    ],
    ids=lambda text: repr(text[:8]),
)
def test_what_would_take_long_to_parse_is_shown_as_it_is(text):
    assert from_markdown(text) == Styled(text)


PHRASES = st.lists(st.sampled_from(TERMS), min_size=1, max_size=4).map(" ".join)
INLINES = st.sampled_from(["{}", "**a {} z**", "`{}`", "見**「{} 」**後", "~~a {} z~~"])
BLOCKS = st.sampled_from(
    [
        *("{}", "## {}", "> {}", "- {}", "7. a\n   - [ ] {}", "1. a\n   ```\n   {}\n   ```"),
        *("| a | b |\n|-|-|\n| {} | c |", "| a |\n|-|\n| b | c | {} |"),
    ]
)


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.tuples(BLOCKS, INLINES, PHRASES), min_size=1, max_size=4))
def test_terms_survive_in_order_in_any_markup(document):
    source = "\n\n".join(block.format(inline.format(text)) for block, inline, text in document)
    pattern = ".*".join(re.escape(text) for _, _, text in document)
    assert re.search(pattern, from_markdown(source).text, re.DOTALL)


JUNK = st.sampled_from(
    [
        *'*_~`|\\[]()<>#!-+:" \t\n7a中',
        *("**", "\n\n", "\n```", "\n> ", "\n- ", "\n2. ", "\n|-|-|\n", "    ", "](https://e.com)"),
        "](./b)",
    ]
)


@settings(max_examples=400, derandomize=True)
@given(st.lists(JUNK, max_size=40).map("".join))
def test_no_letter_or_digit_is_lost_from_broken_markup(source):
    assert sum(token.nesting for token in parse(source)) == 0
    body = from_markdown(source)
    shown = body.text + "".join(span.detail for span in body.spans)
    assert not Counter(filter(str.isalnum, source)) - Counter(shown)
    assert all(0 <= span.start < span.end <= len(body.text) for span in body.spans)
