import pytest

from agend.messaging.parsing import near_miss, split_command

NOT_PROSE = r"""/42 / /{id} /:id /訂單 ／42 ?id=4 #top .7z ._old :8080 =1 &x (id) [0] * %20 \x ~ +1
@2 @home @fleet_bot/42 @robot.example é""".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("/steer use blue", ("steer", "use blue")),
        ("/Steer@fleet_bot\nuse\nblue ", ("steer", "use\nblue")),
        ("／ｓｔｅｅｒ　改用藍色", ("steer", "改用藍色")),
        ("/steer改用藍色", ("steer", "改用藍色")),
        ("  /status", ("status", "")),
        ("/review-pr 12", ("review-pr", "12")),
        ("/usr/bin/env is missing", None),
        ("/new.py is empty", None),
        ("/plugin:skill now", None),
        ("/cancel!", ("cancel", "!")),
        ("/steer: use blue", ("steer", ": use blue")),
        ("/steer：改用 src/a.py", ("steer", "：改用 src/a.py")),
        ("/steer /api/v2 instead", ("steer", "/api/v2 instead")),
        *((f"/cancel{rest} returns a 500", None) for rest in NOT_PROSE),
        ("/ 2", None),
        ("see /help", None),
    ],
)
def test_a_command_is_told_from_a_message(typed, expected):
    assert split_command(typed) == expected


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("canel", "cancel"),
        ("cancell", "cancel"),
        ("cancek", "cancel"),
        ("stauts", "status"),
        ("nwe", "new"),
        ("review", None),
        ("clear", None),
        ("init", None),
    ],
)
def test_only_one_slip_makes_a_near_miss(typed, meant):
    assert near_miss(typed, ["cancel", "status", "new", "steer", "help"]) == meant
