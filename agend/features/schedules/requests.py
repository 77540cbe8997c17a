"""What `agend schedule` asks."""

from adapters.session import Json
from agend.control.server import ControlServer
from agend.features.schedules.editor import ScheduleChanges, ScheduleEditor


def install(server: ControlServer, editor: ScheduleEditor) -> None:
    def listed(params: Json) -> list[Json]:
        wanted = params["target"]
        return [one.to_json() for one in editor.schedules.all() if wanted in (None, one.target)]

    def add(params: Json) -> Json:
        return editor.create(ScheduleChanges(**params["changes"])).to_json()

    def update(params: Json) -> Json:
        return editor.update(params["id"], ScheduleChanges(**params["changes"])).to_json()

    server.requests["schedule.list"] = listed
    server.requests["schedule.add"] = add
    server.requests["schedule.update"] = update
    server.requests["schedule.run"] = lambda params: editor.run(params["id"]).to_json()
    server.requests["schedule.delete"] = lambda params: editor.delete(params["id"]).to_json()
