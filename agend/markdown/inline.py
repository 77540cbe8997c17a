"""Backslashes, backticks and links."""

import re

from markdown_it.rules_inline import StateInline, backtick

_WORD_CHARS = 60  # how far to look on each side of a backslash
_BLOCK_MARK = re.compile(r"(?:\\[#>+-]|\d+\\[.)]) |\\#\d")
_PATH_OR_PATTERN = re.compile(r"\\(?![*_`])|\b[A-Za-z]:\\|[.%]\\|\w\\\*\.\w|[\^+$]")
_PLACEHOLDER = re.compile(r"\\<[^\n]*\\>")
_TAKES_PATTERNS = re.compile(r"grep|\bsed\b|[/'\"]\\<")  # to which `\<` is the edge of a word
_OPENS_CODE = r"`(?=[A-Za-z0-9$<^]|/\w)"
_STRAY_BACKTICK = re.compile(rf"(?<!\S)` [^`\n]*+(?<= ){_OPENS_CODE}")
_NESTED_CODE = re.compile(
    rf"""` (?P<code> (?: [^`\n]++ (?:
        (?<=[ (=]) {_OPENS_CODE} [^`\n]++ (?<![ ]) `  # run(`date`)
      | (?<=\\) `(?=\S) [^`\n]++ (?<=\\) `  # \`date\`
      | (?<=\w) `(?=\w) [^`\n]++ `(?=`)  # sql`SELECT 1`
    ) ){{1,4}} [^`\n]*+ ) `(?![`A-Za-z0-9$])""",
    re.VERBOSE,
)
_LINK = re.compile(
    r"""(?P<image>!)?
    \[ (?P<label> (?: `[^`\n]*+` | [^\[\]`\n] | \[[^\[\]\n]*+\] )*+ ) \]
    \( (?: <(?P<wrapped>[^<>\n]++)> | (?P<address> (?: [^\s()] | \([^\s()]*+\) )++ ) )
    (?: [ ] (?P<title>"[^"\n]*+") )? \)""",
    re.VERBOSE,
)
_CODE_BEFORE = re.compile(r"[\w\])\\]", re.ASCII)
_WEB_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?")


def escape(state: StateInline, silent: bool) -> bool:
    r"""`snake\_case` holds an escape. `C:\app\_build` and `\d+\.\d+` do not."""
    source, at = state.src, state.pos
    if source[at] != "\\" or at + 1 >= state.posMax:
        return False
    state.env["budget"].spend(4)
    before = source[max(0, at - _WORD_CHARS) : at]
    word = f"{before}\\".split()[-1] + re.split(r"\s", source[at + 1 : at + _WORD_CHARS])[0]
    line = before.rpartition("\n")[2] + source[at : at + 3]
    nearby = before + source[at : at + _WORD_CHARS]
    if _PLACEHOLDER.search(nearby) and not _TAKES_PATTERNS.search(nearby):
        word = re.sub(r"\\(?=[<>])", "", word)
    if _PATH_OR_PATTERN.search(word) and not _BLOCK_MARK.fullmatch(line):
        return False
    state.push("text", "", 0).content = source[at + 1]
    state.pos += 2
    return True


def code(state: StateInline, silent: bool) -> bool:
    """Keeps the backticks that CommonMark would pair wrongly: one alone, or a pair inside code."""
    if _STRAY_BACKTICK.match(state.src, state.pos, state.posMax):
        state.push("text", "", 0).content = "`"
        state.pos += 1
    elif nested := _NESTED_CODE.match(state.src, state.pos, state.posMax):
        state.push("code_inline", "code", 0).content = nested["code"]
        state.pos = nested.end()
    else:
        return backtick(state, silent)
    return True


def link(state: StateInline, silent: bool) -> bool:
    """Only a web address becomes a link, an image's too. Any other is written after its label."""
    found = _LINK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    label, address = found["label"], found["wrapped"] or found["address"]
    is_web = bool(_WEB_ADDRESS.fullmatch(address))
    is_joined = state.pos and _CODE_BEFORE.match(state.src, state.pos - 1)
    if is_joined and (found["image"] or not is_web):  # as in `handlers[0](event)`
        return False
    if not is_web and not re.search(r"[./\\:#]", address):  # as in `[T any](items)`
        return False
    is_link = is_web and not state.linkLevel
    if is_link:
        state.push("link_open", "a", 1).attrSet("href", address)
    if label.strip() in ("", address):
        state.push("text", "", 0).content = address
    else:
        _label(state, *found.span("label"))
        if not is_link and label.strip("`") != address:
            state.push("text", "", 0).content = f" ({address})"
    if is_link:
        state.push("link_close", "a", -1)
    if found["title"]:
        state.push("text", "", 0).content = f" {found['title']}"
    state.pos = found.end()
    return True


def _label(state: StateInline, start: int, end: int) -> None:
    outer_end = state.posMax
    state.pos, state.posMax = start, end
    state.linkLevel += 1
    state.md.inline.tokenize(state)
    state.linkLevel -= 1
    state.posMax = outer_end
