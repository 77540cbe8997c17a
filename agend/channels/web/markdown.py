"""A model's Markdown as HTML. Only this module's own tags are markup: all the rest is escaped."""

from functools import lru_cache
from html import escape

from markdown_it.token import Token
from markupsafe import Markup

from agend.markdown import parse

_TAGS = {
    *("p", "blockquote", "ul", "ol", "li", "strong", "em", "s", "a"),
    *("table", "thead", "tbody", "tr", "th", "td"),
}
_HEADINGS = {f"h{level}": f"h{min(level + 2, 6)}" for level in range(1, 7)}  # below the page's


def as_html(source: str) -> Markup:
    return Markup("".join(map(_html, parse(source))))


as_html_cached = lru_cache(maxsize=256)(as_html)


def _html(token: Token) -> str:
    if token.children is not None:
        return f'<span class="text">{"".join(map(_html, token.children))}</span>'
    content = escape(token.content)
    if token.type in ("fence", "code_block"):
        return f'<pre tabindex="0"><code>{content.removesuffix(chr(10))}</code></pre>'
    if token.type == "code_inline":
        return f"<code>{content}</code>"
    if token.type == "hr":
        return "<hr>"
    tag = _HEADINGS.get(token.tag, token.tag if token.tag in _TAGS else "")
    if token.nesting == 0 or not tag:
        return content
    if token.nesting < 0:
        return f"</{tag}>"
    return f"<{tag}{_attributes(token)}>"


def _attributes(token: Token) -> str:
    if address := token.attrGet("href"):  # the parser lets only http and https through
        return f' href="{escape(str(address))}" target="_blank" rel="noopener noreferrer"'
    if (start := token.attrGet("start")) is not None:
        return f' start="{int(start)}"'
    if "checked" in token.meta:
        return ' class="done"' if token.meta["checked"] else ' class="to-do"'
    if token.tag == "table":
        return ' tabindex="0"'  # it may scroll
    return ' class="number"' if token.attrGet("style") else ""
