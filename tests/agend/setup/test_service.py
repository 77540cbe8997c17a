"""No test here reaches a real service manager: `systemctl` is a script that takes notes."""

import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agend.home import Home
from agend.setup import service
from agend.setup.service import Launchd, Systemd, manager_for, program_for

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")


@pytest.fixture
def systemctl(home, tmp_path, monkeypatch):
    script = tmp_path / "bin" / "systemctl"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent))
    return script


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is missing")
def test_systemd_accepts_the_unit_even_with_awkward_paths(home, tmp_path):
    awkward = Home(tmp_path / 'my 100% "$HOME" 家')
    unit = tmp_path / "agend-hermes.service"
    unit.write_text(Systemd(unit.name).definition(program_for(awkward, awkward.config)))
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0
    assert unit.name not in result.stdout + result.stderr
    assert r'my 100%% \"$$HOME\" 家/fleet.yaml"' in unit.read_text()
    assert rf'"AGEND_HOME={tmp_path}/my 100%% \"$HOME\" 家"' in unit.read_text()


def test_the_services_command_runs_in_its_own_environment(home, configure):
    configure()
    agent = plistlib.loads(Launchd("x", home).definition(program_for(home, home.config)).encode())
    command = ["validate" if word == "start" else word for word in agent["ProgramArguments"]]
    output = subprocess.check_output(command, env=agent["EnvironmentVariables"], cwd="/", text=True)
    assert f"{home.config} is valid" in output
    assert set(os.get_exec_path()) <= set(agent["EnvironmentVariables"]["PATH"].split(":"))


@linux_only
def test_install_and_uninstall(agend, configure, home, systemctl, tmp_path):
    configure()
    unit = Path.home() / ".config/systemd/user/agend-hermes.service"
    assert agend("install").status == 0
    assert unit.read_text() == agend("install", "--print").text
    assert agend("uninstall").status == 0
    assert not unit.exists()
    assert home.config.exists()
    assert (tmp_path / "calls").read_text().replace("--user ", "").splitlines() == [
        "daemon-reload",
        f"enable {unit.name}",
        f"restart {unit.name}",
        f"disable --now {unit.name}",
        "daemon-reload",
    ]
    assert "No service is installed" in agend("uninstall").text


@linux_only
def test_a_service_that_could_not_run_is_not_installed(agend, configure, home, systemctl):
    assert "agend init" in agend("install").text
    configure()
    systemctl.write_text("#!/bin/sh\necho Failed to connect to bus >&2; exit 1\n")
    assert "Failed to connect to bus" in agend("install").text
    home.env_file.unlink()
    assert "AGEND_BOT_TOKEN=TOKEN" in agend("install").text
    assert not manager_for(home).file.exists()


@pytest.mark.parametrize(
    ("socket", "kept"),
    [("/run/user/1000/gcr/ssh", True), ("/tmp/ssh-XXab12/agent.4242", False)],
)
@linux_only
def test_the_service_finds_the_logins_of_the_shell(
    agend, configure, systemctl, monkeypatch, socket, kept
):
    configure()
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "KIRO_HOME"):
        monkeypatch.setenv(name, "/logins")
        assert f"{name}=/logins" in agend("install", "--print").text
    monkeypatch.setenv("SSH_AUTH_SOCK", socket)
    assert (socket in agend("install", "--print").text) == kept
    assert ("SSH agent ends" in agend("install").text) != kept


def test_installing_on_a_mac(agend, configure, home, systemctl, tmp_path, monkeypatch):
    launchctl = systemctl.rename(systemctl.with_name("launchctl"))
    shutil.copy(launchctl, caffeinate := launchctl.with_name("caffeinate"))
    launchctl.write_text(
        f'#!/bin/sh\n[ "$1" = bootout ] || [ -e {tmp_path}/gone ] && exit 0\n'
        f": > {tmp_path}/gone; echo 'Bootstrap failed: 5: Input/output error' >&2; exit 5\n"
    )
    monkeypatch.setattr(service, "BOOTSTRAP_RETRY_SECONDS", 0)
    monkeypatch.setattr("agend.cli.service.manager_for", lambda home: Launchd("x", home))
    configure(
        web={"working_directory": "~/Documents/shop"}, api={"working_directory": "~/Documents2"}
    )
    installed = agend("install")
    assert installed.status == 0
    assert f"out of {Path.home()}/Documents/shop. Move" in installed.text
    agent = plistlib.loads(Launchd("x", home).file.read_bytes())
    assert agent["ProgramArguments"][:3] == [str(caffeinate), "-i", sys.executable]
    assert agent["SoftResourceLimits"]["NumberOfFiles"] > 256
    assert "caffeinate" not in agend("install", "--print", "--allow-sleep").text

    launchctl.write_text("#!/bin/sh\necho 'Bootstrap failed: 125' >&2; exit 125\n")
    assert "Bootstrap failed: 125" in agend("install").text


def test_each_home_has_its_own_service(home, tmp_path):
    assert manager_for(home).file != manager_for(Home(tmp_path)).file


def test_bash_completes_an_option(agend):
    ask = 'COMP_WORDS=(agend doctor --to); COMP_CWORD=2; _agend_completion agend; echo "$COMPREPLY"'
    script = agend("completion", "bash").text + ask
    assert subprocess.check_output(["bash", "-c", script], text=True) == "--topics\n"
