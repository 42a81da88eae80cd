"""Turns that do not run to their end: Esc, an error, and a prompt typed in between."""

import json
from pathlib import Path

from agents import Agent, Claude, Codex, Gemini, Opencode, Pi
from mock_model import ToolCall
from terminal import TerminalTest

WORK = """\
rm tool.sh
touch "$TMPDIR/started"
until test -e "$TMPDIR/go"; do sleep 0.1; done
"""


class Interrupts(TerminalTest):
    def signal(self, name: str) -> Path:
        return Path(self.scratch.env["TMPDIR"], name)

    def work(self, agent: Agent, then: str = "") -> ToolCall:
        """A call that cannot be read, so it claims every change in the project while it is open."""
        self.scratch.write("work.pl", f"exec 'sh', '-c', q({WORK}{then});")
        return agent.shell("perl ~/work.pl")

    def begin(self, agent: Agent) -> None:
        self.start(agent.interactive("tidy"))
        self.wait_until(self.signal("started").exists, "the command")

    def wait_for_no_call(self) -> None:
        def running() -> object:
            return json.loads(self.scratch.takeback("status", "--json"))["running"]

        self.wait_until(lambda: not running(), "the end of the call")

    def check_a_save_outlasts_undo(self, *turns: str) -> None:
        mine = self.scratch.project / "mine"
        mine.write_text("mine\n")
        self.scratch.takeback("undo", "--yes", *turns)
        self.assertEqual(mine.read_text(), "mine\n")
        mine.unlink()
        self.assertEqual(self.scratch.tree(), self.original)

    def check_escape(self, kind: type[Agent]) -> None:
        agent = self.installed(kind)
        self.model.script.append(self.work(agent))
        self.begin(agent)
        self.press("Escape")
        if kind is Opencode:
            self.wait_for("again to interrupt")
            self.press("Escape")
        self.wait_for_no_call()
        self.check_a_save_outlasts_undo()

    def test_claude_escape(self) -> None:
        self.check_escape(Claude)

    def test_codex_escape(self) -> None:
        self.check_escape(Codex)

    def test_gemini_escape(self) -> None:
        self.check_escape(Gemini)

    def test_opencode_escape(self) -> None:
        self.check_escape(Opencode)

    def test_pi_escape(self) -> None:
        self.check_escape(Pi)

    def test_codex_command_that_survives_escape_keeps_what_it_named(self) -> None:
        codex = self.installed(Codex)
        self.model.script.append(codex.shell(f"{WORK}rm latin1.txt"))
        self.begin(codex)
        # Until Codex has taken the command into this list, Esc ends it.
        self.wait_for("background terminal running")
        self.press("Escape")
        self.wait_for("interrupted")
        self.signal("go").touch()
        self.wait_until(lambda: not (self.scratch.project / "latin1.txt").exists(), "the removal")
        self.check_a_save_outlasts_undo()

    def test_claude_subagent_that_survives_escape_is_recorded(self) -> None:
        claude = self.installed(Claude)
        self.model.subagent_script.append(self.work(claude, then="rm latin1.txt"))
        self.model.script += [claude.subagent(), claude.shell("perl -e 'sleep 600'")]
        self.begin(claude)
        self.wait_for("sleep 600")
        self.press("Escape")
        self.wait_for("Interrupted")
        self.signal("go").touch()
        self.wait_for("● done")
        self.check_a_save_outlasts_undo()

    def test_claude_queued_prompt_leaves_the_command_its_changes(self) -> None:
        claude = self.installed(Claude)
        self.model.script.append(self.work(claude, then="rm latin1.txt"))
        self.begin(claude)
        self.enter("hurry")
        self.wait_for("queued")
        self.signal("go").touch()
        self.wait_for("● done")
        self.assertEqual(
            self.scratch.steps(), [["observed del latin1.txt", "observed del tool.sh"]]
        )
        self.check_a_save_outlasts_undo()

    def test_claude_prompts_after_escape_and_after_a_rewind_are_new_turns(self) -> None:
        claude = self.installed(Claude)
        self.model.script.append(self.work(claude))
        self.begin(claude)
        self.press("Escape")
        self.wait_for("Interrupted")
        self.model.script.append(claude.shell("rm latin1.txt"))
        self.enter("second")
        self.wait_for("· done")

        self.enter("/rewind")
        self.wait_for("(current)")
        self.press("Up", "Enter")
        self.wait_for("Restore conversation")
        self.press("Enter")
        self.choose("Take the files back too?", "Down", "Enter")
        self.wait_for("· done", is_shown=False)
        self.model.script.append(claude.shell("rm src/code.txt"))
        self.enter(" try")
        self.wait_for("· done")

        turns = json.loads(self.scratch.takeback("log", "--all", "--json"))["turns"]
        self.assertEqual([turn["prompt"] for turn in turns], ["tidy", "second", "second try"])
        self.check_a_save_outlasts_undo("c1")

    def test_claude_api_error_ends_the_turn_but_not_its_job(self) -> None:
        claude = self.installed(Claude)
        job = ToolCall("Bash", {"command": f"{WORK}rm latin1.txt", "run_in_background": True})
        self.model.script += [job, claude.shell("until test -e early; do sleep 0.1; done")]
        self.model.fails_after_script = True
        self.begin(claude)

        # No call names this file, so only the scan at the turn's end finds it.
        early = self.scratch.project / "early"
        early.touch()
        self.wait_until(lambda: ["external new early"] in self.scratch.steps(), "the turn's end")
        early.unlink()

        self.signal("go").touch()
        self.wait_until(lambda: not (self.scratch.project / "latin1.txt").exists(), "the removal")
        self.check_a_save_outlasts_undo("c1")
