"""A scratch home with a project in it. The fixed paths are those that `run` sets up."""

import json
import os
import pty
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

MODULES = Path("/tmp/agents/node_modules")
TAKEBACK = Path("/tmp/bin/takeback")
# Some agents reach `.bin` only by an install script, so they are taken from their own.
PATH = [
    MODULES / "@anthropic-ai/claude-code-linux-x64",
    MODULES / "opencode-linux-x64/bin",
    MODULES / "@factory/cli-linux-x64/bin",
    MODULES / ".bin",
    Path("/usr/bin"),
    Path("/bin"),
]
TIMEOUT_SECONDS = 300


class Scratch:
    def __init__(self) -> None:
        if not TAKEBACK.exists():
            raise RuntimeError("start these tests with ./run, which isolates them")
        root = Path(tempfile.mkdtemp())
        self.home = root / "home"
        self.project = self.home / "project"
        self.project.mkdir(parents=True)
        (root / "tmp").mkdir()
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "PATH": ":".join(map(str, PATH)),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }

    def run(self, *command: str | Path, check: bool = True) -> str:
        """Runs a program in the project, and gives its output and then its errors."""
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        output = done.stdout + done.stderr
        if check and done.returncode != 0:
            raise AssertionError(f"{command} exited with {done.returncode}:\n{output}")
        return output

    def takeback(self, *arguments: str) -> str:
        return self.run(TAKEBACK, *arguments)

    def takeback_in_terminal(self, *arguments: str) -> str:
        """For output that fits in the terminal's buffer."""
        screen, terminal = pty.openpty()
        subprocess.run(
            [TAKEBACK, *arguments],
            cwd=self.project,
            env=self.env | {"TERM": "xterm", "PAGER": "cat"},
            stdout=terminal,
            timeout=TIMEOUT_SECONDS,
            check=True,
        )
        os.close(terminal)
        shown = b""
        # Linux marks the end with an error.
        with open(screen, "rb", buffering=0) as reader, suppress(OSError):
            while more := reader.read(4096):
                shown += more
        return shown.decode()

    def write(self, path: str, content: str | dict[str, Any]) -> None:
        """Writes text or JSON to a path below the home directory."""
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))

    def tree(self) -> dict[Path, tuple[int, bytes | None]]:
        """The mode and bytes of all in the project but its repository."""
        return {
            path: (path.lstat().st_mode, path.read_bytes() if path.is_file() else None)
            for path in self.project.rglob("*")
            if ".git" not in path.parts
        }

    def steps(self) -> list[list[str]]:
        """The changes of each step, as in "mod a", "observed new b" or "external del c"."""

        def show(kind: str, change: dict[str, Any]) -> str:
            how = kind if kind != "call" else "observed" if change["observed"] else ""
            path = os.path.relpath(change["path"], self.project)
            return f"{how} {change['change']} {path}".strip()

        steps = json.loads(self.takeback("log", "--all", "--json"))["steps"]
        return [[show(step["kind"], change) for change in step["changes"]] for step in steps]
