"""Chooses a session's model and effort, in whichever way the agent offers."""

import structlog

from adapters.acp.process import AgentProcess
from adapters.acp.shapes import objects_at, text_at
from adapters.events import Cause, Failure
from adapters.session import BackendError, Json, SessionSpec
from adapters.transport.peer import Refused

log = structlog.get_logger()


async def apply(process: AgentProcess, session_id: str, opened: Json, spec: SessionSpec) -> None:
    """`opened` is the agent's reply to the request that made or loaded the session."""

    async def choose(option: str, value: str) -> Json:
        params = {"sessionId": session_id, "configId": option, "value": value}
        return await process.request("session/set_config_option", **params)

    if spec.model and "models" in opened and not _option(opened, "model"):
        _check_model(spec.model, opened)
        await process.request("session/set_model", sessionId=session_id, modelId=spec.model)
    elif spec.model:
        opened = await choose("model", spec.model)  # the efforts on offer depend on the model
    if spec.effort and (option := _option(opened, "thought_level")):
        try:
            await choose(option, spec.effort)
        except Refused as error:
            log.warning("the model has no such effort", effort=spec.effort, reason=str(error))


def _check_model(model: str, opened: Json) -> None:
    """Kiro accepts any name without a word."""
    offered = [text_at(m, "modelId") for m in objects_at(opened.get("models"), "availableModels")]
    if offered and model not in offered:
        detail = f"there is no model {model!r}; choose one of {', '.join(offered)}"
        raise BackendError(Failure(Cause.OTHER, detail))


def _option(state: Json, category: str) -> str:
    options = objects_at(state, "configOptions")
    return next((text_at(o, "id") for o in options if o.get("category") == category), "")
