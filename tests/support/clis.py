"""Finding the real CLIs, and an environment in which they reach only the scripted model."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from codex_cli_bin import bundled_codex_path

PROJECT = Path(__file__).parents[2]
SAMPLES = PROJECT.parent / "shared" / "samples"
AGEND = Path(sys.executable).with_name("agend")
PATH = os.pathsep.join(
    [
        str(AGEND.parent),
        str(bundled_codex_path().parent),
        str(bundled_codex_path().parents[1] / "codex-path"),  # ripgrep, or OpenCode downloads it
        str(PROJECT / ".tools" / "node_modules" / ".bin"),
        os.environ["PATH"],
    ]
)

needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample files are absent")
needs_opencode = pytest.mark.skipif(
    not shutil.which("opencode", path=PATH), reason="opencode is missing: run `make opencode`"
)
EVERY_BACKEND = ["claude-code", "codex", pytest.param("opencode", marks=needs_opencode)]
# Every character that a glob, a rule, TOML or a shell could take for its own.
AWKWARD_NAME = """[2026] 商店 (it's "a*b?" {c,d} $e \\f) #!"""
# Codex makes no helper for its sandbox in a HOME that is inside TMPDIR, and bwrap 0.8 needs it.
CLI_TEMPORARY = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


def clean_environment(home):
    """Nothing of the developer's own: no login, no settings, no proxy."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    folders = {"PATH": PATH, "HOME": str(home), "TMPDIR": CLI_TEMPORARY.name}
    return folders | {"LANG": "C.UTF-8", "SHELL": "/bin/bash", "TZ": "UTC"}
