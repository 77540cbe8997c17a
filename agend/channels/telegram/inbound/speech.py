"""Voice notes to text, through any OpenAI-compatible endpoint."""

from collections.abc import Mapping

import httpx

from agend.channels.telegram.outbound.styled import encodable
from agend.config import Stt
from agend.services.transport import transport_to

TRANSCRIPTION_SECONDS = 90


class SpeechError(Exception):
    """The message holds nothing from the service, whose errors may quote the key."""


async def transcribe(
    audio: bytes, stt: Stt, secrets: Mapping[str, str], variables: Mapping[str, str]
) -> str:
    headers = {}
    if stt.api_key_env:
        if not (key := secrets.get(stt.api_key_env)):
            raise SpeechError(f"{stt.api_key_env} is not set")
        headers["Authorization"] = f"Bearer {key}"
    transport = transport_to(stt.base_url, variables)
    try:
        async with httpx.AsyncClient(timeout=TRANSCRIPTION_SECONDS, transport=transport) as client:
            response = await client.post(
                f"{stt.base_url.rstrip('/')}/audio/transcriptions",
                headers=headers,
                data={"model": stt.model},
                files={"file": ("voice.ogg", audio, "audio/ogg")},
            )
        if not response.is_success:
            raise SpeechError(f"HTTP {response.status_code}")
        return encodable(response.json()["text"]).strip()
    except httpx.HTTPError as error:
        raise SpeechError(type(error).__name__) from None
    except (ValueError, KeyError, TypeError):
        raise SpeechError("the reply holds no text") from None
