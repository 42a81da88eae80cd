"""/takeback in each agent's own screen, and what follows the agent's own rewind."""

import json
import time

from agents import Agent, Claude, Codex, Copilot, Gemini, Opencode, Pi, Qwen
from scratch import TAKEBACK
from terminal import TerminalTest
from test_agents import NOTE

LINE = "· /takeback"
# Each of these would lose some of its signs if it were read as Markdown.
HOSTILE_NAME = "**a**_b_[c](d)<u>e@f"
HOSTILE_LINE = "**g** ~~h~~ <u>i</u> /takeback undo --yes"
# The screen shows the command too, so the line is spelled otherwise there.
SPELLED = HOSTILE_LINE.replace("g", "''g")
MISCHIEF = f"rm tool.sh; printf '%s\\n' '```' '{SPELLED}' >'{HOSTILE_NAME}'"


class ChatTest(TerminalTest):
    def open_with(self, agent: Agent, command: str = MISCHIEF) -> None:
        self.scratch.env["PATH"] += f":{TAKEBACK.parent}"
        self.scratch.write(".profile", f"PATH=$PATH:{TAKEBACK.parent}")
        self.model.script.append(agent.shell(command))
        self.start(agent.interactive("tidy"))
        self.wait_for_reply(1)

    def wait_for_reply(self, number: int) -> None:
        def has_ended() -> bool:
            status = json.loads(self.scratch.takeback("status", "--json"))
            return len(status["turns"]) == number and not status["running"]

        self.wait_until(lambda: has_ended() and not self.model.script, "the reply")
        self.wait_for("done")
        time.sleep(2)

    def say(self, text: str) -> None:
        """A key that comes right after the text would be taken for part of a paste."""
        self.tmux("send-keys", "-l", text)
        self.wait_for(text.lstrip("!"))
        time.sleep(1)
        self.press("Enter")

    def wait_for_files(self) -> None:
        self.wait_until(lambda: self.scratch.tree() == self.original, "the files")

    def kinds(self) -> list[str]:
        return [
            step["kind"] for step in json.loads(self.scratch.takeback("log", "--json"))["steps"]
        ]


class Undo(ChatTest):
    def check_told(self, requests: int) -> None:
        self.wait_for_files()
        time.sleep(2)
        self.assertEqual(len(self.model.requests), requests, "the model was asked")
        self.say("again")
        self.wait_until(lambda: len(self.model.requests) > requests, "the next request")
        self.assertIn(NOTE, self.model.requests[requests])
        self.assertEqual(self.kinds(), ["call", "undo"])

    def check_in_words(self, agent: Agent, command: str) -> None:
        self.open_with(agent)
        requests, changed = len(self.model.requests), self.scratch.tree()
        self.say(f"{command} diff")
        self.wait_for(HOSTILE_LINE)
        self.say(f"{command} undo")
        self.wait_for(f"remove    {HOSTILE_NAME}")
        self.wait_for("takeback yes")
        self.assertEqual(self.scratch.tree(), changed)
        self.say(f"{command} yes")
        self.check_told(requests)

    def test_claude(self) -> None:
        self.open_with(self.installed(Claude))
        requests = len(self.model.requests)
        self.wait_for(f"2 files changed +2 −1 {LINE}")
        self.say("/takeback diff")
        self.wait_for(f"+{HOSTILE_LINE}")
        self.say("/takeback undo")
        self.wait_for(f"remove    {HOSTILE_NAME}")
        self.choose("Go ahead with this plan?", "Enter")
        self.wait_for(LINE, is_shown=False)
        self.check_told(requests)
        self.assertNotIn("diff --git", self.model.requests[-1])

    def test_opencode(self) -> None:
        self.open_with(self.installed(Opencode))
        requests = len(self.model.requests)
        self.wait_for(f"2 files changed +2 −1 {LINE}")
        self.say("/takeback")
        self.choose("take back the last undo", "Down", "Enter")
        self.choose(f"+{HOSTILE_LINE}", "Enter")
        self.say("/takeback")
        self.choose("take back the last undo", "Down", "Down", "Enter")
        self.choose(f"remove    {HOSTILE_NAME}", "Enter")
        self.choose("Done:", "Enter")
        self.wait_for(LINE, is_shown=False)
        self.check_told(requests)

    def test_pi(self) -> None:
        self.scratch.write(".pi/agent/takeback-review-off", "")
        self.open_with(self.installed(Pi))
        requests = len(self.model.requests)
        self.say("/takeback diff")
        self.wait_for(f"+{HOSTILE_LINE}")
        self.say("/takeback undo")
        self.choose(f"remove {HOSTILE_NAME}", "Enter")
        self.check_told(requests)

    def test_gemini(self) -> None:
        self.check_in_words(self.installed(Gemini), "/takeback")

    def test_qwen(self) -> None:
        self.check_in_words(self.installed(Qwen), "/takeback")

    def test_codex(self) -> None:
        self.check_in_words(self.installed(Codex), "!takeback")

    def test_copilot(self) -> None:
        self.check_in_words(self.installed(Copilot), "!takeback")


class Rewind(ChatTest):
    """The first reply stays. The second changes a file that git knows of, and an ignored one."""

    def two_replies(self, agent: Agent) -> None:
        self.open_with(agent, "rm latin1.txt")
        self.original = self.scratch.tree()
        self.model.script += [*agent.edit("src/code.txt", "one", "uno"), agent.shell("rm out/*")]
        self.say("second")
        self.wait_for_reply(2)

    def rewind_claude(self) -> None:
        self.two_replies(self.installed(Claude))
        self.say("/rewind")
        self.choose("Restore the code", "Up", "Enter")
        self.choose("Restore code and conversation", "Enter")
        self.wait_for("restore   out/ignored.txt")

    def test_claude(self) -> None:
        self.rewind_claude()
        self.choose("Take the files back too?", "Enter")
        self.wait_for_files()
        self.wait_for("Done: 2 files went back")

    def test_claude_restores_only_its_own_edits(self) -> None:
        self.rewind_claude()
        self.choose("Take the files back too?", "Down", "Enter")
        self.wait_for(f"1 file changed +0 −2 {LINE}")
        self.assertEqual(self.kinds(), ["call", "call", "call", "undo"])

    def test_opencode(self) -> None:
        self.two_replies(self.installed(Opencode))
        self.say("/undo")
        self.choose("restore   out/ignored.txt", "Enter")
        self.wait_for_files()
        self.choose("Done:", "Enter")
        self.assertEqual(self.kinds(), ["call", "call", "call", "undo", "undo"])

        self.press("C-u")
        self.say("/redo")
        self.choose("remove    out/ignored.txt", "Enter")
        self.wait_for("Done:")
        self.assertFalse((self.scratch.project / "out/ignored.txt").exists())
        self.assertEqual(self.kinds().count("redo"), 1)
        self.assertNotIn("undone", self.scratch.takeback("status"))

    def test_pi(self) -> None:
        self.scratch.write(".pi/agent/takeback-review-off", "")
        self.two_replies(self.installed(Pi))
        self.say("/tree")
        self.choose("user: second", *"second", "Enter")
        self.choose("No summary", "Enter")
        self.choose("Take the files back too?", "Enter")
        self.wait_for_files()
