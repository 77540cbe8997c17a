"""A patch as one HTML file that a phone opens: no script, and nothing to fetch."""

from collections.abc import Sequence
from html import escape

from agend.patches import Row, files_of

_PAGE = """\
<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<h1>{title}</h1>
{body}
</html>
"""
_STYLE = """
:root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --dim: #656d76; --bar: #f3f5f7;
  --line: #d5dbe1; --add: #dcf7e3; --del: #ffe4e1; --plus: #177a35; --minus: #c4242e }
@media (prefers-color-scheme: dark) { :root { --page: #101418; --ink: #e3e9ef; --dim: #8b96a2;
  --bar: #1b2128; --line: #313943; --add: #14301f; --del: #3b1a1d; --plus: #52c46b;
  --minus: #ff7b72 } }
body { margin: 0 auto; max-width: 70rem; background: var(--page); color: var(--ink);
  font: 15px/1.4 system-ui, sans-serif; overflow-wrap: anywhere; -webkit-text-size-adjust: 100% }
h1 { margin: 0; padding: 14px 12px; font-size: 17px }
p { margin: 0; padding: 0 12px 12px; color: var(--dim); white-space: pre-line }
details { border-top: 1px solid var(--line) }
summary { position: sticky; top: 0; padding: 10px 12px; background: var(--bar); font-weight: 600;
  cursor: pointer }
ins, del { margin-left: 6px; text-decoration: none; white-space: nowrap }
ins { color: var(--plus) }
del { color: var(--minus) }
details div { display: flex; font: 12.5px/1.5 ui-monospace, Menlo, monospace; tab-size: 4 }
i { flex: none; min-width: 4ch; padding: 0 6px; color: var(--dim); font-style: normal;
  text-align: right; user-select: none }
code { min-width: 0; padding-left: 1ch; font: inherit; text-indent: -1ch; white-space: pre-wrap }
.add { background: var(--add) }
.del { background: var(--del) }
.note { color: var(--dim) }
"""


def page(title: str, notes: Sequence[str], patch: str, language: str) -> bytes:
    """All of it must be redacted already."""
    files = files_of(patch)
    parts = [f"<p>{escape(note)}</p>" for note in notes]
    for file in files:
        is_open = not file.is_long or len(files) == 1
        counts = f"<ins>+{file.added}</ins><del>−{file.removed}</del>"
        parts.append(f"<details{' open' * is_open}><summary>{escape(file.name)} {counts}</summary>")
        parts += [*map(_row, file.rows), "</details>"]
    fields = {"language": language, "title": escape(title), "body": "\n".join(parts)}
    return _PAGE.format(style=_STYLE, **fields).encode(errors="replace")


def _row(row: Row) -> str:
    text = escape(row.text, quote=False)
    return f'<div class="{row.kind}"><i>{row.number or ""}</i><code>{text}</code></div>'
