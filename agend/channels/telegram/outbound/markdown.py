"""A model's Markdown as styled text."""

import re
from itertools import accumulate

import structlog

from agend.channels.telegram.outbound.styled import Span, Styled, encodable, styled, unlink

log = structlog.get_logger()

# The converter drops `List<String>` as HTML, hides `a || b || c` as a spoiler, reads `$a$` as
# mathematics and makes `__init__` bold. In talk about code they are literal, so they cross the
# converter as noncharacters, which Unicode sets aside for such internal use.
_LITERAL = re.compile(r"<|\|\||\$|\b__[a-z_]{1,40}__\b")
_MASK = str.maketrans("<|$_", "\ufdd0\ufdd1\ufdd2\ufdd3")
_UNMASK = {mask: character for character, mask in _MASK.items()}
_WEB_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?")
MAX_TABLE_AREA = 100_000  # the converter pads every row to the widest, which can take minutes


def from_markdown(source: str) -> Styled:
    if _table_area(source) > MAX_TABLE_AREA:
        return styled(source)
    from telegramify_markdown import convert  # late: an idle fleet never needs it

    masked = _LITERAL.sub(lambda found: found[0].translate(_MASK), encodable(source))
    try:
        text, entities = convert(masked, latex_escape=False)
        offsets = accumulate((1 + (character > "\uffff") for character in text), initial=0)
        index = {offset: n for n, offset in enumerate(offsets)} if entities else {}
        spans = tuple(
            Span(
                entity.type,
                index[entity.offset],
                index[entity.offset + entity.length],
                (entity.url or entity.language or "").translate(_UNMASK),
            )
            for entity in entities
            if entity.length and entity.type not in ("custom_emoji", "date_time")
        )
    except Exception:  # an answer must arrive, whatever the converter makes of it
        log.warning("markdown not converted", exc_info=True)
        return styled(source)
    if not text.strip():
        return styled(source)
    # Agents link to local files, and Telegram refuses a whole message for one such link.
    whole = Styled(text.translate(_UNMASK), spans)
    return unlink(whole, lambda address: not _WEB_ADDRESS.fullmatch(address))


def _table_area(source: str) -> int:
    blocks = (block.splitlines() for block in re.split(r"\n\s*\n", source) if "|" in block)
    return sum(len(lines) * max(map(len, lines)) for lines in blocks)
