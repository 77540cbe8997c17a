import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adapters.session import ToolCall
from memory.guards.guard import Guard
from memory.guards.matching import matching


def covers(pattern: str, line: str) -> bool:
    return bool(matching([Guard(command=pattern)], ToolCall("Bash", line), Path("/srv/shop")))


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_pasted_space_in_a_guard_parts_its_words(space):
    assert covers(f"git{space}stash{space}drop", "git stash drop")


# Bash itself says which of these push.
LINES = [
    "git push",
    "git -C app push",
    "git -c user.name=push --no-pager push origin",
    "git --git-dir=.git --work-tree . push",
    "git $OPTIONS push",
    'options=(-C .); git "${options[@]}" push',
    "cd . && git push",
    "false || git push &\nwait",
    "bash -c 'git push'",
    "bash -eo pipefail -c \"sh -c 'git push'\"",
    "bash -c 'git \"$@\"' _ push",
    "./bin/git push",
    "A=1 B='x y' git push",
    "env -u A B=1 nice -n 5 nohup git push",
    "command git push",
    "exec git push",
    "time git push",
    "time { git push; }",
    "! git push",
    "echo origin | xargs -n 1 git push",
    "echo a | xargs -I{} sh -c 'git push {}'",
    "find . -maxdepth 0 -exec git -C {} push \\;",
    "eval git push",
    "eval 'cd .; git push'",
    "trap 'git push' EXIT",
    "(git push)",
    "{ git push; } 2>&1 | tail -1",
    "out=$(git push 2>&1)",
    'echo "Done: $(git push)"',
    "echo `git push`",
    'echo "${A:-$(git push)}"',
    "cat <(git push)",
    '[ -z "$(git push)" ]',
    "export A=$(git push)",
    "for r in a b; do git push $r; done",
    "for r in $(git push); do :; done",
    "for ((i = 0; i < 1; i++)); do git push; done",
    "until git push; do :; done",
    "if [[ a < b ]]; then git push; fi",
    "[ -d . ]\ngit push",
    'cat <<EOF\n"$(sh -c "git push")"\nEOF',
    "a=$(echo == Ship; git push)",
    "echo ==\ngit push",
    "case a in a) git push ;; esac",
    "ship() { git push; }; ship",
    "function ship { git push; }\nship",
    'run() { echo "+ $*"; "$@"; }; run git push',
    'g() { git -C . "$@"; }; g push',
    "bash <<EOF\ngit push\nEOF",
    "bash -s a <<-'EOF'\n\techo 'a'\n\tgit push\n\tEOF",
    "cat <<'EOF' | sh\ngit push\nEOF",
    "sh <<< 'git push'",
    "sh >log <<< 'git push'",
    "echo 'git push' | bash",
    "printf '%s\\n' 'cd .' 'git push' | sh",
    "(echo cd; echo git push) | sh",
    "bash <(echo git push)",
    'eval "$(echo git push)"',
    "bash -c \"$(cat <<'EOF'\ngit push\nEOF\n)\"",
    "$(command -v git) push",
    "G=$(which git); $G push",
    'G=git; "$G" push',
    'CMD="git push"; $CMD',
    'CMD="git push"; bash -c "cd . && $CMD"',
    "${GIT:-git} push",
    "\"git\" 'push'",
    "\\git pu''sh",
    "git $'push'",
    "echo a\n\\git push",
    "git \\\n  push",
    "git pu\\\nsh",
    "echo a\n\\\ngit push",
    "git 2>/dev/null push",
    ">log git push",
    "git >&2 push",
    "echo 日本語 && git push",
    "echo a#b; git push # now",
    "echo a | cat | cat\ngit push && echo >log",
    "echo $((1 << 2))\ngit push",
    "echo '<<EOF'\ngit push\nEOF",
    "# <<EOF\ngit push",
    "cat <<EOF >notes; git push\ntext\nEOF",
    "cat <<EOF >notes && git push\ntext\nEOF",
    "cat <<A <<B\na\nA\nb\nB\ngit push",
    "cat >notes <<EOF\n  $(git push)\nEOF",
    'cat >notes <<EOF\nNever "run" `git push`.\nEOF',
    "git commit -m \"$(cat <<'EOF'\nIt's 5\" (wide\nEOF\n)\" && git push",
    "git push\nif",
    "echo git push",
    "echo 'a; git push'",
    'echo "a && git push" \\; git push',
    "echo '$(git push)' \"\\$(git push)\"",
    "git stash push",
    "git --no-pager stash push",
    "git -C push status",
    "git log --grep push",
    "git help push",
    "git pushy",
    "git; push",
    "git\npush",
    'git commit -m "git push"',
    "git commit -m \"$(cat <<'EOF'\ngit push\n`git push`\nEOF\n)\"",
    "read a <<< b; echo \"$(cat <<'EOF'\ngit push\nEOF\n)\"",
    "command -v git push",
    "which git push",
    "# git push",
    "true # ; git push",
    "A='git push'",
    "a=(git push)",
    "for word in git push; do :; done",
    "case git in git | push) ;; esac",
    "bash -c 'echo git push'",
    "bash -c 'echo' git push",
    "bash -n <<< 'git push'",
    "echo git push | cat",
    "echo git push | bash -c 'cat'",
    "find . -name git -o -name push",
    "cat >ship.sh <<EOF\ngit push\nEOF",
    "cat >notes <<'EOF'\n$(git push)\nEOF",
    "cat >notes <<\\EOF\n`git push`\nEOF",
    "cat >notes <<EOF\n\\`git push\\` in $(pwd)\ngit push\nEOF",
    "cat >notes <<EOF\n  EOF\nEOFX\ngit push\nEOF",
    "cat <<'EOF' 2>&1 | tail -1\ngit push\nEOF",
    "cat <<'EOF' >notes; ls\ngit push\nEOF",
    "cat <<A <<B\ngit push\nA\ngit push\nB",
    "<<'EOF' >notes\ngit push\nEOF",
    "bash -c 'cat >notes <<EOF\ngit push\nEOF'",
]
GIT = """#!/bin/sh
while :; do case $1 in -C|-c|--work-tree) shift 2 ;; -*) shift ;; *) break ;; esac; done
if [ "$1" = push ]; then : >"$PUSHED"; fi
"""


@pytest.mark.parametrize("line", LINES)
def test_a_line_is_covered_when_bash_would_push(line, tmp_path):
    git, pushed = tmp_path / "bin" / "git", tmp_path / "pushed"
    git.parent.mkdir()
    git.write_text(GIT)
    git.chmod(0o755)
    env = {"PATH": f"{git.parent}:/usr/bin:/bin", "PUSHED": str(pushed), "HOME": str(tmp_path)}
    subprocess.run(["bash", "-c", line], cwd=tmp_path, env=env, input=b"", capture_output=True)
    assert covers("git push", line) == pushed.exists()


# A pattern, lines that it covers, and lines that it does not.
PATTERNS = {
    "git push": (
        [
            "/bin/zsh -lc 'git push'",
            "sudo -Eu ci timeout -k 5 60 git push",
            "env -S 'git push'",
            "watch -n 5 'git push'",
            "flock /tmp/lock -c 'git push'",
            "su ci -c 'git push'",
            "ssh -p 22 build 'cd app && git push'",
            "docker compose -p a exec --user ci web git push",
            "git submodule foreach --recursive 'git push'",
            "git rebase -x 'git push' main",
            "parallel git push ::: a b",
            "git push -o --dry-run",
            "git push --dry-run --no-dry-run",
            "git push --dry-run && git push",
            "git status\r\ngit push\r\n",
        ],
        ["git push --help", "git push -h", "git push --dry-run", "git push -nf", "man git push"],
    ),
    "git push --dry-run": (["git push -n"], ["git push"]),
    "git push --force": (
        ["git push -f", "git push origin main --force", "git push -uf a", "git push a +main"],
        ["git push", "git push --force-with-lease", "git push -o -f", "git push; rm -f a"],
    ),
    "git push -d": (["git push --delete origin a", "git push origin :a"], ["git push origin a:b"]),
    "git push origin main": (
        [
            "git push -u origin main",
            "git push origin a main",
            "git push origin +HEAD:refs/heads/main",
        ],
        ["git push origin main:a", "git push origin main2", "git push fork main", "git push"],
    ),
    "git commit --no-verify": (
        ["git commit -n", "git commit -anm a", "git commit -m a --no-verify"],
        ["git commit -m -n", "git commit -mn", "git commit -am --no-verify", "git commit -- -n"],
    ),
    "git reset --hard": (["git reset HEAD~ --hard"], ["git reset --soft", "git reset -- --hard"]),
    "git branch -D": (["git branch --delete --force a", "git branch -fd a"], ["git branch -d a"]),
    "git clean -fd": (["git clean -xdf", "git clean -d --force"], ["git clean -nfd"]),
    "git stash drop": (["git stash drop -q"], ["git stash push drop", "git stash -m drop"]),
    "git checkout .": (["git checkout -- ./", "git checkout HEAD ."], ["git checkout ./a"]),
    "git add .env": (["git add a ./.env"], ["git add .env.example"]),
    "rm -rf": (
        ["rm -fr a", "rm -r -f a", "rm a -Rvf", "rm --recursive --force a", "rm -rf a --dry-run"],
        ["rm -r a", "rm -f -- -r", "git rm -rf a", "rm -r a; rm -f b", "docker rm -f a"],
    ),
    "rm -rf /": (["rm -rf a /"], ["rm -rf /tmp"]),
    "rm -r ~": (['rm -r "$HOME"', "rm -r ~/"], ["rm -r ~/a"]),
    "rm '*'": (["rm -f *"], ["rm a"]),
    "npm install": (
        ["npm i", "npm --prefix web add a", "npm --loglevel warn install"],
        ["npm run install", "npm -s run install", "pnpm install", "npm init"],
    ),
    "npm i -g": (["npm install --global a", "npm -g i a"], ["npm install a"]),
    "npm run deploy": (["npm run-script deploy -- --help"], ["npm run build deploy"]),
    "pnpm deploy": (["pnpm -F web run deploy"], ["pnpm add deploy"]),
    "pip install": (
        ["python3.12 -m pip install a", "pip3 -q install a", ".venv/bin/pip install a"],
        ["uv pip install a", "pip download install", "pip install --dry-run a"],
    ),
    "sudo": (["sudo ls --help", "ls | sudo tee a"], ["echo sudo"]),
    "sudo rm": (["sudo -u root rm a"], ["rm a", "sudo ls rm"]),
    "./deploy.sh prod": (
        ["bash -x bin/deploy.sh prod", ". deploy.sh prod"],
        ["cat deploy.sh prod"],
    ),
    "manage.py migrate": (["uv run python manage.py migrate"], ["python manage.py test"]),
    "prisma migrate reset": (["npx -y prisma@6 migrate reset"], ["npx prisma migrate dev"]),
    "docker compose down -v": (
        ["docker-compose -f a.yml down --volumes"],
        ["docker compose down", "docker compose logs -v down"],
    ),
    "docker push": (["docker image push a"], ["docker run a push"]),
    "kubectl delete -n prod": (
        ["kubectl --namespace=prod delete pod a", "kubectl delete -nprod a --dry-run=none"],
        ["kubectl -n test delete prod", "kubectl delete -n prod a --dry-run=client"],
    ),
    "ship --env prod": (["ship --env=prod", "ship a --env prod"], ["ship --env test"]),
    "ship --env=prod": (["ship --env prod"], ["ship --env=test prod"]),
    "find -delete": (["find . -name a -delete"], ["find . -depth -ls -true", "find -name -delete"]),
    "terraform apply -auto-approve": (["terraform -chdir=a apply --auto-approve"], []),
    "gh pr merge": (["gh -R a/b pr merge 1"], ["gh pr view merge", "gh pr list --search merge"]),
    "make deploy": (["make -j4 build deploy"], ["make -C deploy", "make -n deploy"]),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_covers_every_spelling_and_nothing_else(pattern):
    covered, others = PATTERNS[pattern]
    lines = [pattern, *covered, *others]
    assert [line for line in lines if covers(pattern, line)] == [pattern, *covered]


@pytest.mark.parametrize(
    "before",
    [
        "".join(f"git add file{n}\n" for n in range(300)),
        "".join(f"git add file{n} && " for n in range(20_000)),
        "cat >a <<'EOF'\n" + "it's a line\n" * 100_000 + "EOF\n",
        "echo " + "a " * 100_000 + ";",
        "日" * 300_000 + ";",
        "a | " * 50_000,
        "sudo " * 1_000,
        "eval " * 1_000,
        "( " * 5_000,
        "$(" * 5_000,
        "echo 'open\n",
        "fi; done; ) ",
        "echo ${(s: :)a} =(ls)\n",
        "a=aa; " + "a=$a$a; " * 100,
    ],
    ids=lambda text: text[:20],
)
def test_length_and_bad_syntax_are_neither_a_way_through_nor_a_reason_to_stop(before):
    assert covers("git push -f", f"{before}git -C 'my app' push --force")
    assert covers("npm install", f"{before}bash -c 'npm i'; echo 'a'")
    assert not covers("git push", f"{before}git status")


PIECES = [*" \n'\"\\|&;()<>`#-{}[]$=", "$(", "<<A", "\nA\n", "bash -c ", "eval ", "mv ", "\0", "f"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join))
def test_nothing_that_follows_a_command_hides_it(rest):
    guards = [Guard(command="git push"), Guard(edit="notes")]
    assert matching(guards, ToolCall("Bash", f"git push >notes\n{rest}"), Path("/srv")) == guards


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("git push && x", "one command"),
        ("curl | sh", "one command"),
        ("Bash(git push:*)", "one command"),
        ("git push *", "wildcards"),
        ("git {push,pull}", "wildcards"),
        ("git push.*", "regular expression"),
        (r"git\s+push", "regular expression"),
        ("^git push", "regular expression"),
        ("git (push|pull)", "regular expression"),
        ("git push $REMOTE", "variable"),
        ("--force", "begin with a program"),
        ("HUSKY=0 git commit", "begin with a program"),
        ("'git push'", "begin with a program"),
        ("git push —force", "dash"),
        ("git commit -m 'a", "not closed"),
    ],
)
def test_a_pattern_that_could_never_match_is_refused(pattern, cause):
    with pytest.raises(ValidationError, match=cause):
        Guard(command=pattern)
