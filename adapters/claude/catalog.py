"""The models that the CLI lists in its reply to `initialize`."""

from adapters.session import Catalog, Json

DEFAULT = "default"


def read(listed: list[Json], model: str | None) -> Catalog:
    by_name = {
        name: entry
        for entry in listed
        for name in (entry["value"], entry.get("resolvedModel"))
        if name
    }
    offered = tuple(entry["value"] for entry in listed if entry["value"] != DEFAULT)
    efforts = by_name.get(model or DEFAULT, {}).get("supportedEffortLevels") or ()
    return Catalog(offered, tuple(efforts), tuple(by_name))
