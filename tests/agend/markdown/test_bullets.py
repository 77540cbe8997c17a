import pytest

from agend.errors import UserError
from agend.markdown.bullets import bullets

FILE = """\
---
paths:
  - src/**
---
# CLAUDE.md

This file guides agents. See @README.md.

- [Style](#style)
- @docs/git.md

## Style
<!--
- an old rule
-->
1. **Use tabs**, in `__init__.py` too,
   and wrap at 100 <!-- why? -->
2) Follow [the guide](https://example.com/guide)

```sh
- not a rule <!--
```

| Tool | Use |
|---|---|
| - ruff | lint |

- [x] Write `<!-- x -->` for List<T>
- ~~Use Python 2~~
- Build with:
  ```sh
  make
  ```
"""


def test_only_bullets_are_taken_and_each_has_its_line():
    assert bullets(FILE) == [
        (16, "Style: Use tabs, in `__init__.py` too, and wrap at 100"),
        (18, "Style: Follow the guide (https://example.com/guide)"),
        (28, "Style: Write `<!-- x -->` for List<T>"),
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Never:\n- push to main\n- force", ["Never: push to main", "Never: force"]),
        ("# Never\n- Push to main", ["Never: Push to main"]),
        ("Never\n-----\n- push", ["Never: push"]),
        ("# Shop\n## Don't\n### Git\n- Push\n## 2. Do\n- Test", ["Don't: Git: Push", "Do: Test"]),
        ("- Never\n    - in prod:\n\t\t- drop tables", ["Never: in prod: drop tables"]),
        ("- Never:\n- push\n- Always:\n - test", ["Never: push", "Always: test"]),
        ("1. **Never**\n- push\n  or pull\n2. Do:\n  - test", ["Never: push or pull", "Do: test"]),
        ("- Use pnpm.\n  - Never npm", ["Use pnpm.", "Use pnpm: Never npm"]),
        ("**Do:**\n- test\n**Don't:**\n- push", ["Do: test", "Don't: push"]),
        ("We ship daily. Do none of\nthese:\n\n* push", ["Do none of these: push"]),
        ("Never:\n- push\n\nWe ship daily.\n\n- Test", ["Never: push", "Test"]),
        ("Never:\n- push\n\n---\n\n- Test", ["Never: push", "Test"]),
        ("<never>\n- push\n</never>\n- Test", ["never: push", "Test"]),
        ("> **Never:**\n> - push", ["Never: push"]),
        (
            "## 禁止\n1、推送到\n   遠端\n• **注意：**別刪檔",
            ["禁止：推送到遠端", "禁止：注意：別刪檔"],
        ),
    ],
)
def test_a_bullet_keeps_what_stands_above_it(source, expected):
    assert [bullet.text for bullet in bullets(source)] == expected


def test_a_long_file_is_read_to_its_end_and_one_that_cannot_be_is_refused():
    assert len(bullets("".join(f"- Rule **{n}**\n" for n in range(1_500)))) == 1_500
    with pytest.raises(UserError, match="nested"):
        bullets("".join(f"{'  ' * n}- Deeper\n" for n in range(50)))
