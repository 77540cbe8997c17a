"""Draws the README's picture from the frames of a real run of the demo: `make picture`."""

import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path
from textwrap import wrap

from agend.control.protocol import Json
from agend.demo.tour import play

WIDTH, HEIGHT, HEADER = 390, 310, 42  # of one panel, in pixels
GAP, PADDING, LINE, BUTTON = 8, 10, 19, 28
CHARACTER = 7.6  # wide enough for the viewer's font, whichever it is
COLUMNS = 43
STYLE = """
text { font: 13.5px -apple-system, "Segoe UI", Roboto, Arial, sans-serif; fill: #f2f5f8 }
.panel { fill: #0e1621 } .bot { fill: #1d2b3a } .mine { fill: #2b5278 } .button { fill: #2a3b4d }
.title { font-weight: 600; font-size: 15px } .when { fill: #93a6b8; text-anchor: end }
.label { font-weight: 600; text-anchor: middle }
"""


@dataclass(frozen=True, slots=True)
class Bubble:
    lines: list[str]
    buttons: list[str]
    is_mine: bool

    @property
    def height(self) -> int:
        return len(self.lines) * LINE + 2 * GAP + (BUTTON + 3 if self.buttons else 0)


def topic_after(frames: list[Json]) -> list[Bubble]:
    """As in Telegram, a frame with an earlier one's key replaces it in place."""
    bubbles = {}
    for number, frame in enumerate(frames):
        if text := frame.get("say") or frame.get("text"):
            bubbles[frame.get("key") or number] = Bubble(
                [part for line in text.splitlines() for part in wrap(line, COLUMNS)],
                [button["label"] for row in frame.get("buttons", ()) for button in row],
                is_mine="say" in frame,
            )
    return list(bubbles.values())


def draw_bubble(bubble: Bubble, top: int) -> list[str]:
    width = round((max(map(len, bubble.lines)) + 1) * CHARACTER) + 2 * PADDING  # an emoji is wide
    left = WIDTH - PADDING - width if bubble.is_mine else PADDING
    height = len(bubble.lines) * LINE + 2 * GAP
    shapes = [box("mine" if bubble.is_mine else "bot", left, top, width, height)]
    for number, line in enumerate(bubble.lines, 1):
        shapes.append(words("line", left + PADDING, top + number * LINE + 3, line))
    for number, label in enumerate(bubble.buttons):
        share = (width + 3) // len(bubble.buttons)
        x, y = left + number * share, top + height + 3
        shapes += [box("button", x, y, share - 3, BUTTON)]
        shapes += [words("label", x + share // 2, y + LINE, label)]
    return shapes


def draw_panel(left: int, when: str, bubbles: list[Bubble]) -> list[str]:
    """Scrolled to the end: the newest bubbles that fit."""
    shapes = [
        box("panel", 0, 0, WIDTH, HEIGHT),
        words("title", 16, 28, "# shop"),
        words("when", WIDTH - 16, 28, when),
    ]
    top = HEIGHT - 2
    for bubble in reversed(bubbles):
        top -= bubble.height + GAP
        if top < HEADER:
            break
        shapes += draw_bubble(bubble, top)
    return [f'<g transform="translate({left})">', *shapes, "</g>"]


def box(kind: str, x: int, y: int, width: int, height: int) -> str:
    return f'<rect class="{kind}" x="{x}" y="{y}" width="{width}" height="{height}" rx="11"/>'


def words(kind: str, x: int, y: int, text: str) -> str:
    return f'<text class="{kind}" x="{x}" y="{y}">{escape(text)}</text>'


def draw(frames: list[Json]) -> str:
    digest = next(n for n, frame in enumerate(frames) if frame.get("final"))
    later = list(enumerate(frames))[digest:]
    rule = next(n for n, frame in later if frame.get("buttons") and not frame.get("final"))
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * (WIDTH + GAP)} {HEIGHT}">',
        f"<style>{STYLE}</style>",
        *draw_panel(0, "during the turn", topic_after(frames[:digest])),
        *draw_panel(WIDTH + 2 * GAP, "afterwards", topic_after(frames[: rule + 1])),
        "</svg>\n",
    ]
    return "\n".join(shapes)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(draw(play()), encoding="utf-8")
