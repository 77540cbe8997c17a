"""Orders of frames that the real CLI gives only by a race."""

from adapters.claude.turn import ClaudeTurn
from adapters.events import Cause, Failure, Outcome, TurnEnded

INIT = {"type": "system", "subtype": "init"}


def lifecycle(uuid, state):
    return {"type": "command_lifecycle", "command_uuid": uuid, "state": state}


def follow(turn, *frames):
    return [event for frame in frames for event in turn.follow(frame)]


def test_a_run_that_the_cli_began_first_does_not_end_the_prompts_turn():
    turn = ClaudeTurn(0, queued={"prompt": None})
    follow(turn, INIT, lifecycle("prompt", "queued"))
    turn.end_run({"result": "The survey is done."}, None)
    assert not turn.is_over
    follow(turn, lifecycle("prompt", "started"), INIT)
    turn.end_run({"result": "Your answer."}, None)
    assert turn.is_over
    assert turn.ending() == TurnEnded(Outcome.COMPLETED, "The survey is done.\n\nYour answer.")


def test_a_steer_cancelled_between_two_runs_leaves_the_first_answer_standing():
    turn = ClaudeTurn(0, queued={"steer": "s1"}, running=True)
    turn.end_run({"result": "Built."}, None)
    assert follow(turn, lifecycle("steer", "cancelled")) == []
    assert turn.is_over
    assert turn.ending() == TurnEnded(Outcome.COMPLETED, "Built.")


def test_a_crash_in_the_second_run_keeps_the_first_answer():
    turn = ClaudeTurn(0, queued={"steer": "s1"}, running=True)
    turn.end_run({"result": "Built."}, None)
    turn.cut_off(crash := Failure(Cause.CRASHED))
    assert turn.ending() == TurnEnded(Outcome.FAILED, "Built.", crash)
