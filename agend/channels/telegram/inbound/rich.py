"""A `rich_message` as Markdown. python-telegram-bot 22.8 leaves its blocks unparsed."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from adapters.session import Json

_MARKS = {"code": "`", "strikethrough": "~~"}  # the styles that change what words mean
_PREFIXES = {"superscript": "^", "subscript": "_"}
_BULLETS = ("", "•", "◦", "▪")


def markdown(blocks: list[Json]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def walk(blocks: list[Json]) -> Iterator[Json]:
    """Every block, however deep."""
    for block in blocks:
        yield block
        yield from walk(block.get("blocks", []) + block.get("items", []))


def fenced(code: str, language: str | None) -> str:
    fence = "```"
    while fence in code:
        fence += "`"
    return f"{fence}{language or ''}\n{code}\n{fence}"


def quotation(text: str) -> str:
    return indent(text, "> ", lambda _: True)


def _block(block: Json) -> str:
    """A kind of block that is not known here still gives up its text."""
    inner = [_text(block.get("summary")), _text(block), markdown(block.get("blocks", []))]
    body = "\n\n".join(filter(None, inner))
    match block.get("type"):
        case "heading":
            body = f"{'#' * block.get('size', 1)} {body}"
        case "pre":
            body = fenced(body, block.get("language"))
        case "blockquote" | "expandable_blockquote" | "pullquote":
            body = quotation(body)
        case "list":
            body = "\n".join(map(_item, block["items"]))
        case "table":
            body = _table(block["cells"])
        case "buttons":
            body = "\n".join(map(_text, block["buttons"]))
        case "map":
            body = "{latitude}, {longitude}".format_map(block["location"])
        case "divider":
            body = "---"
    return "\n".join(filter(None, [body, _text(block.get("caption")), _text(block.get("credit"))]))


def _item(item: Json) -> str:
    label = "-" if item.get("label", "") in _BULLETS else item["label"]
    box = ("[x] " if item.get("is_checked") else "[ ] ") if item.get("has_checkbox") else ""
    return f"{label} {box}{indent(markdown(item['blocks']), ' ' * (len(label) + 1)).lstrip()}"


def _table(rows: list[list[Json]]) -> str:
    cells = [[one for cell in row for one in _cell(cell)] for row in rows]
    if rows and any(cell.get("is_header") for cell in rows[0]):
        cells.insert(1, ["---"] * len(cells[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _cell(cell: Json) -> list[str]:
    text = _text(cell).replace("|", r"\|").replace("\n", "<br>")
    return [text, *[""] * (cell.get("colspan", 1) - 1)]


def _text(node: Any) -> str:
    """Rich text is a string, a list of rich texts, or an object that wraps one."""
    if not isinstance(node, dict):
        return "".join(map(_text, node)) if isinstance(node, list) else node or ""
    fields = ("text", "expression", "alternative_text", "button")
    text, kind = _text([node.get(field) for field in fields]), node.get("type", "")
    target = node.get("url") or node.get("email_address") or node.get("phone_number")
    if target and target != text:
        return f"[{text}]({target})"
    if kind in _PREFIXES:
        return f"{_PREFIXES[kind]}({text})"
    mark = _MARKS.get(kind, "")
    credit = "" if kind else _text(node.get("credit"))  # a caption's; a block adds its own
    return f"{mark}{text}{mark}" + (f"\n{credit}" if credit else "")
