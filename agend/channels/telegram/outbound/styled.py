"""Text with styles attached, and how to cut it to Telegram's sizes. No markup, so no escaping."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

MAX_ENTITIES = 100  # Telegram silently ignores the rest
SPANS_PER_PIECE = MAX_ENTITIES - 1  # leaves one for a name above
ELLIPSIS = "…"
_BREAKS = ("\n\n", "\n", "。", ". ", "，", " ")  # best first
_BLOCKS = ("pre", "blockquote", "expandable_blockquote")


@dataclass(frozen=True, slots=True)
class Span:
    """`start` and `end` index a Python string. They become UTF-16 only on the way out."""

    style: str  # a Telegram entity type
    start: int
    end: int
    detail: str = ""  # a link's address, or a code block's language

    def between(self, start: int, end: int) -> "Span":
        return Span(self.style, start, end, self.detail)


@dataclass(frozen=True, slots=True)
class Styled:
    text: str = ""
    spans: tuple[Span, ...] = ()

    def cut(self, start: int, end: int) -> "Styled":
        end = min(end, len(self.text))
        spans = (
            span.between(max(span.start, start) - start, min(span.end, end) - start)
            for span in self.spans
            if max(span.start, start) < min(span.end, end)
        )
        return Styled(self.text[start:end], tuple(spans))

    def within(self, style: str, detail: str = "") -> "Styled":
        inner = (span for span in self.spans if span.style != style)
        whole = Span(style, 0, len(self.text), detail)
        return Styled(self.text, (whole, *inner)) if self.text else self


NOTHING = Styled()


def units(text: str) -> int:
    """Length as Telegram counts it: in UTF-16 code units."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def encodable(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def styled(text: str, style: str = "", detail: str = "") -> Styled:
    plain = Styled(encodable(text))
    return plain.within(style, detail) if style else plain


def concat(pieces: Iterable[Styled]) -> Styled:
    text = ""
    spans: list[Span] = []
    for piece in pieces:
        shift = len(text)
        spans += (span.between(span.start + shift, span.end + shift) for span in piece.spans)
        text += piece.text
    return Styled(text, tuple(spans))


def join(pieces: Iterable[Styled], separator: str = "\n\n") -> Styled:
    """Blank pieces are left out."""
    gap = Styled(separator)
    return concat([one for piece in pieces if piece.text.strip() for one in (gap, piece)][1:])


def split(whole: Styled, limit: int) -> Iterator[Styled]:
    """Pieces that Telegram accepts. Only whitespace between them is left out."""
    while whole.text.strip():
        end = _first_break(whole, limit)
        piece = whole.cut(0, len(whole.text[:end].rstrip()))
        if piece.text:
            yield Styled(piece.text, piece.spans[:SPANS_PER_PIECE])
        whole = whole.cut(end, len(whole.text))


def clip(whole: Styled, limit: int) -> Styled:
    """The opening that fits, with an ellipsis if that is not everything."""
    if units(whole.text) <= limit:
        return Styled(whole.text, whole.spans[:MAX_ENTITIES])
    opening = next(split(whole, limit - len(ELLIPSIS)), NOTHING)
    return Styled(opening.text + ELLIPSIS, opening.spans)


def clip_plain(text: str, limit: int) -> str:
    return clip(styled(text), limit).text


def unlink(whole: Styled) -> Styled:
    """Plain text, with each link's address after its label."""
    text = whole.text
    for span in sorted(whole.spans, key=lambda span: -span.end):
        if span.style == "text_link" and span.detail != text[span.start : span.end]:
            text = f"{text[: span.end]} ({span.detail}){text[span.end :]}"
    return Styled(text)


def _first_break(whole: Styled, limit: int) -> int:
    fitting = whole.text[:limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")
    end = len(fitting)
    if len(whole.spans) > SPANS_PER_PIECE:
        end = min(end, sorted(span.start for span in whole.spans)[SPANS_PER_PIECE] or end)
    if end == len(whole.text):
        return end
    earliest = end // 2  # a nicer break is not worth a much shorter message
    for span in whole.spans:
        if span.style in _BLOCKS and earliest < span.start < end < span.end:
            return span.start
    for mark in _BREAKS:
        if (found := whole.text.rfind(mark, earliest, end)) >= 0:
            return found + len(mark)
    return max(end, 1)
