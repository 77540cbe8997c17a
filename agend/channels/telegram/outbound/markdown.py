"""A model's Markdown as styled text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

import structlog

from agend.channels.telegram.outbound.styled import Span, Styled, concat, encodable, styled
from agend.channels.telegram.outbound.tables import lay_out

if TYPE_CHECKING:
    from markdown_it.token import Token

log = structlog.get_logger()

INDENT = "   "
RULE = "———"
_STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough", "a": "text_link"}
_BOXES: dict[object, str] = {True: "☑", False: "☐"}


def from_markdown(source: str) -> Styled:
    from agend.markdown import parse  # late: an idle fleet never needs it

    source = encodable(source)
    try:
        tokens = parse(source)
        whole = _Layout(source, tokens).blocks(iter(tokens))
    except Exception:  # an answer must arrive, whatever the parser makes of it
        log.warning("markdown not rendered", exc_info=True)
        return styled(source)
    return whole if whole.text.strip() else styled(source)


class _Layout:
    """Telegram has no lists, headings or tables, and its quotations do not nest."""

    def __init__(self, source: str, tokens: Sequence[Token]) -> None:
        self._lines = re.split(r"\r\n?|\n", source)
        # Beside a `+`, a `-` means "removed" or "against".
        self._signed = any(t.type == "list_item_open" and t.markup == "+" for t in tokens)

    def blocks(self, tokens: Iterator[Token], depth: int = 0) -> Styled:
        """Reads up to the token that closes their container. Blank lines are the writer's."""
        pieces: list[Styled] = []
        for token in takewhile(lambda token: token.nesting >= 0, tokens):
            block = self._block(token, tokens, depth)
            if pieces and token.map:
                gap = "\n" if self._lines[token.map[0] - 1].strip("> \t") else "\n\n"
                is_text = token.type in ("paragraph_open", "heading_open")
                pieces.append(Styled(gap + INDENT * depth * is_text))
            pieces.append(block)
        return concat(pieces)

    def _block(self, token: Token, tokens: Iterator[Token], depth: int) -> Styled:
        match token.type:
            case "inline":
                return _inline(token, INDENT * depth)
            case "fence" | "code_block":
                return styled(token.content.strip("\n"), "pre", token.info)
            case "hr":
                return Styled(RULE)
            case "heading_open":
                return self.blocks(tokens).within("bold")
            case "blockquote_open":
                return quotation(self.blocks(tokens))
            case "list_item_open":
                return self._item(token, self.blocks(tokens, depth + 1), depth)
            case "table_open":
                return lay_out(*_cells(tokens))
        return self.blocks(tokens, depth)

    def _item(self, item: Token, body: Styled, depth: int) -> Styled:
        is_bullet = not item.info and not self._signed and body.text
        marker = "•" if is_bullet else item.info + item.markup
        if box := _BOXES.get(item.meta.get("checked")):
            marker = box if is_bullet else f"{marker} {box}"
        opens_with_code = any(span.style == "pre" and span.start == 0 for span in body.spans)
        return concat([Styled(INDENT * depth + marker + ("\n" if opens_with_code else " ")), body])


def _inline(inline: Token, indent: str = "") -> Styled:
    text = ""
    spans: list[Span] = []
    opened: list[Span] = []
    for token in inline.children or ():
        start, text = len(text), text + token.content.replace("\n", f"\n{indent}")
        if token.nesting > 0:
            opened.append(Span(_STYLES[token.tag], start, start, str(token.attrs.get("href", ""))))
        elif token.nesting < 0:
            span = opened.pop()
            spans.append(span.between(span.start, start))
        elif token.type == "code_inline" and not any(span.detail for span in opened):
            spans.append(Span("code", start, len(text)))  # which Telegram allows in no link
    return Styled(text, tuple(span for span in spans if span.start < span.end))


def quotation(body: Styled, style: str = "blockquote") -> Styled:
    spans = tuple(
        Span("italic", span.start, span.end) if span.style == "blockquote" else span
        for span in body.spans
    )
    return Styled(body.text, spans).within(style) if body.text else Styled(">")


def _cells(tokens: Iterator[Token]) -> tuple[list[list[Styled]], set[int]]:
    """A table's rows, and which of its columns are aligned to the right."""
    rows: list[list[Styled]] = []
    right: set[int] = set()
    for token in takewhile(lambda token: token.type != "table_close", tokens):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(_inline(token))
        elif token.attrs:
            right.add(len(rows[-1]))
    return rows, right
