"""markdown-it's block rules, narrowed to the lines that are meant as markup."""

import re

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock

_QUOTE = re.compile(r">(\s|$)")  # not `>= 5`, `>5 ms` or `>>> x`
_RULE = re.compile(r"(-{3,}|\*{3,}|_{3,}|\* \* \*|- - -)\s*$")
_CRON = re.compile(r"\* +(\*|[\d,*/-]+ +\*)[ /]")
_HEADING = re.compile(r"(#{1,6})\s+(\S.*)")
_FENCE = re.compile(r"(`{3,}(?!.*`)|~{3,})(.*)")
_LANGUAGE = re.compile(r"[A-Za-z][\w+#-]{0,19}", re.ASCII)


def line_at(state: StateBlock, line: int) -> str:
    """Without its indentation, and the marks of the lists and quotations that hold it."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not _QUOTE.match(line_at(state, start)) or _follows_bullet(state, start):
        return False
    stop = start + 1  # only the marked lines: what follows them is the writer's own again
    while stop < end and not silent and _QUOTE.match(line_at(state, stop)):
        stop += 1
    state.env["budget"].spend(stop - start)
    last, state.lineMax = state.lineMax, stop
    found = rules_block.blockquote(state, start, stop, silent)
    state.lineMax = last
    return found


def rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    return bool(_RULE.match(line_at(state, start))) and rules_block.hr(state, start, end, silent)


def items(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    is_text = _CRON.match(line_at(state, start)) or _follows_bullet(state, start)
    return not is_text and rules_block.list_block(state, start, end, silent)


def heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = _HEADING.match(line_at(state, start))
    if not found or _follows_bullet(state, start):
        return False
    matched = rules_block.heading(state, start, end, silent)
    if matched and not silent:  # CommonMark drops the last character of `## Press #`
        state.tokens[-2].content = found[2].rstrip().removesuffix(f" {found[1]}")
    return matched


def fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`info` is a language or nothing. Anything else on the opening line is part of the code."""
    found = _FENCE.match(line_at(state, start))
    if not found or state.is_code_block(start):
        return False
    if not silent:
        marks, info = found[1], found[2].strip()
        closing = _closing_line(state, start, end, marks)
        indent = min(state.sCount[n] for n in range(start, closing) if not state.isEmpty(n))
        code = state.getLines(start + 1, closing, indent, True)
        if info and not (_LANGUAGE.fullmatch(info) and code.strip()):
            info, code = "", f"{info}\n{code}"
        state.line = min(closing + 1, end)
        token = state.push("fence", "code", 0)
        token.info, token.content, token.markup, token.map = info, code, marks, [start, state.line]
    return True


def _closing_line(state: StateBlock, start: int, end: int, marks: str) -> int:
    """Models nest fences of one length, and forget to indent code that is in a list."""
    depth, first = 1, end
    for number in range(start + 1, end):
        state.env["budget"].spend(first < end)  # these lines may be read again
        line = line_at(state, number)
        if not line.startswith(marks) or state.sCount[number] > state.sCount[start] + 3:
            continue
        if line.lstrip(marks[0]).strip():
            depth += 1
        elif (depth := depth - 1) == 0:
            return number
        else:
            first = min(first, number)
    return first


def _follows_bullet(state: StateBlock, line: int) -> bool:
    """As in `- > 100 ms` and `- # of retries`."""
    begin = state.eMarks[line - 1] + 1 if line else 0
    return bool(state.src[begin : state.bMarks[line] + state.tShift[line]].strip("> \t"))
