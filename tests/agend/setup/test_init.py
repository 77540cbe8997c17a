import re
from pathlib import Path

import httpx
import pytest

from agend.config import load, read_env
from agend.control import protocol as control
from agend.setup.first_fleet import BotChat, FirstFleet, name_for
from tests.support.clis import AGEND
from tests.support.console import Document
from tests.support.telegram import ANONYMOUS_ADMIN, BOT_NAME, GROUP, OWNER, STRANGER, TOKEN
from tests.support.terminal import Terminal

CODE = rf"/start@{BOT_NAME} \w+(?=\s)"


@pytest.fixture
def init(agend, telegram):
    return lambda *flags: agend("init", "--telegram-api-root", telegram.url, "--no-start", *flags)


def test_a_newcomer_gets_from_init_to_a_first_answer(home, telegram, model, tmp_path):
    model.script = lambda request: "Hello from the shop."
    (project := tmp_path / "my shop").mkdir()
    telegram.is_forum, telegram.bot_status = False, "member"

    with Terminal([AGEND, "init", "--telegram-api-root", telegram.url]) as terminal:
        terminal.answer("Bot token", "1:wrong")
        terminal.expect("does not know that token")
        terminal.answer("Bot token", f" {TOKEN} ")

        seen_by_the_group = terminal.expect(re.compile(CODE))[0]
        telegram.say(f"/start@{BOT_NAME} 0000000000", user=STRANGER)
        telegram.say(seen_by_the_group, user=ANONYMOUS_ADMIN)
        terminal.expect("Remain Anonymous")
        code = terminal.expect(re.compile(CODE))[0]
        telegram.say(seen_by_the_group, user=STRANGER)
        telegram.say(code)

        terminal.expect("Enable Topics")
        terminal.expect("privacy mode")
        terminal.expect("Waiting for that")
        telegram.migrate(upgraded := GROUP - 1, announce=False)
        telegram.is_forum, telegram.bot_status = True, "administrator"

        terminal.expect(re.compile(r"claude-code \d+\.\d+\S* is ready"))
        terminal.answer("CLI for your agents", "")
        terminal.answer("Language", "en")
        terminal.answer("first project", tmp_path / "absent")
        terminal.answer("first project", f"'{project}' ")

        terminal.expect("Running the fleet")
        topic = telegram.expect_topic("my-shop")
        assert "/plan" in telegram.expect("This is my-shop", topic).text
        telegram.say("hello", topic)
        telegram.expect("Hello from the shop.", topic, timeout=90)
        terminal.type("\x03")
        assert terminal.process.wait(30) == 0

    assert TOKEN not in terminal.text
    assert telegram.sent(topic) == telegram.sent(), "the code reached the fleet"
    assert read_env(home.env_file) == {"AGEND_BOT_TOKEN": TOKEN}
    assert home.env_file.stat().st_mode & 0o777 == 0o600
    config = load(home.config, home)
    assert config.warnings == ()
    assert (config.channel.group_id, config.channel.access.allowed_users) == (
        upgraded,
        (str(OWNER),),
    )
    agent = config.instances["my-shop"]
    assert (agent.topic_id, agent.working_directory) == (topic, project)


def test_a_token_and_one_tap_lead_to_a_first_answer_in_a_private_chat(home, telegram, model, agend):
    model.script = lambda request: "Hello from the shop."

    with Terminal([AGEND, "init", "--telegram-api-root", telegram.url]) as terminal:
        terminal.answer("Bot token", TOKEN)
        link = terminal.expect(re.compile(rf"https://t.me/{BOT_NAME}\?start=(\w+)(?=\s)"))
        telegram.say(f"/start {link[1]}", chat=OWNER)  # what Telegram sends for the tap
        for question in ("CLI for your agents", "Language", "first project"):
            terminal.answer(question, "")
        terminal.expect("Running the fleet")
        telegram.expect("This is my-project", chat=OWNER)
        telegram.say("hello", chat=OWNER)
        answer = telegram.expect("Hello from the shop.", chat=OWNER, timeout=90)
        terminal.type("\x03")
        assert terminal.process.wait(30) == 0

    assert answer.text.startswith("Hello from the shop.") and not answer.silent
    assert not {"createForumTopic", "getChatMember"} & {call.method for call in telegram.calls}
    config = load(home.config, home)
    assert (config.channel.chat_id, config.channel.group_id) == (OWNER, None)
    assert (list(config.instances), config.warnings) == (["my-project"], ())
    assert f"Private, with the user {OWNER}" in agend("doctor").text


def test_a_newcomer_starts_in_the_browser_and_adds_a_bot_beside_the_running_fleet(
    home, telegram, model, agend
):
    model.script = lambda request: "Hello from the shop."

    with Terminal([AGEND, "start", "--or-init"]) as terminal, httpx.Client() as browser:
        terminal.expect("No Telegram for now")
        for question in ("Bot token", "CLI for your agents", "Language", "first project"):
            terminal.answer(question, "")
        link = terminal.expect(re.compile(r"(http://\S+)/enter\S+(?=\s)"))
        page = link[1] + browser.get(link[0]).headers["location"]
        assert page.endswith("/agents/my-project")
        for number, words in enumerate(("/memory add Call me Basil", "the teapot is blue")):
            said = {"id": str(number), "thread": "my-project", "text": words}
            address = page.replace("agents/my-project", "say")
            browser.post(address, json=said, headers={"Origin": link[1]}).raise_for_status()
        telegram.wait_for(lambda: "Hello from the shop." in Document(browser.get(page).text).text)
        report = agend("doctor").text
        assert "✓ Bot: None" in report and "✗" not in report

        flags = ("--token", TOKEN, "--chat-id", OWNER, "--telegram-api-root", telegram.url)
        assert "Restarted." in agend("init", *flags).text
        model.script = lambda request: f"Told: {'Call me Basil' in request.new_text}"
        telegram.say("/new clean", chat=OWNER)  # so that the rule has to be told afresh
        telegram.say("hello", chat=OWNER)
        telegram.expect("Told: True", chat=OWNER, timeout=90)
        assert "the teapot is blue" in browser.get(page).text
        terminal.type("\x03")
        assert terminal.process.wait(30) == 0

    assert load(home.config, home).warnings == ()


def test_doctor_says_that_a_private_chat_must_be_begun_by_its_user(init, agend):
    assert init("--token", TOKEN, "--chat-id", OWNER, "--backend", "codex").status == 0
    assert "tap Start" in agend("doctor").text


def test_flags_answer_every_question_and_another_bots_token_is_kept(init, home, tmp_path):
    home.create()
    home.env_file.write_text("AGEND_BOT_TOKEN=1:other\n")
    result = init(
        *("--token", TOKEN, "--group-id", GROUP, "--owner", OWNER, "--backend", "codex"),
        *("--locale", "zh-tw", "--project", tmp_path, "--name", "商城"),
    )
    assert result.status == 0, result.text
    config = load(home.config, home)
    assert (config.defaults.locale, config.instances["商城"].backend) == ("zh-TW", "codex")
    assert read_env(home.env_file) == {
        "AGEND_BOT_TOKEN": "1:other",
        config.channel.bot_token_env: TOKEN,
    }


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        ((), "give --token"),
        (("--token", "my bot"), "@BotFather"),
        (("--owner", OWNER), "both --group-id and --owner"),
        (("--group-id", GROUP, "--owner", ANONYMOUS_ADMIN), "Give your own"),
        (("--chat-id", OWNER, "--group-id", GROUP), "in place of"),
        (("--no-telegram", "--chat-id", OWNER), "does not go with --chat-id"),
        (("--name", "../up"), "--name"),
        (("--project", "absent"), "Create it first"),
        (("--token", TOKEN, "--group-id", -5, "--owner", OWNER), "Add Members"),
    ],
)
def test_without_a_terminal_a_problem_fails_with_its_remedy(init, home, flags, remedy):
    result = init(*flags)
    assert result.status == 1
    assert remedy in result.text
    assert not home.config.exists()


def test_an_existing_file_is_never_overwritten(init, home):
    home.create()
    home.config.write_text("# mine")
    assert "never overwritten" in init("--token", TOKEN).text
    assert home.config.read_text() == "# mine"


MINE = """\
# my own words
web: {enabled: true}
instances:
  shop:  # the first
    description: Sells
"""


@pytest.fixture
def no_bot(home):
    home.create()
    home.config.write_text(MINE)


def test_a_group_that_is_added_later_brings_a_dispatcher_and_keeps_the_rest(init, home, no_bot):
    result = init("--token", TOKEN, "--group-id", GROUP, "--owner", OWNER)
    assert "Run `agend start`" in result.text
    assert home.config.read_text().startswith(MINE)
    config = load(home.config, home)
    assert (config.channel.group_id, config.channel.access.allowed_users) == (GROUP, (str(OWNER),))
    assert config.instances["general"].general_topic and not config.instances["shop"].general_topic
    assert config.warnings == ()
    assert "never overwritten" in init("--token", TOKEN, "--chat-id", OWNER).text


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (("--no-telegram",), "never overwritten"),
        (("--token", TOKEN, "--chat-id", OWNER, "--name", "other"), "Leave out --name"),
        (("--token", TOKEN, "--group-id", -5, "--owner", OWNER), "Add Members"),
    ],
)
def test_a_bot_that_is_not_added_leaves_no_trace(init, home, no_bot, flags, remedy):
    assert remedy in init(*flags).text
    assert home.config.read_text() == MINE
    assert not home.env_file.exists()


def test_a_bot_is_not_added_if_the_file_would_no_longer_load(init, home, no_bot):
    home.config.write_text(written := MINE + "    channel_id: work\n")
    assert "names no channel" in init("--token", TOKEN, "--chat-id", OWNER).text
    assert home.config.read_text() == written


def test_a_bot_that_is_in_use_is_left_alone(init, home, telegram, monkeypatch):
    telegram.webhook = "https://example.invalid/hook"
    assert "webhook" in init("--token", TOKEN).text
    assert telegram.webhook
    telegram.webhook = ""
    monkeypatch.setattr(control, "LOCK_WAIT_SECONDS", 0)
    with control.exclusive(home):
        assert "already running" in init("--token", TOKEN).text
    assert "getUpdates" not in [call.method for call in telegram.calls]


@pytest.mark.parametrize("folder", ["general", "null", "2024", "a: b #c", "商城 🚀", "..x", "{x}"])
def test_any_folder_gives_a_file_that_loads(home, folder):
    project = Path("/code", folder)
    name = name_for(project)
    fleet = FirstFleet(
        BotChat("T", "http://127.0.0.1:1", GROUP, OWNER), "codex", "en", name, project
    )
    home.create()
    home.config.write_text(fleet.to_yaml())
    config = load(home.config, home)
    assert (list(config.instances), config.warnings) == (["general", name], ())
    assert config.instances[name].working_directory == project
