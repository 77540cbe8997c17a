"""The CLI's suggestions for "from now on", put in force so that each can be taken back.

A rule that is given with an approval stays until the CLI exits. One that is among the settings
laid over the person's goes when those are replaced.
"""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from adapters.claude.access import ACCEPT_EDITS, permission_mode, rule, settings
from adapters.claude.tools import SHELLS, kind_of
from adapters.claude.wire import Wire
from adapters.events import Category
from adapters.grants import Grant, Grants
from adapters.session import Access, Json
from adapters.transport.peer import RpcError

CONTROL_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class _Setting:
    name: str  # of a list under `permissions`
    entry: str


class ClaudeGrants:
    def __init__(self, wire: Wire, access: Access, grants: Grants) -> None:
        self.access = access
        self._wire = wire
        self._grants = grants

    @property
    def mode(self) -> str:
        return ACCEPT_EDITS if self._grants.has(ACCEPT_EDITS) else permission_mode(self.access)

    def offered_in(self, request: Json) -> list[Grant]:
        suggestions = request.get("permission_suggestions") or []
        if request["tool_name"] in SHELLS:  # allowing one command must not allow every edit
            suggestions = [s for s in suggestions if s["type"] == "addRules"]
        return [grant for suggestion in suggestions for grant in self._read(suggestion)]

    async def add(self, grants: list[Grant]) -> None:
        for grant in grants:
            self._grants.add(grant)
        await self._apply_settings()
        if any(grant.key == ACCEPT_EDITS for grant in grants):
            await self.apply_mode()

    def add_host(self, host: str) -> None:
        """The sandbox remembers each host that it has let through, and cannot be told to forget."""
        self._grants.add(Grant(("host", host), Category.WEB, host, withdraw=_by_restart))

    async def restrict(self, access: Access) -> bool:
        self.access = access
        self._grants.end_session()
        return await self.apply_mode() and await self._apply_settings()

    async def apply_mode(self) -> bool:
        return await self._request("set_permission_mode", mode=self.mode)

    async def _apply_settings(self) -> bool:
        laid_over = settings(self.access)
        for grant in self._grants.in_force():
            if isinstance(grant.key, _Setting):
                laid_over["permissions"].setdefault(grant.key.name, []).append(grant.key.entry)
        return await self._request("apply_flag_settings", settings=laid_over)

    async def _request(self, subtype: str, **fields: object) -> bool:
        try:
            async with asyncio.timeout(CONTROL_SECONDS):
                await self._wire.request(subtype, **fields)
        except (TimeoutError, RpcError):
            return False
        return True

    def _read(self, suggestion: Json) -> Iterator[Grant]:
        match suggestion:
            case {"type": "addRules", "behavior": "allow", "rules": rules}:
                for each in rules:
                    tool, content = each["toolName"], each.get("ruleContent") or ""
                    key = _Setting("allow", rule(tool, content))
                    covers = _covered(tool, content)
                    yield Grant(key, kind_of(tool), covers, withdraw=self._apply_settings)
            case {"type": "addDirectories", "directories": folders}:
                for folder in folders:
                    key = _Setting("additionalDirectories", folder)
                    yield Grant(key, Category.EDIT, f"{folder}/*", withdraw=self._apply_settings)
            case {"type": "setMode", "mode": mode} if mode == ACCEPT_EDITS and mode != self.mode:
                yield Grant(ACCEPT_EDITS, Category.EDIT, withdraw=self.apply_mode)


async def _by_restart() -> bool:
    return False


def _covered(tool: str, content: str) -> str:
    """A rule's content, without the CLI's own notation."""
    match kind_of(tool):
        case Category.OTHER:
            return f"{tool} {content}".strip()
        case Category.COMMAND:
            return f"{content[:-2]} *" if content.endswith(":*") else content
        case Category.WEB:
            return content.removeprefix("domain:")
    return content.replace("//", "/", 1).replace("**", "*")
