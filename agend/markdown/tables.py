"""Tables in which every cell is kept. Unlike in GitHub's, rows may differ in length."""

import re

from markdown_it.rules_block import StateBlock

from agend.markdown.blocks import line_at

_DIVIDER = re.compile(r"\|?+(\s*+:?-++:?\s*+(\||$))++\s*$")
_PIPE = re.compile(r"\\\||(?P<border>\|)")
_PIPE_OUTSIDE_CODE = re.compile(rf"(?<!`)(`{{1,3}}+)(?!`).{{1,300}}?(?<!`)\1(?!`)|{_PIPE.pattern}")
_BREAK = re.compile(r"(`[^`]*`)|<br ?/?>")


def table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if start + 1 >= end or state.sCount[start + 1] < state.blkIndent or state.is_code_block(start):
        return False
    header, divider = line_at(state, start), line_at(state, start + 1)
    if "|" not in header or "|" not in divider or not _DIVIDER.match(divider):
        return False
    if silent:
        return True
    stop = start + 2
    while stop < end and state.sCount[stop] >= state.blkIndent:
        line = line_at(state, stop)
        if "|" not in (line[:1] if header.startswith("|") else line):
            break
        stop += 1
    columns = _split(divider, _PIPE)
    state.push("table_open", "table", 1).map = [start, stop]
    for number in (start, *range(start + 2, stop)):
        _row(state, line_at(state, number), columns, "th" if number == start else "td")
    state.push("table_close", "table", -1)
    state.line = stop
    return True


def _row(state: StateBlock, line: str, columns: list[str], tag: str) -> None:
    state.env["budget"].spend(2 * line.count("|") + line.count("`"))
    cells = _split(line, _PIPE)
    if len(cells) != len(columns):
        cells = _split(line, _PIPE_OUTSIDE_CODE)
    state.push("tr_open", "tr", 1)
    for index, cell in enumerate(cells):
        opening = state.push(f"{tag}_open", tag, 1)
        if index < len(columns) and columns[index].endswith(":") and columns[index][0] != ":":
            opening.attrSet("style", "text-align:right")
        content = _BREAK.sub(lambda found: found[1] or "\n", cell).strip() or cell
        state.push("inline", "", 0).content = content.replace("\\|", "|")
        state.push(f"{tag}_close", tag, -1)
    state.push("tr_close", "tr", -1)


def _split(line: str, pipes: re.Pattern[str]) -> list[str]:
    marked = pipes.sub(lambda found: "\n" if found["border"] else found[0], line.strip())
    return [cell.strip() for cell in marked.removeprefix("\n").removesuffix("\n").split("\n")]
