"""Fills the templates in. Every value is escaped, and masked in case its secret was added later."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from adapters.redaction.redactor import Redactor
from agend.channels.web.markdown import as_html, as_html_cached
from agend.channels.web.pages.page import Part, View, page_of
from agend.fleet.recorder import storable
from agend.locales import Translator
from agend.messaging.buttons import Action
from agend.patches import KINDS, files_of

STATIC = Path(__file__).with_name("static")
MOST_KEPT, KEPT_CHARS = 2_000, 2_000


class Drawing:
    def __init__(self, text: Translator, redact: Redactor) -> None:
        self._text, self._redact = text, redact
        self._kept: dict[tuple[str, str], tuple[object, str]] = {}
        environment = Environment(
            loader=FileSystemLoader(Path(__file__).with_name("templates")),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=self._masked,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        environment.globals["text"] = text
        environment.filters |= {
            "markdown": partial(self._markdown, as_html_cached),
            "draft": partial(self._markdown, as_html),
            "patch": self._patch,
            "code": self._code,
            "agent_page": lambda name: Markup(page_of(name)),
            "action": _action,
        }
        # All are compiled now, so that no first visit waits for it.
        templates = {name: environment.get_template(name) for name in environment.list_templates()}
        self._pages = {Path(name).stem: one for name, one in templates.items() if "/" not in name}
        self._macros: dict[str, dict[str, Callable[..., Markup]]] = {
            Path(name).stem: vars(one.module) for name, one in templates.items() if "/" in name
        }

    def page(self, name: str, view: View, **values: object) -> str:
        def region(which: str) -> Markup:
            parts = "".join(self.part(name, part) for part in view.regions[which])
            return Markup(f"<!--region {which}-->{parts}")

        style = f"{name}.css" if (STATIC / f"{name}.css").exists() else ""
        values |= {"page": name, "style": style, "title": view.title, "region": region}
        return storable(self._pages[name].render({**view.values, **values}))

    def part(self, page: str, part: Part) -> str:
        """The small ones are kept, as a large fleet has hundreds that seldom change."""
        text, (file, _, macro) = self._text, part.macro.rpartition(".")
        key = file or page, part.id
        # A time is shown with its date from midnight on, which is at a quarter hour in every zone.
        basis = part, text.locale, text.zone, text.clock() // 900, self._redact.revision
        if (kept := self._kept.get(key)) and kept[0] == basis:
            return kept[1]
        tag, _, rest = str(self._macros[key[0]][macro](part.value)).strip().partition(">")
        html = storable(f'{tag} data-part="{escape(part.id)}">{rest}')
        if len(self._kept) >= MOST_KEPT:
            self._kept.clear()
        if len(html) <= KEPT_CHARS:
            self._kept[key] = basis, html
        return html

    def _masked(self, value: object) -> object:
        if isinstance(value, Markup | int | float):
            return value
        return "" if value is None else self._redact.known(str(value))

    def _markdown(self, render: Callable[[str], Markup], source: str) -> Markup:
        return render(self._redact.known(source))

    def _code(self, code: str) -> Markup:
        """Every character as it is. Coloured if it reads as the lines of a diff."""
        lines = self._redact.known(code).split("\n")
        has_hunk = any(line.startswith("@@") for line in lines)
        if not (has_hunk or all(line[:1] in "+- \\…" for line in lines)):
            return escape("\n".join(lines))
        span = Markup('<span class="{}">{}</span>')
        return Markup("\n").join(span.format(KINDS.get(line[:1], ""), line) for line in lines)

    def _patch(self, patch: str) -> Markup:
        """Its rows are many, so they are put together here, and masked all at once."""
        files = files_of(self._redact.known(patch))
        rows = [
            Markup(
                "".join(
                    f'<div class="{kind}"><i>{number or ""}</i><code>{escape(line)}</code></div>'
                    for kind, number, line in file.rows
                )
            )
            for file in files
        ]
        return self._macros["common"]["patch"](list(zip(files, rows, strict=True)))


def _action(action: Action) -> str:
    return json.dumps({"kind": action.kind, "data": action.model_dump(mode="json", by_alias=True)})
