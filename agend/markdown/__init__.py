"""A model's Markdown as markdown-it tokens, for any channel to style.

Models write for a reader, not for a parser: `24*60*60`, `__init__.py` and `List<T>` mean what they
show. So a character counts as markup only where it can hardly be anything else. HTML, entities,
references and footnotes stay text, and text keeps its line breaks and indentation.
"""

from markdown_it import MarkdownIt
from markdown_it.token import Token

from agend.markdown import blocks, emphasis, inline, tables
from agend.markdown.budget import MAX_STEPS, Budget, TooComplex, charge

_INTERRUPTS = ["paragraph", "blockquote", "list"]


def parse(source: str, steps: int = MAX_STEPS) -> list[Token]:
    """Never slow: what would take long to parse comes back as one paragraph of plain text."""
    budget = Budget(steps)
    try:
        budget.spend(len(source) // 20 + 3 * source.count("\n"))
        return _PARSER.parse(source, {"budget": budget})
    except TooComplex:
        text = Token("text", "", 0, content=source)
        return [
            Token("paragraph_open", "p", 1),
            Token("inline", "", 0, content=source, children=[text]),
            Token("paragraph_close", "p", -1),
        ]


def _parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"tasklists": True, "maxNesting": 100})
    block, span = parser.block.ruler, parser.inline.ruler
    block.before("table", "budget", charge, {"alt": _INTERRUPTS})
    block.at("table", tables.table, {"alt": ["paragraph"]})
    block.at("fence", blocks.fence, {"alt": _INTERRUPTS})
    block.at("blockquote", blocks.quote, {"alt": _INTERRUPTS})
    block.at("hr", blocks.rule, {"alt": _INTERRUPTS})
    block.at("list", blocks.items, {"alt": ["paragraph", "blockquote"]})
    block.at("heading", blocks.heading, {"alt": ["paragraph", "blockquote"]})
    span.before("text", "budget", charge)
    span.at("escape", inline.escape)
    span.at("backticks", inline.code)
    span.at("link", inline.link)
    span.at("emphasis", emphasis.mark)
    parser.inline.ruler2.at("emphasis", emphasis.pair)
    parser.enable(["table", "code", "fence", "blockquote", "hr", "list", "heading"])
    return parser.enable(["escape", "backticks", "link", "emphasis"])


_PARSER = _parser()
