"""From what the fleet wants to say to the parts that Telegram accepts. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from agend.channels.telegram.outbound.markdown import from_markdown, quotation
from agend.channels.telegram.outbound.parts import MAX_CAPTION_UNITS, MAX_TEXT_UNITS, File, Part
from agend.channels.telegram.outbound.styled import (
    ELLIPSIS,
    Styled,
    clip,
    clip_plain,
    concat,
    encodable,
    join,
    split,
    styled,
    units,
    unlink,
)
from agend.locales import Translator
from agend.messaging.messages import Keyboard, Message

NAME_UNITS = 64
PART_UNITS = MAX_TEXT_UNITS - 2 * NAME_UNITS  # leaves room for a name above or a line below
MAX_PARTS = 3  # more would bury the topic and drain the allowance, so it goes as one file
OPENING_UNITS = 600
FOOTER_UNITS = 200
COLLAPSE_PAST_LINES = 4
COLLAPSE_PAST_CHARACTERS = 300
MAX_FILE_CHARACTERS = 10_000_000  # within the 50 MB upload limit in any script


def render(
    message: Message,
    attachments: Sequence[Part],
    text: Translator,
    links: Mapping[str, str] | None = None,
) -> list[Part]:
    """The phone buzzes once, and the buttons come last. `links` are by agent."""
    parts = [*_words(message, text, links or {}), *attachments]
    if not parts and (message.buttons or message.asks_for_text):
        parts = [Part(styled(ELLIPSIS))]
    if parts:
        parts[0] = replace(parts[0], buzz=message.buzz)
        parts[-1] = replace(
            parts[-1],
            buttons=message.buttons,
            hint=message.hint,
            asks_for_text=message.asks_for_text,
        )
    return parts


def single(text: str, buttons: Keyboard = ()) -> Part:
    """Plain text that must stay one message."""
    return Part(clip(styled(text if text.strip() else ELLIPSIS), PART_UNITS), buttons=buttons)


def named(part: Part, name: str) -> Part:
    """For output that appears outside its agent's topic."""
    if part.body.text.startswith(f"{name} · "):
        return part
    heading = styled(clip_plain(name, NAME_UNITS), "bold")
    return replace(part, body=clip(join([heading, part.body], "\n"), part.limit))


def amended(part: Part, footer: str) -> Part:
    line = styled(clip_plain(footer, FOOTER_UNITS))
    kept = part.body.text.removesuffix(f"\n\n{part.hint}")
    body = clip(part.body.cut(0, len(kept)), part.limit - units(line.text) - len("\n\n"))
    return Part(join([body, line]), part.file, last_resort=part.last_resort)


def simplified(part: Part, reason: str, text: Translator) -> list[Part]:
    """What to try when Telegram refuses a part. Every step is plainer, so this ends."""
    if part.last_resort or "text is empty" in reason or "text must be non-empty" in reason:
        return []
    if part.buttons and ("button" in reason or "markup" in reason):
        return [replace(part, buttons=())]
    length = units(part.body.text)
    if "is too long" in reason and not part.file and length > OPENING_UNITS:
        return _in_pieces(part, part.body, length // 2 + 1)
    if part.body.spans and part.file:
        return [replace(part, body=styled(part.body.text))]
    if part.body.spans:
        return _in_pieces(part, unlink(part.body), PART_UNITS)
    if not part.file:
        return [replace(part, body=Styled(), file=File("message.txt", content=part.body.text))]
    if part.file.photo:
        return [replace(part, file=replace(part.file, photo=False))]
    return [undelivered(part, reason, text)]


def undelivered(part: Part, reason: object, text: Translator) -> Part:
    """The caption without its file, and why."""
    notice = text("telegram.not_sent", name=part.file.name if part.file else "", reason=reason)
    body = clip(join([styled(part.body.text), styled(notice)]), PART_UNITS)
    return replace(part, body=body, file=None, last_resort=True)


def _in_pieces(part: Part, body: Styled, limit: int) -> list[Part]:
    *earlier, last = split(body, limit)
    return [*map(Part, earlier), replace(part, body=last)]


def _words(message: Message, text: Translator, links: Mapping[str, str]) -> list[Part]:
    sections = [message.preface, message.text, message.code, message.details]
    sections += [message.footer, message.appendix]
    if sum(map(len, sections)) <= 2 * MAX_PARTS * PART_UNITS:  # markup may be half of it
        pieces = list(islice(split(_compose(message, links), PART_UNITS), MAX_PARTS + 1))
        if len(pieces) <= MAX_PARTS:
            return [Part(piece) for piece in pieces]
    content = encodable("\n\n".join(section for section in sections if section))
    if len(content) > MAX_FILE_CHARACTERS:
        content = f"{content[:MAX_FILE_CHARACTERS]}\n\n{text('telegram.cut_short')}"
    opening = replace(
        message,
        preface=clip_plain(message.preface[:PART_UNITS], FOOTER_UNITS),
        text=message.text[: 2 * OPENING_UNITS],
        code=message.code[:PART_UNITS],
        details=message.details[:PART_UNITS],
        footer="",
        appendix="",
        hint="",
    )
    caption = [
        clip(_compose(opening, links), OPENING_UNITS),
        styled(text("telegram.rest_in_file"), "italic"),
        styled(clip_plain(message.footer, FOOTER_UNITS)),
        styled(message.hint),
    ]
    name = "answer.md" if message.markdown else "message.txt"
    return [Part(clip(join(caption), MAX_CAPTION_UNITS), File(name, content=content))]


def _compose(message: Message, links: Mapping[str, str]) -> Styled:
    return join(
        [
            _preface(message.preface),
            from_markdown(message.text) if message.markdown else _linked(message.text, links),
            styled(message.code, "pre"),
            styled(message.details, "expandable_blockquote" if _long(message.details) else ""),
            styled(message.footer),
            _appendix(message.appendix) if message.appendix.strip() else Styled(),
            styled(message.hint),
        ]
    )


def _linked(text: str, links: Mapping[str, str]) -> Styled:
    if not links:
        return styled(text)
    pieces = []
    for line in text.splitlines(keepends=True):
        name = line.rstrip("\n").partition(" · ")[0]
        link = links.get(name, "")
        pieces += [styled(name, "text_link" if link else "", link), styled(line[len(name) :])]
    return concat(pieces)


def _appendix(source: str) -> Styled:
    whole = from_markdown(source)
    first, _, rest = whole.text.partition("\n")
    if not _long(rest):
        return whole
    folded = whole.cut(len(whole.text) - len(rest.lstrip("\n")), len(whole.text))
    return join([whole.cut(0, len(first)), quotation(folded, "expandable_blockquote")], "\n")


def _preface(text: str) -> Styled:
    first, _, rest = text.partition("\n")
    return join([styled(first), styled(rest, "expandable_blockquote" if _long(rest) else "")], "\n")


def _long(text: str) -> bool:
    return text.count("\n") >= COLLAPSE_PAST_LINES or len(text) > COLLAPSE_PAST_CHARACTERS
