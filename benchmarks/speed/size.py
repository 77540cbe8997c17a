"""The bytes that AgEnD adds to each model request."""

from contextlib import closing

from adapters.session import Access, Launch, Permissions, SessionSpec
from benchmarks.speed.bare import BARE
from benchmarks.stage import UNSANDBOXED, report, stage
from tests.support.fleet import FleetUnderTest


def request_size() -> None:
    for backend in BARE:
        with stage() as fleet:
            ours, floor = first_request_bytes(fleet, backend)
        result = f"{ours - floor:+,}; bare CLI {floor:,}"
        report(f"Bytes added to a request: {backend}", result)


def first_request_bytes(fleet: FleetUnderTest, backend: str) -> tuple[int, int]:
    """Through AgEnD, and from the bare CLI in the same directory."""
    fleet.start(UNSANDBOXED, web={"backend": backend})
    ours = fleet.chat("web", "Hello ours")
    fleet.model.script = lambda request: "OK"
    spec = SessionSpec(fleet.directory("web"), access=Access(Permissions.FULL))
    with closing(BARE[backend](Launch(fleet.env), spec)) as bare:
        bare.turn("Hello bare")
    floor = next(request for request in fleet.model.requests if "Hello bare" in request.new_text)
    return ours.size, floor.size
