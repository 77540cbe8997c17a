import pytest

from agend.services.overview.last_line import LastLine, last_line


@pytest.mark.parametrize(
    ("answer", "line"),
    [
        ("Done.\n\n**Should I drop `legacy` too?**", "Should I drop legacy too?"),
        ("I fixed tax(). Want me to push? I can also wait.", "Want me to push? I can also wait."),
        ("Which one?\n\n1. Redis\n2. **SQLite**\n", "Which one?"),
        ("Two things:\n- Keep the index?\n- Rename it?", "Rename it?"),
        ("Shall I run this?\n```sh\nrm -r build\n```", "Shall I run this?"),
        ("改好了。要順便刪掉舊欄位嗎？🙂", "要順便刪掉舊欄位嗎？🙂"),
        ("要部署嗎?請告訴我", "要部署嗎?請告訴我"),
        ("Which one?\n1. Redis\n2. SQLite\n\nYour call.", "Which one?"),
        ("Shall I push?\n\nLet me know and I'll go on.", "Shall I push?"),
        ("Both work. Let me know which you prefer.", "Let me know which you prefer."),
        ("Which?\nA) Redis\nB) Something else?", "Which?"),
        ("Done.\nAnything else, or shall I push?", "Anything else, or shall I push?"),
        ("Je continue ?", "Je continue ?"),
        ('Shall I call it "v2"?\n\n---', 'Shall I call it "v2"?'),
        ("It works. " * 300 + "Merge it?", "Merge it?"),
    ],
)
def test_an_answer_ends_on_a_question(answer, line):
    assert last_line(answer) == LastLine(line, asks=True)


@pytest.mark.parametrize(
    ("answer", "line"),
    [
        ("Why did it fail?\n\nThe cache was *stale*.", "The cache was stale."),
        ("## What changed?\n- price.py\n- tax.py", "What changed? price.py; tax.py"),
        ("All 41 pass.\n\nIs there anything else I can help with?", "All 41 pass."),
        ("All 41 pass. Let me know if you need more!", "All 41 pass."),
        ("改好了。還有什麼需要幫忙的嗎？", "改好了。"),
        ("Pushed.\n\nChanges:\n" + "- one more file was changed\n" * 30, "Pushed."),
        ("It is fixed.\n\n" + "And so " * 30 + "on.", "It is fixed."),
        ("Fixed:\n1. tax()\n2. total()", "Fixed: tax(); total()"),
        ("See https://x.test/a?b=1", "See https://x.test/a?b=1"),
        ("It now uses `a?.b` and `ok?`", "It now uses a?.b and ok?"),
        ('The dialog asks "Are you sure?" first.', 'The dialog asks "Are you sure?" first.'),
        ("Added:\n```ruby\nuser.admin?\n```", "Added"),
        ("Results:\n| a | ok? |\n|---|---|\n| 1 | 2 |", "Results"),
        ("", ""),
        ("```\nonly code?", ""),
    ],
)
def test_other_question_marks_ask_nothing(answer, line):
    assert last_line(answer) == LastLine(line)
