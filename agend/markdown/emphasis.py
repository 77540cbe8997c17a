"""Bold, italics and strikethrough.

CommonMark takes the stars out of `24*60*60` and `build/*.o and dist/*.map`, yet leaves them in
`**注意：**請先備份`. Here a mark pairs only with its like, and only at the edge of a phrase.
"""

import re
import unicodedata

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_RUN = re.compile(r"\*+|_+|~+")
_TAGS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "s"}
# What is between two marks, when they are part of a name, a glob or a drawing.
_LITERAL = {
    "*": re.compile(r".*\n.*|\W*|[^(]*\).*", re.DOTALL),
    "_": re.compile(r".*[\n_].*|\W*", re.DOTALL),
    "**": re.compile(r"/\*.*|/.*/|", re.DOTALL),
    "__": re.compile(r"\S*", re.ASCII),
    "~~": re.compile(r""),
}
_ARGUMENT = re.compile(r"[a-z]{2,20}\)")  # as in `run(**options)`
_SENTENCE_GOES_ON = re.compile(r"""[.,;:!?)\]"'*_~-]{1,8}+(?![\w/])|-\w|'s\b|[^!-~]|$""", re.ASCII)


def mark(state: StateInline, silent: bool) -> bool:
    """Pushes a run of marks as text, with a note of what it could be."""
    run = _RUN.match(state.src, state.pos, state.posMax)
    if not run:
        return False
    start, end = run.span()
    before, after = state.src[start - 1 : start] or " ", state.src[end : end + 1] or " "
    marks = [run[0]]
    if run[0] == "***":  # both kinds, with the bold outside
        marks = ["*", "**"] if _closes("**", before, after, state.src, end) else ["**", "*"]
    for one in marks:
        token = state.push("text", "", 0)
        token.content = one
        if one in _TAGS:
            like = "**" if len(marks) > 1 else one
            opens = _opens(like, before, after) and not _ARGUMENT.match(state.src, end)
            closes = _closes(like, before, after, state.src, end)
            token.meta = {"opens": opens, "closes": closes, "start": start, "end": end}
    state.pos = end
    return True


def pair(state: StateInline) -> None:
    """Turns the marks that belong together into tags. No pair crosses another, or a link's edge."""
    scopes: list[dict[str, Token]] = [{}]
    for token in state.tokens:
        waiting, marks = scopes[-1], token.content
        if token.type == "link_open":
            scopes.append({})
        elif token.type == "link_close":
            scopes.pop()
        elif token.meta.get("closes") and marks in waiting:
            while (opening := waiting.popitem()[1]).content != marks:
                pass
            if not _LITERAL[marks].fullmatch(state.src, opening.meta["end"], token.meta["start"]):
                _make_tag(opening, "open")
                _make_tag(token, "close")
        elif token.meta.get("opens"):
            waiting.pop(marks, None)
            waiting[marks] = token


def _opens(marks: str, before: str, after: str) -> bool:
    if after.isspace() or after in ",;)]}":
        return False
    if marks in ("**", "~~"):  # Chinese has no spaces to put them after
        is_joined = _is_latin(before) or before in ")]}/\\."
        return not is_joined or not after.isascii()
    if before == after:  # the mark itself, in quotes
        return False
    at_edge = before.isspace() or before in "([\"'*_~" or _is_wide_mark(before)
    return at_edge and (after.isalnum() or not after.isascii() or after in "\"'`([*~")


def _closes(marks: str, before: str, after: str, source: str, end: int) -> bool:
    if before.isspace() or unicodedata.category(before) in ("Ps", "Pi"):
        return False
    if marks in ("**", "~~"):
        is_power = (_is_latin(before) or before == ")") and _is_latin(after)
        return not is_power and not before == after == "/"
    if before == after and before in "\"'":
        return False
    ends_phrase = _SENTENCE_GOES_ON.match(source, end) and not after.isalnum()
    return bool(ends_phrase) and before not in "/\\=,-_"


def _is_latin(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _is_wide_mark(character: str) -> bool:
    return not character.isascii() and not character.isalnum()


def _make_tag(token: Token, side: str) -> None:
    token.tag, token.nesting = _TAGS[token.content], 1 if side == "open" else -1
    token.type, token.markup, token.content = f"{token.tag}_{side}", token.content, ""
