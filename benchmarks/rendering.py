"""How many real answers lose something on their way to Telegram.

    python -m benchmarks.rendering FOLDER_OF_TRANSCRIPTS [--show]

The checks share no code with the renderer and use no Markdown parser. They compare what the model
wrote with what the messages hold: their text, their links' addresses and their code's languages.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import structlog

from adapters.events import AssistantText, ToolStarted, UserMessage
from adapters.tail import Tailer
from agend.channels.telegram.outbound.parts import Part
from agend.channels.telegram.outbound.render import render
from agend.locales import Translator
from agend.messaging.address import GENERAL
from agend.messaging.messages import Message

WORD = re.compile(r"[^\W_]+|[☐☑]")
FENCED = re.compile(r"^ *```[^\n`]*\n(.*?)^ *``` *$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"(?<![`\\])`([^`\n]+)`(?!`)")
SYMBOL = re.compile(r"[^\w\s*`#>|:()\[\]+-]|\*(?=\.\w)|__")
TERM_BORDER = re.compile(r"\s|\*\*|~~|`|\\?\||\]\(|<br ?/?>")
TERM = re.compile(r"[^\W_].*[^\W_]")


def faults(source: str, parts: list[Part]) -> dict[str, list[str]]:
    """What is missing, by kind. The last kind keeps a renderer that does nothing from passing."""
    bodies = [part.body for part in parts]
    shown = "\n".join([b.text for b in bodies] + [s.detail for b in bodies for s in b.spans])
    prose = FENCED.sub("", source)
    code = [line.strip() for block in FENCED.findall(source) for line in block.splitlines()]
    code += [span.strip().replace("\\|", "|") for span in CODE.findall(prose)]
    terms = [term for piece in TERM_BORDER.split(prose) for term in TERM.findall(piece)]
    words = _words(re.sub(r"<br ?/?>", " ", source)) - _words(shown)
    bold = re.findall(r"\*\*\w[^*\n]*\*\*", CODE.sub("`", prose))
    return {
        "a word, number or checkbox": list(words),
        "a symbol inside a term": [term for term in terms if term not in shown],
        "another symbol": list(_symbols(source) - _symbols(shown)),
        "a character of code": [line for line in code if line not in shown],
        "bold left as stars": [phrase for phrase in bold if phrase in shown],
    }


def _words(text: str) -> Counter[str]:
    return Counter(WORD.findall(re.sub(r"\[[xX]\](?= )", "☑", text).replace("[ ]", "☐")))


def _symbols(text: str) -> Counter[str]:
    return Counter(SYMBOL.findall(re.sub(r"~~|\\(?=[|`*])|<br ?/?>", "", text)))


def messages(folder: Path) -> Iterator[tuple[str, bool]]:
    """Each with whether it is an answer, which no tool call followed."""
    for path in sorted(folder.rglob("*.jsonl")):
        said = ""
        for batch in iter(Tailer(path).read, []):
            for event in batch:
                if isinstance(event, ToolStarted) and said:
                    yield said, False
                    said = ""
                elif isinstance(event, AssistantText | UserMessage):
                    if said:
                        yield said, True
                    said = event.text if isinstance(event, AssistantText) else ""
        if said:
            yield said, True


def report(title: str, texts: list[str], show: bool) -> None:
    counts: Counter[str] = Counter()
    for text in texts:
        parts = render(Message(GENERAL, text, markdown=True), (), Translator())
        counts["Telegram messages"] += len(parts)
        if parts[0].file:
            counts["sent whole, as a file"] += 1
            continue
        found = {kind: lost for kind, lost in faults(text, parts).items() if lost}
        counts.update([*found, *["with any fault"] * bool(found)])
        if found and show:
            print(found)
    print(f"{len(texts)} {title}", *(f"{n:8} {kind}" for kind, n in counts.items()), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print what each message lost")
    options = parser.parse_args()
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    distinct = sorted(set(messages(options.folder)))
    answers = {text for text, is_answer in distinct if is_answer}
    report("answers", sorted(answers), options.show)
    report("other messages", [text for text, _ in distinct if text not in answers], options.show)
