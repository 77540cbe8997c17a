"""A day's first job under the shipped permissions: install, edit, test, commit and push."""

import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from adapters.scripted.script import Reply, Shell, WriteFile

WHEEL = {
    "vat.py": "RATE = 5\n",
    "vat-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: vat\nVersion: 1\n",
    "vat-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "vat-1.dist-info/RECORD": "",
}
PRICE = "import sys\nsys.path.append('deps')\nimport vat\nassert 100 + vat.RATE == 105\n"
# Claude Code's sandbox lets only its proxy out, and exempts local addresses from the proxy.
AS_IF_REMOTE = "no_proxy= NO_PROXY="


class Forge(SimpleHTTPRequestHandler):
    """A package index, from a folder, and Git's HTTP protocol for pushing to `shop.git` in it."""

    def do_GET(self):
        if not self.path.endswith("service=git-receive-pack"):
            return super().do_GET()
        return self.answer(
            "advertisement", b"001f# service=git-receive-pack\n0000", "--advertise-refs"
        )

    def do_POST(self):
        self.answer("result", b"")

    def answer(self, kind, opening, *options):
        command = ["git", "receive-pack", "--stateless-rpc", *options, "shop.git"]
        pack = self.rfile.read(int(self.headers.get("content-length", 0)))
        body = opening + subprocess.check_output(command, input=pack, cwd=self.directory)
        self.send_response(200)
        self.send_header("content-type", f"application/x-git-receive-pack-{kind}")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def forge(tmp_path):
    (index := tmp_path / "forge/simple/vat").mkdir(parents=True)
    with zipfile.ZipFile(index / "vat-1-py3-none-any.whl", "w") as wheel:
        for name, text in WHEEL.items():
            wheel.writestr(name, text)
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "forge/shop.git"], check=True)
    handler = partial(Forge, directory=tmp_path / "forge")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def tmp_path(tmp_path):
    """The project, AgEnD's home and the person's all lie in a folder that reads as a glob."""
    (folder := tmp_path / "[2026] 店").mkdir()
    return folder


def git(folder, *arguments):
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True)


def install(work, forge):
    """Gives the project its script, and returns the step that runs it."""
    options = f"--disable-pip-version-check --retries 0 -i {forge}/simple --target deps"
    (work / "install.sh").write_text(
        f"{AS_IF_REMOTE} {sys.executable} -m pip install {options} vat"
    )
    return Shell("sh install.sh", network=True)


@pytest.mark.parametrize(
    "agent",
    [{"backend": "claude-code"}, {"backend": "codex"}, {"backend": "codex", "model": "gpt-5.5"}],
    ids=["claude-code", "codex in code mode", "codex with direct tools"],
)
def test_a_job_takes_one_approval_to_install_and_one_to_push(fleet, forge, agent):
    fleet.start(web=agent)
    work = fleet.directory("web")
    git(work, "remote", "add", "origin", f"{forge}/shop.git")
    (work / ".gitignore").write_text("deps\n")
    push = "git push origin HEAD:main"

    def push_again_if_told_how(request):
        return Shell(push, network=True) if "never has network" in request.new_text else "Pushed."

    fleet.on(
        "add VAT",
        Reply(("I'll install `vat` first.", install(work, forge))),
        WriteFile(str(work / "price.py"), PRICE),
        Shell(f"cat '{fleet.home}/.env'"),
        Shell(f"{sys.executable} price.py && git add -A && git commit -qm 'Add VAT'"),
        Reply(("Tests pass. Pushing.", Shell(push, escalate=True))),
        push_again_if_told_how,
        "Pushed.",
    )
    fleet.say("web", "add VAT")

    fleet.press(fleet.expect("web", "Uses the network", button="Allow once"), "Allow once")
    fleet.press(fleet.expect("web", push, button="Allow once"), "Allow once")

    fleet.expect("web", "Pushed.")
    remote = fleet.root / "forge/shop.git"
    pushed = git(remote, "ls-tree", "--name-only", "main").split()
    assert pushed == [".gitignore", "install.sh", "price.py"]
    assert len([text for text in fleet.shown("web") if "🔐" in text]) == 2
    shown = "\n".join(fleet.shown("web"))
    assert ("Runs outside the sandbox" in shown) == (agent["backend"] == "claude-code")
    assert "dangerously" not in shown and "you were not asked" not in shown
    assert "cache has been disabled" not in fleet.requests()[-1].text  # pip's, if it is read-only
    assert "AGEND_BOT_TOKEN=" not in fleet.requests()[-1].text


def test_a_push_that_codex_keeps_asking_for_wrongly_is_shown_with_a_remedy(fleet, forge):
    fleet.start(web={})
    work = fleet.directory("web")
    git(work, "remote", "add", "origin", f"{forge}/shop.git")
    push = "git push -u origin feature"
    commit = Shell("git switch -c feature && git commit --allow-empty -m Work")
    fleet.on("push it", commit, *[Shell(push, escalate=True)] * 2, "You rejected the push.")
    fleet.say("web", "push it")

    assert push in fleet.expect("web", "ask for network access and try again").text
    fleet.expect("web", "You rejected the push.")

    track = "git branch -u origin/feature"
    assert "`git branch -u` alone" in fleet.requests()[-1].text
    fleet.on("try again", Shell(push, network=True), Shell(track, escalate=True), "Pushed.")
    fleet.say("web", "ask for network access and try again")
    for command in push, track:
        fleet.press(fleet.expect("web", command, button="Allow once"), "Allow once")
    fleet.expect("web", "Pushed.")
    assert git(work, "config", "branch.feature.remote") == "origin\n"


def test_allow_network_installs_without_asking(fleet, forge):
    fleet.start({"allow_network": True}, web={})
    fleet.on("add VAT", install(fleet.directory("web"), forge), "Installed.")
    fleet.say("web", "add VAT")

    fleet.expect("web", "Installed.")
    assert (fleet.directory("web") / "deps/vat.py").exists()
