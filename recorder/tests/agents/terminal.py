"""Drives an agent's interactive screen through tmux."""

import time
from collections.abc import Callable

from scratch import TIMEOUT_SECONDS
from test_agents import AgentTest

FULL_SCREEN = "(full screen)"


class TerminalTest(AgentTest):
    def tmux(self, *arguments: str) -> str:
        return self.scratch.run("tmux", "-uS", self.scratch.home / "tmux", *arguments)

    def start(self, command: str) -> None:
        self.tmux("new-session", "-dx120", "-y50", "bash", "--norc")
        self.addCleanup(self.tmux, "kill-server")
        self.enter(command)

    def enter(self, text: str) -> None:
        self.tmux("send-keys", "-l", text)
        self.wait_for(text)
        self.press("Enter")

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def choose(self, dialog: str, *keys: str) -> None:
        self.wait_for(dialog)
        time.sleep(2)
        for key in keys:
            self.press(key)
            time.sleep(0.5)

    def wait_for(self, text: str, *, is_shown: bool = True) -> None:
        self.wait_until(lambda: (text in self.screen()) == is_shown, f"{text!r}, {is_shown=}")

    def wait_until(self, is_done: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not is_done():
            if time.monotonic() > deadline:
                self.fail(f"still waiting for {what}:\n{self.screen()}")
            time.sleep(0.2)

    def screen(self) -> str:
        mark = f"#{{?alternate_on,{FULL_SCREEN},}}"
        return self.tmux("capture-pane", "-p", ";", "display-message", "-p", mark)
