from agend.features.context.gatekeeper import MAX_HISTORY_CHARS, update_files
from agend.fleet.events import TurnFinished
from reflection.gatekeeper.history import HistoryTurn


def test_a_full_history_starts_again_with_its_decisions_and_open_tasks(tmp_path):
    first = HistoryTurn("USER", "Never log tokens. We chose Redis. TODO: write the runbook.")
    filler = [HistoryTurn("ASSISTANT", "x" * (MAX_HISTORY_CHARS // 50))] * 50
    update_files(tmp_path, [], [first, *filler], str)
    update_files(tmp_path, [], [HistoryTurn("USER", "Go on.")], str)
    assert (tmp_path / "history.txt").stat().st_size < MAX_HISTORY_CHARS / 10
    assert first.text in (tmp_path / "history.old.txt").read_text()
    summary = (tmp_path / "current-summary.md").read_text()
    assert "- Never log tokens.\n- We chose Redis." in summary
    assert "## Pendencies and next steps\n- TODO: write the runbook." in summary


def test_a_damaged_history_is_kept_aside_and_the_summary_takes_its_place(tmp_path):
    (tmp_path / "history.txt").write_bytes(b"USER: \xff")
    update_files(
        tmp_path, [HistoryTurn("SYSTEM", "Decisions:\n- Redis")], [HistoryTurn("USER", "Hi")], str
    )
    assert (tmp_path / "history.old.txt").read_bytes() == b"USER: \xff"
    assert "Redis" in (tmp_path / "current-summary.md").read_text()


async def test_each_turn_starts_afresh_from_the_briefing_even_after_a_cancel(fleet):
    await fleet.start(context={"mode": "gatekeeper"})
    fleet.app.bus.subscribe(
        TurnFinished, lambda _: fleet.db.after_commit(lambda: fleet.say("web", "/cancel"))
    )
    for text in ("We chose Redis.", "Go on."):
        fleet.say("web", text)
        await fleet.idle()
    (first, _), (second, prompt) = fleet.script.prompts
    assert first.id != second.id
    assert "- We chose Redis." in prompt.context
    assert "USER: We chose Redis." in prompt.context
