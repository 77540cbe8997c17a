import asyncio
import shutil

import pytest

from adapters.events import ApprovalRequested, Category, ToolStarted, TurnStarted
from adapters.session import Prompt, ToolCall
from agend.services.changes import closing, problems, stores, tracker
from agend.snapshots import index, scan
from agend.snapshots.store import SnapshotStore
from tests.support.memory_backend import Gate, Run, Sh
from tests.support.memory_fleet import SECRET, labels
from tests.support.trees import tree_of

REPOSITORY = "git init -qb main; echo 1 > a; echo .env > .gitignore; git add .; git commit -qm a"


@pytest.fixture(autouse=True)
async def started(fleet):
    beside = {"working_directory": str(fleet.directory("web"))}
    await fleet.start({"web": {}, "api": beside, "kiro": {"backend": "kiro-cli"}})


async def undo(fleet, name="web"):
    """The card, and what Restore answered."""
    card = await fleet.answer_to(name, "/undo")
    return card.text, (await fleet.answer_to_press(card, "Restore")).text


def files(fleet, name="web"):
    return {
        path: entry[1].decode() for path, entry in tree_of(fleet.directory(name)).items() if entry
    }


def digest(fleet):
    return fleet.channel.views[-1]


async def test_only_a_turn_that_changed_files_has_a_line_and_buttons(fleet):
    async def read(session):
        await session.spec.gate(ToolCall("Read", read_only=True))

    await fleet.turn("web", "talk", read)
    assert not any(fleet.home.snapshots.iterdir())
    await fleet.turn("web", "look", Sh("ls"))
    assert labels(digest(fleet)) == []
    assert "No turn has changed a file" in (await fleet.answer_to("web", "/undo")).text
    await fleet.turn("web", "write", Sh("seq 3 > a"))
    assert digest(fleet).text.endswith("\n1 file, +3 −0")
    assert labels(digest(fleet)) == ["Diff", "Undo"]


async def test_the_answer_does_not_wait_for_the_closing_snapshot_but_the_next_call_does(
    fleet, monkeypatch
):
    slow, take, second = Gate(), SnapshotStore.take, Run("true")

    async def slow_down(_):
        monkeypatch.setattr(SnapshotStore, "take", lambda one: after(slow, take(one)))

    async def after(gate, work):
        await gate()
        return await work

    fleet.on("first", Sh("touch a"), slow_down, "Answered.")
    fleet.on("second", second, "Again.")
    fleet.say("web", "first")
    await fleet.expect("web", "Answered.")
    fleet.say("web", "second")
    await fleet.until(lambda: fleet.prompts("second") and slow.reached.is_set())
    await asyncio.sleep(0.05)
    assert not second.ran
    slow.open()
    await fleet.expect("web", "Again.")


async def test_later_changes_are_named_and_left_alone(fleet):
    fleet.sh("web", "echo old | tee mine theirs plain")
    await fleet.turn("web", "rewrite", Sh("echo new | tee mine theirs plain"))
    fleet.sh("web", "echo person > mine")
    await fleet.turn("api", "too", Sh("echo api > theirs"))
    card = await fleet.answer_to("web", "/undo")
    assert (
        "Changes back:\n• plain\n\n✋ Changed since, or by someone else, so left alone:"
        in card.text
    )
    fleet.sh("web", "echo just now > plain")
    result = await fleet.answer_to_press(card, "Restore")
    assert result.text.startswith("Nothing was restored.")
    assert "• mine\n• plain\n• theirs" in result.text
    assert files(fleet) == {"mine": "person\n", "theirs": "api\n", "plain": "just now\n"}


async def test_what_another_agent_did_during_the_turn_is_not_undone_with_it(fleet):
    web, api = Gate(), Gate()
    fleet.on("long job", Sh("touch web1"), web, Sh("touch web2"), "Done.")
    fleet.say("web", "long job")
    await web.reached.wait()
    fleet.on("within", Sh('python3 -c \'open("api1", "w")\''), "Within.")
    fleet.on("beyond", Sh("echo > api2"), api, "Beyond.")
    fleet.say("api", "within")
    fleet.say("api", "beyond")
    await api.reached.wait()
    web.open()
    await fleet.expect("web", "Done.")
    card = await fleet.answer_to("web", "/undo")
    api.open()
    assert "left alone:\n• api1\n• api2" in card.text
    assert "api worked here at the same time" in card.text
    await fleet.answer_to_press(card, "Restore")
    assert set(files(fleet)) == {"api1", "api2"}


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("git commit -qam b", "To return to the commit before it: git reset {commit}"),
        ("git switch -qc other", "the repository was on main ({commit})"),
        ("rm -rf .git", "in no snapshot (ignored, too large, or a repository):\n• .git"),
        ("git clean -qfdx", "in no snapshot (ignored, too large, or a repository):\n• .env"),
        ("echo KEY=broken > .env", "or a repository):\n• .env"),
        ("git init -q --bare ../up && git -C . push -q ../up main", "called git push"),
        ("echo x > ../beyond", "Changed outside the folder, and not taken back:\n• "),
    ],
)
async def test_it_says_what_it_cannot_take_back(fleet, script, said):
    fleet.sh("web", f"{REPOSITORY}; touch .env")
    commit = fleet.sh("web", "git rev-parse HEAD")[:10]
    await fleet.turn("web", "go wild", Sh("echo 2 > a"), Sh(script))
    card, result = await undo(fleet)
    assert said.format(commit=commit) in card
    assert said.format(commit=commit) in result
    assert files(fleet)["a"] == "1\n"


async def test_a_turn_that_only_committed_has_nothing_to_restore(fleet):
    fleet.sh("web", REPOSITORY)
    await fleet.turn("web", "edit", Sh("echo 2 > a"))
    await fleet.turn("web", "commit", Sh("git commit -qam b"), Run("echo x > ../refused"))
    card = await fleet.answer_to("web", "/undo")
    assert ("git reset" in card.text, "outside" in card.text) == (True, False)
    assert labels(card) == ["Earlier turn"]
    assert "Undo “edit”" in (await fleet.answer_to_press(card, "Earlier turn")).text


async def test_a_file_that_only_ceased_to_be_ignored_is_not_removed(fleet):
    fleet.sh("web", "printf '.env\\nlib/\\n' > .gitignore; mkdir lib; echo mine | tee .env lib/x")
    before = files(fleet)
    await fleet.turn("web", "tidy", Sh("rm .gitignore"))
    assert digest(fleet).text.endswith("1 file, +0 −2")
    await undo(fleet)
    assert files(fleet) == before


async def test_turns_are_undone_one_after_another_and_redone_in_turn(fleet):
    for number in "123":
        await fleet.turn("web", f"job {number}", Sh(f"echo {number} > a"))
    original, forks = fleet.agent("web").conversation, fleet.script.history("claude-code").forks
    await undo(fleet)
    for left, conversation in (({"a": "1\n"}, "fork-2"), ({}, None)):
        fleet.now += 1
        card = await fleet.answer_to("web", "/undo")
        assert "Take back the undo" in card.text
        await fleet.answer_to_press(await fleet.answer_to_press(card, "Earlier turn"), "Restore")
        assert (files(fleet), fleet.agent("web").conversation.session_id) == (left, conversation)
    assert [source for source, _ in forks] == [original.session_id, "fork-1"]
    for _ in range(3):
        await fleet.answer_to_press(await fleet.answer_to("web", "/redo"), "Restore")
    assert (files(fleet), fleet.agent("web").conversation) == ({"a": "3\n"}, original)
    assert "Nothing has been undone" in (await fleet.answer_to("web", "/redo")).text
    await fleet.turn("web", "next")
    assert "undid" not in fleet.prompts("next")[0].context


async def test_undoing_a_first_turn_does_not_bring_it_back_as_a_summary(fleet):
    await fleet.turn("web", "paint the walrus", Sh("touch a"))
    await undo(fleet)
    await fleet.turn("web", "next")
    assert "walrus" not in fleet.prompts("next")[0].context


@pytest.mark.parametrize(("name", "talks_on"), [("web", True), ("kiro", False)])
async def test_a_conversation_that_cannot_go_back_is_told_once(fleet, name, talks_on):
    await fleet.turn(name, "hello")
    await fleet.turn(name, "paint it", Sh("touch a"))
    if talks_on:
        await fleet.turn(name, "why did you")
    session = fleet.agent(name).conversation.session_id
    card, _ = await undo(fleet, name)
    await fleet.restart()
    await fleet.turn(name, "first after")
    await fleet.turn(name, "second after")
    assert "the agent is told" in card
    assert "undid your turn on the request “paint it”" in fleet.prompts("first after")[0].context
    assert "undid" not in fleet.prompts("second after")[0].context
    assert (files(fleet, name), fleet.agent(name).conversation.session_id) == ({}, session)


async def test_a_cli_without_a_hook_gets_its_snapshot_while_the_model_thinks(fleet):
    async def unannounced(_):
        await fleet.until(fleet.app.changes.records.unfinished)
        fleet.sh("kiro", "rm a")

    fleet.sh("kiro", "echo 1 > a")
    await fleet.turn("kiro", "go", unannounced)
    await undo(fleet, "kiro")
    assert files(fleet, "kiro") == {"a": "1\n"}


@pytest.mark.parametrize("ending", ["cancel", "restart"])
async def test_a_turn_that_never_finished_can_be_undone(fleet, ending):
    fleet.sh("web", "echo 1 > a")
    fleet.on("wreck", Sh("rm a"), gate := Gate())
    fleet.say("web", "wreck")
    await gate.reached.wait()
    assert "/cancel" in fleet.say("web", "/undo").text
    if ending == "cancel":
        fleet.say("web", "/cancel")
        await fleet.expect("web", "Cancelled")
    else:
        await fleet.restart()
    await undo(fleet)
    assert files(fleet) == {"a": "1\n"}


async def test_a_directory_that_is_too_large_gets_one_notice_until_it_shrinks(fleet, monkeypatch):
    monkeypatch.setattr(scan, "MAX_NEW_FILES", 3)
    fleet.sh("web", "mkdir big; cd big; touch 1 2 3 4")
    for _ in range(2):
        await fleet.turn("web", "work", step := Run("true"))
        await fleet.restart()
    assert step.ran
    assert len([one for one in fleet.shown("web") if "too large" in one.text]) == 1
    assert "too large" in (await fleet.answer_to("web", "/undo")).text
    await fleet.turn("web", "ignore it", Sh("echo big > .gitignore"))
    fleet.now += problems.RETRY_SECONDS + 1
    await fleet.turn("web", "work", Run("true"))
    await fleet.until(lambda: not fleet.agent("web").store.get(problems.PROBLEM))
    await fleet.turn("web", "work", Sh("rm .gitignore; touch 1 2 3 4"))
    card, _ = await undo(fleet)
    assert "too many new files" in card
    assert ".gitignore" in files(fleet)


async def test_a_home_folder_and_an_agent_that_opted_out_take_none(fleet):
    home = {"working_directory": fleet.env["HOME"]}
    ours = {"working_directory": str(fleet.home.root)}
    fleet.configure({"web": {"snapshots": False}, "api": home, "kiro": ours})
    for name in ("web", "api", "api", "kiro"):
        await fleet.turn(name, "work", Run("true"))
    assert not any(fleet.home.snapshots.iterdir())
    assert len([one for one in fleet.posted if "no /undo" in one.text]) == 2
    assert "snapshots: false" in (await fleet.answer_to("web", "/undo")).text


async def test_agends_own_home_is_never_part_of_a_snapshot(fleet):
    shutil.rmtree(fleet.root / "home")
    fleet.app.changes.problems.user_home = fleet.root.parent / "elsewhere"
    fleet.configure({"web": {"working_directory": str(fleet.root)}})
    await fleet.turn("web", "work", Sh("touch a"))
    assert digest(fleet).text.endswith("1 file, +0 −0")


async def test_old_and_surplus_snapshots_go_and_their_buttons_say_so(fleet, monkeypatch):
    monkeypatch.setattr(stores, "KEPT_CHANGES", 3)
    digests = []
    for number in range(5):
        await fleet.turn("web", "work", Sh(f"head -c 100000 /dev/urandom > a; : {number}"))
        digests.append(digest(fleet))
        fleet.now += 1
    kept = fleet.app.changes.stores

    async def remaining():
        await kept.tidy()
        toasts = [fleet.press(one, "Undo") for one in digests]
        await fleet.idle()
        return ["no longer kept" not in toast for toast in toasts]

    assert await remaining() == [False, False, True, True, True]
    monkeypatch.setattr(stores, "MAX_STORE_BYTES", 250_000)
    assert await remaining() == [False] * 4 + [True]
    assert await kept.of(fleet.directory("web").resolve()).size() < 250_000
    fleet.now += 8 * 86_400
    fleet.sh("web", f"touch -t 200001010000 {fleet.home.snapshots}/*/latest")
    assert await remaining() == [False] * 5
    assert not any(fleet.home.snapshots.iterdir())


async def test_no_secret_is_stored_with_a_change_or_shown_on_its_card(fleet):
    await fleet.turn("web", f"use {SECRET}", Sh(f"touch {SECRET}.txt; echo > ../{SECRET}"))
    card, result = await undo(fleet)
    assert SECRET not in card + result + fleet.dump()


async def test_the_only_copy_of_an_ignored_or_large_file_is_left_alone(fleet, monkeypatch):
    monkeypatch.setattr(scan, "MAX_SAVED_BYTES", 99)
    monkeypatch.setattr(closing, "MAX_SAVED_BYTES", 99)
    fleet.sh("web", "mkdir -p app/uploads; echo /app/uploads > .gitignore; echo 1 | tee app/a log")
    fleet.sh("web", "echo photo > app/uploads/p; touch -t 200001010000 app/a app/uploads/p")
    await fleet.turn("web", "rename", Sh("mv app server; seq 99 >> log; touch new"))
    card, _ = await undo(fleet)
    assert "no snapshot had:\n• log\n• server/uploads/p" in card
    assert set(files(fleet)) == {".gitignore", "app/a", "log", "server/uploads/p"}


async def test_a_file_that_comes_to_be_ignored_is_not_taken_for_deleted(fleet):
    async def rules_catch_up(_):
        fleet.sh("web", "echo data > .gitignore")
        await fleet.app.changes.stores.of(fleet.directory("web")).follow_ignore_rules()

    fleet.sh("web", "echo precious > data")
    await fleet.turn("web", "work", Run("true"), rules_catch_up)
    await undo(fleet)
    await undo(fleet)
    assert set(files(fleet)) == {".gitignore", "data"}


async def test_what_one_agent_wipes_of_anothers_running_turn_comes_back(fleet):
    fleet.sh("web", REPOSITORY)
    fleet.on("write", Sh("echo work | tee new.py a"), gate := Gate())
    fleet.say("api", "write")
    await gate.reached.wait()
    fleet.on("tidy", Sh("git reset -q --hard && git clean -qfd"), "Tidy.")
    fleet.say("web", "tidy")
    await fleet.expect("web", "Tidy.")
    card = await fleet.answer_to("web", "/undo")
    gate.open()
    await fleet.answer_to_press(card, "Restore")
    assert (files(fleet)["new.py"], files(fleet)["a"]) == ("work\n", "work\n")


async def test_a_turn_of_file_tools_alone_owns_only_their_files(fleet):
    async def both_write(_):
        fleet.sh("web", "touch its thesis.md")

    await fleet.turn("web", "write", Run(writes="its"), both_write)
    card, _ = await undo(fleet)
    assert "left alone:\n• thesis.md" in card
    assert set(files(fleet)) == {"thesis.md"}


async def test_background_work_is_closed_when_it_ends(fleet, monkeypatch):
    monkeypatch.setattr(tracker, "REPORT_SECONDS", 0)
    await fleet.turn("web", "hello")
    await Sh("touch late")(fleet.session("web"))
    await fleet.until(lambda: not fleet.app.changes.is_changing(fleet.agent("web")))
    card, _ = await undo(fleet)
    assert "done in the background" in card


async def test_a_closing_snapshot_that_fails_is_taken_later(fleet, monkeypatch):
    async def fill_the_disk(_):
        monkeypatch.setattr(index, "SPARE_DISK_BYTES", 2**60)

    fleet.sh("web", "echo 1 > a")
    await fleet.turn("web", "wreck", Sh("rm a; echo x > b"), fill_the_disk)
    assert "No space left" in (await fleet.answer_to("web", "/undo")).text
    monkeypatch.undo()
    await undo(fleet)
    assert files(fleet) == {"a": "1\n"}


async def test_tidying_at_any_moment_spares_the_running_turns_snapshots(fleet, monkeypatch):
    kept, take, tidyings = fleet.app.changes.stores, SnapshotStore.take, []
    monkeypatch.setattr(stores, "MAX_STORE_BYTES", 0)

    async def take_while_tidying_waits(one):
        snapshot = await take(one)
        tidyings.append(asyncio.create_task(kept.tidy()))
        await asyncio.sleep(0)
        return snapshot

    async def let_it_tidy(_):
        await tidyings[0]

    monkeypatch.setattr(SnapshotStore, "take", take_while_tidying_waits)
    fleet.sh("web", "echo 1 > a")
    await fleet.turn("web", "wreck", Sh("rm a"), let_it_tidy)
    await tidyings[1]
    await undo(fleet)
    assert files(fleet) == {"a": "1\n"}


async def test_what_the_person_writes_while_a_card_waits_stays_theirs(fleet):
    async def wipe(_):
        fleet.sh("web", "rm draft; echo agent > b")

    fleet.sh("web", "echo 1 | tee a b c")
    asks = Run("wipe", asks=ApprovalRequested("r", "Bash", detail="wipe"))
    fleet.on("clean", Sh("echo agent > c"), asks, wipe, "Done.")
    fleet.say("web", "clean")
    card = await fleet.expect("web", "wants to")
    await asyncio.sleep(tracker.LONG_WAIT_SECONDS)
    fleet.sh("web", "echo mine | tee a b draft")
    await fleet.answer_to_press(card, "Allow once")
    await undo(fleet)
    assert files(fleet) == {"a": "mine\n", "b": "mine\n", "c": "1\n", "draft": "mine\n"}


async def test_an_old_button_says_how_things_stand_and_the_summary_hears_of_the_undo(fleet):
    fleet.sh("web", "seq 50 > a")
    await fleet.turn("web", "rename the hippo module", Sh("mv a b"))
    first = digest(fleet)
    assert first.text.endswith("1 file, +0 −0")
    await fleet.turn("web", "edit it", Sh("echo >> b"))
    assert "undo that first" in (await fleet.answer_to_press(first, "Undo")).text
    await undo(fleet)
    await fleet.answer_to_press(await fleet.answer_to_press(first, "Undo"), "Restore")
    again = await fleet.answer_to_press(first, "Undo")
    assert (again.text, labels(again)) == ("That turn is undone already.", ["Redo"])
    assert "↩️ Undone" in fleet.say("web", "/status").text
    await fleet.turn("web", "/new")
    assert "undid the work on “rename the hippo module”" in fleet.script.queries[-1].text


async def test_a_turn_that_only_reports_background_work_has_the_buttons_for_it(fleet):
    await fleet.turn("web", "hello")
    session = fleet.session("web")
    await Sh("touch late")(session)
    session.emit(TurnStarted())
    await session.send(Prompt("the sub-agent has finished"))
    await fleet.until(lambda: fleet.channel.views and labels(digest(fleet)) == ["Diff", "Undo"])


async def test_what_another_call_writes_while_a_card_waits_is_still_undone(fleet):
    async def both(session):
        asks = Run("ask", asks=ApprovalRequested("r", "Bash", detail="ask"))
        waiting = asyncio.create_task(asks(session))
        await fleet.expect("web", "wants to")
        session.emit(ToolStarted("beside", "Bash", Category.COMMAND))
        await asyncio.sleep(tracker.LONG_WAIT_SECONDS)
        fleet.sh("web", "echo agent > a")
        fleet.press(fleet.posted[-1], "Allow once")
        await waiting

    fleet.sh("web", "echo 1 > a")
    await fleet.turn("web", "work", both)
    await undo(fleet)
    assert files(fleet) == {"a": "1\n"}


@pytest.mark.parametrize("path", ["a\0b", "x" * 5000, "loop/a"])
async def test_no_path_that_a_call_names_stops_it(fleet, path):
    fleet.sh("web", "ln -s loop loop")
    calls = Run(writes=path), Run(f"echo > ~nobody-at-all/{path}")
    await fleet.turn("web", "write", *calls)
    assert [call.ran for call in calls] == [True, True]
