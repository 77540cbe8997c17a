"""A reviewer behind an OpenAI-compatible API. `client` loads httpx, so it is imported late."""

from adapters.events import Cause, Failure
from adapters.session import BackendError

NEEDED_CONTEXT_TOKENS = 32_768  # holds nearly any review or summary, and its reply


class ContextTooSmall(BackendError):
    """The same request will never work, and a shorter one may."""

    def __init__(self, model: str) -> None:
        detail = (
            f"the request does not fit the context of {model}. Give it {NEEDED_CONTEXT_TOKENS} "
            "tokens: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp"
        )
        super().__init__(Failure(Cause.REJECTED_INPUT, detail))
