"""The models that Codex lists."""

from adapters.codex.server import AppServer
from adapters.session import Catalog, Json


async def fetch(server: AppServer, model: str | None) -> Catalog:
    listed: list[Json] = []
    cursor = None
    while True:
        page = await server.call("model/list", includeHidden=True, cursor=cursor)
        listed += page["data"]
        if not (cursor := page.get("nextCursor")):
            break
    chosen = (one for one in listed if (one["model"] == model if model else one["isDefault"]))
    efforts = next((one["supportedReasoningEfforts"] for one in chosen), ())
    return Catalog(
        tuple(one["model"] for one in listed if not one["hidden"]),
        tuple(effort["reasoningEffort"] for effort in efforts),
        tuple(one["model"] for one in listed if one["hidden"]),
    )
