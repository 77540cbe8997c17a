"""The bullets of a file such as CLAUDE.md, each as one line that can be read alone.

Code cannot tell which bullets need what stands above them, and "push to main" without its "Never"
says the opposite. So each keeps its headings, the line that leads into its list, and its parents.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from agend.errors import UserError
from agend.markdown import parse

MOST_HEADINGS = 2  # the nearest: every character costs the scope some of its budget
LABEL_CHARS = 30  # up to here, words without a full stop name what follows them

_LISTS = ("bullet_list", "ordered_list")
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n[^\n]*[:=].*?^\1[ \t]*$", re.S | re.M)
_COMMENT = re.compile(
    r"^[ \t]*(```|~~~).*?^[ \t]*\1|`[^`\n]*`|(?P<comment><!--.*?-->)", re.S | re.M
)
_SAYS_NOTHING = re.compile(r"^\S+\.md$|^\d+[.)] ")  # in a heading: the file's name, or a number
_TAG = re.compile(r"\s*<(?P<closing>/?)(?P<name>[A-Za-z][\w-]*)[^<>]*>\s*")
_OTHER_BULLET = re.compile(r"^(\s*)(?:[•●・]|\d+、|-(?=[\u3400-\u9fff]))\s*")
_IN_A_LIST = re.compile(r"\s+\S|([-*+]|\d+[.)])\s")
_NUMBERED = re.compile(r"\d+[.)]\s")
_SHALLOW_BULLET = re.compile(r" {0,2}[-*+]\s")
_LEADS_IN = re.compile(r".*[:：](\*\*)?\s*|\*\*[^*]+\*\*\s*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|(?<=[。！？])(?=.)")
_WIDE = r"[\u3000-\u9fff\uff00-\uffef]"  # Chinese and Japanese, which have no spaces
_WIDE_BREAK = re.compile(rf"(?<={_WIDE})\s*\n\s*(?={_WIDE})")
_POINTER = re.compile(r"(@(?=\S*[./])\S++\s*)+|\[[^\]]*\]\(#[^)]*\)")  # `@imports`, or contents


class Bullet(NamedTuple):
    line: int
    text: str


def bullets(source: str) -> list[Bullet]:
    """Slow on a long file, so not for the event loop."""
    numbered = list(_tidied(source))
    tokens = parse("\n".join(line for _, line in numbered), steps=sys.maxsize)
    if tokens and tokens[0].map is None:
        raise UserError("The file's lists are nested too deeply to read.")
    found = _in_document(SyntaxTreeNode(tokens).children)
    return [Bullet(numbered[index][0], text) for index, text in found]


def _tidied(source: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, without what is not meant to be read, as the parser needs them."""
    source = _FRONT_MATTER.sub(_line_breaks, source.replace("\u00a0", " "))
    source = _COMMENT.sub(lambda one: _line_breaks(one) if one["comment"] else one[0], source)
    lines = [_plain(line) for line in source.split("\n")]
    indent = ""
    for number, (above, line) in enumerate(pairwise(["", *lines]), 1):
        # Bullets straight under a numbered one belong to it, however little they are indented.
        if _NUMBERED.match(above) and _SHALLOW_BULLET.match(line):
            indent = "    "
        elif _NUMBERED.match(line) or not _IN_A_LIST.match(line):
            indent = ""
        # Straight under a bullet, Markdown would take "**Never:**" for more of that bullet.
        if _IN_A_LIST.match(above) and not _IN_A_LIST.match(line) and _LEADS_IN.fullmatch(line):
            yield number, ""
        yield number, indent + line


def _line_breaks(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _plain(line: str) -> str:
    if tag := _TAG.fullmatch(line):  # `<forbidden>` leads into a list as a label does
        return "***" if tag["closing"] else f"{tag['name']}:"
    return _OTHER_BULLET.sub(r"\1- ", line)


def _in_document(blocks: Sequence[SyntaxTreeNode]) -> Iterator[Bullet]:
    has_title = [block.tag for block in blocks].count("h1") == 1
    headings: dict[str, str] = {}  # by tag, h1 to h6
    lead_in = ""
    for above, block in zip([None, *blocks], blocks, strict=False):
        if block.type == "heading":
            headings = {tag: words for tag, words in headings.items() if tag < block.tag}
            if has_title:  # which says nothing about the bullets of one section
                headings.pop("h1", None)
            headings[block.tag], lead_in = _SAYS_NOTHING.sub("", _words(block)), ""
        elif block.type == "paragraph":
            lead_in = _SENTENCE_END.split(_words(block))[-1] if _is_label(block) else ""
        elif block.type == "hr" and above and above.type != "paragraph":  # else it underlines one
            lead_in = ""
        else:
            yield from _in_block(block, [*list(headings.values())[-MOST_HEADINGS:], lead_in])


def _in_block(block: SyntaxTreeNode, context: list[str]) -> Iterator[Bullet]:
    if block.type == "list_item":
        yield from _in_item(block, context)
    elif block.type in (*_LISTS, "blockquote"):
        above = context
        for child in block.children:
            if child.type == "paragraph":
                above = [*context, _words(child)] if _is_label(child) else context
            elif _leads_into_siblings(child):
                above = [*context, _words(child)]
                continue
            yield from _in_block(child, above)


def _in_item(item: SyntaxTreeNode, context: list[str]) -> Iterator[Bullet]:
    paragraphs = [child for child in item.children if child.type in ("paragraph", "heading")]
    words = " ".join(filter(None, map(_words, paragraphs)))
    lists = [child for child in item.children if child.type in _LISTS]
    only_leads_in = words.endswith((":", "：")) or (lists and all(map(_is_label, paragraphs)))
    has_words = any(character.isalnum() for character in words)
    if item.map and has_words and not (only_leads_in or all(map(_is_pointer, paragraphs))):
        yield Bullet(item.map[0], _joined(context, words))
    for nested in lists:
        yield from _in_block(nested, [*context, words])


def _leads_into_siblings(item: SyntaxTreeNode) -> bool:
    """As `- Never:` does, with nothing indented below it."""
    is_one_line = [child.type for child in item.children] == ["paragraph"]
    return is_one_line and _words(item).endswith((":", "："))


def _is_label(paragraph: SyntaxTreeNode) -> bool:
    words = _words(paragraph)
    is_short = len(words) <= LABEL_CHARS and not words.endswith(tuple(".!?。！？"))
    last_line = paragraph.children[0].content.rpartition("\n")[2]
    return not _is_pointer(paragraph) and (is_short or bool(_LEADS_IN.fullmatch(last_line)))


def _is_pointer(paragraph: SyntaxTreeNode) -> bool:
    return bool(_POINTER.fullmatch(paragraph.children[0].content.strip()))


def _words(block: SyntaxTreeNode) -> str:
    return " ".join(_WIDE_BREAK.sub("", _inline(block)).split())


def _inline(node: SyntaxTreeNode) -> str:
    inside = "".join(map(_inline, node.children))
    match node.type:
        case "text":
            return node.content
        case "code_inline":
            return f"`{node.content}`"
        case "link" if inside != node.attrs["href"]:
            return f"{inside} ({node.attrs['href']})"
        case "s":  # struck out
            return ""
    return inside


def _joined(context: Sequence[str], words: str) -> str:
    for label in filter(None, (label.rstrip(":：.。 ") for label in reversed(context))):
        words = label + ("：" if re.fullmatch(_WIDE, label[-1]) else ": ") + words
    return words
