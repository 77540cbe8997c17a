"""Lists and chooses a session's model and effort, in whichever way the agent offers."""

import structlog

from adapters.acp.process import AgentProcess
from adapters.acp.shapes import objects_at, text_at
from adapters.events import Cause, Failure
from adapters.session import BackendError, Catalog, Json, SessionSpec
from adapters.transport.peer import Refused

log = structlog.get_logger()


async def apply(process: AgentProcess, session_id: str, opened: Json, spec: SessionSpec) -> Catalog:
    """`opened` is the agent's reply to the request that made or loaded the session."""
    models = _models(opened)

    async def choose(option: str, value: str) -> Json:
        params = {"sessionId": session_id, "configId": option, "value": value}
        return await process.request("session/set_config_option", **params)

    if spec.model and "models" in opened and not _option(opened, "model"):
        _check_model(spec.model, models)
        await process.request("session/set_model", sessionId=session_id, modelId=spec.model)
    elif spec.model:  # the efforts on offer depend on the model
        opened = await choose(_option(opened, "model") or "model", spec.model)
    if spec.effort and (option := _option(opened, "thought_level")):
        try:
            await choose(option, spec.effort)
        except Refused as error:
            log.warning("the model has no such effort", effort=spec.effort, reason=str(error))
    return Catalog(models, _values(opened, "thought_level"))


def _models(state: Json) -> tuple[str, ...]:
    available = objects_at(state.get("models"), "availableModels")
    return _values(state, "model") or tuple(text_at(model, "modelId") for model in available)


def _values(state: Json, category: str) -> tuple[str, ...]:
    """An option lists its values, or groups of them."""
    options = (o for o in objects_at(state, "configOptions") if o.get("category") == category)
    entries = (entry for option in options for entry in objects_at(option, "options"))
    values = (text_at(one, "value") for e in entries for one in objects_at(e, "options") or [e])
    return tuple(value for value in values if value not in ("", "default"))


def _check_model(model: str, offered: tuple[str, ...]) -> None:
    """Kiro accepts any name without a word."""
    if offered and model not in offered:
        detail = f"there is no model {model!r}; choose one of {', '.join(offered)}"
        raise BackendError(Failure(Cause.OTHER, detail))


def _option(state: Json, category: str) -> str:
    options = objects_at(state, "configOptions")
    return next((text_at(o, "id") for o in options if o.get("category") == category), "")
