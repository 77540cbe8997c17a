"""Builds a prompt's content. ACP has no system prompt, so AgEnD's words go ahead, in a tag."""

from pathlib import Path

from adapters.images import read_image
from adapters.session import Json

MAX_IMAGE_BYTES = 3_750_000  # 5 MB in base64, the least that the common providers take
_OPEN, _CLOSE = "<agend-context>", "</agend-context>"


def wrap(*parts: str) -> str:
    body = "\n\n".join(filter(None, parts)).replace(_CLOSE, "<\\/agend-context>")
    return f"{_OPEN}\n{body}\n{_CLOSE}\n\n"


def unwrap(text: str) -> str:
    """The person's own words in a prompt that was read back from a transcript."""
    return (text.partition(_CLOSE)[2] if text.lstrip().startswith(_OPEN) else text).strip()


def after_context(text: str) -> str:
    """The same, where the agent may have put words of its own ahead."""
    return text.rpartition(_CLOSE)[2].strip()


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def image_block(path: Path) -> Json:
    media_type, data = read_image(path, MAX_IMAGE_BYTES)
    return {"type": "image", "mimeType": media_type, "data": data}
