from hypothesis import given, settings
from hypothesis import strategies as st

from agend.channels.telegram.outbound.markdown import from_markdown
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.render import amended, named, render, simplified
from agend.channels.telegram.outbound.styled import Span, Styled, encodable, split
from agend.locales import Translator
from agend.messaging.address import GENERAL
from agend.messaging.messages import Message
from agend.stored import Codec
from tests.support.telegram_chat import utf16_length

STORED = Codec[Part]()
TEXT = Translator()
FRAGMENTS = st.sampled_from(
    [
        *("word ", "中文。", "😀", "\ud83d", "\n", "\n\n", " " * 50, "x" * 300, "\0", "\r\n"),
        *("**b** ", "*", "`c` ", "```py\n", "> ", "# ", "- ", "|a|b|\n|-|-|\n", "<T>", "\\"),
        *("[l](https://e.com) ", "[f](/a.py:1) ", "![i](i.png)", "[^1]", "[^1]: n\n", "~~s~~"),
    ]
)
RUNS = st.tuples(FRAGMENTS | st.text(max_size=5), st.sampled_from([1, 1, 2, 15, 120, 1500]))
TEXTS = st.lists(RUNS, max_size=8).map(lambda runs: "".join(text * n for text, n in runs))


def ink(text):
    return "".join(text.split())


def under(body, style):
    return [body.text[span.start : span.end] for span in body.spans if span.style == style]


def assert_valid(part):
    assert part.file or part.body.text.strip()
    assert utf16_length(part.body.text) <= (1024 if part.file else 4096)
    assert len(part.body.spans) <= 100
    assert all(0 <= span.start < span.end <= len(part.body.text) for span in part.body.spans)


@settings(max_examples=80)
@given(TEXTS, st.booleans())
def test_any_text_splits_into_valid_messages_with_nothing_missing(text, markdown):
    parts = render(Message(GENERAL, text, markdown=markdown), (), TEXT)
    for part in parts:
        assert STORED.loads(STORED.dumps(part)) == part
        for form in (part, named(part, "😀" * 99), amended(part, "done " * 99)):
            assert_valid(form)
    if parts and parts[0].file:
        assert [part.file.content for part in parts] == [encodable(text)]
    else:
        whole = from_markdown(text).text if markdown else encodable(text)
        assert ink("".join(part.body.text for part in parts)) == ink(whole)


@settings(max_examples=20)
@given(TEXTS, st.sampled_from(["can't parse entities", "message is too long", "?"]))
def test_simplifying_a_refused_message_stays_valid_and_comes_to_an_end(text, reason):
    parts = render(Message(GENERAL, text, markdown=True), (), TEXT)
    for _ in range(12):
        parts = [plainer for part in parts for plainer in simplified(part, reason, TEXT)]
        for part in parts:
            assert_valid(part)
    assert not parts


def test_no_style_is_lost_past_the_hundredth():
    parts = render(Message(GENERAL, "😀**b** " * 250, markdown=True), (), TEXT)
    assert [word for part in parts for word in under(part.body, "bold")] == ["b"] * 250


def test_text_is_split_at_paragraphs_and_before_a_code_block():
    assert [p.text for p in split(Styled("one two three\n\nfour five"), 21)] == [
        "one two three",
        "four five",
    ]
    code = Styled("some prose here\na\n\nb = 1234", (Span("pre", 16, 27),))
    assert [under(piece, "pre") for piece in split(code, 22)] == [[], ["a\n\nb = 1234"]]


def test_a_summary_is_rendered_and_folded_below_the_answer():
    summary = "📋 Resume:\n# Summary\n\n## Done\n- `a_b.py`\n\n## Risks\n> none"
    (part,) = render(Message(GENERAL, "```\nunclosed", markdown=True, appendix=summary), (), TEXT)
    folded = "Summary\n\nDone\n• a_b.py\n\nRisks\nnone"
    assert part.body.text.endswith(f"unclosed\n\n📋 Resume:\n{folded}")
    assert under(part.body, "expandable_blockquote") == [folded]
    assert under(part.body, "bold") == ["Summary", "Done", "Risks"]
    assert under(part.body, "blockquote") == []  # Telegram's quotations do not nest


def test_sections_come_in_order_and_long_ones_collapse():
    long = "\n".join("abcdef")
    message = Message(
        GENERAL, "text", code="code", details=long, preface=f"top\n{long}", footer="end"
    )
    (part,) = render(message, (), TEXT)
    assert part.body.text == f"top\n{long}\n\ntext\n\ncode\n\n{long}\n\nend"
    assert under(part.body, "expandable_blockquote") == [long, long]
