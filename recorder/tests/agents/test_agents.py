"""takeback with the real agents, from `install` to the note that follows an undo."""

import json
import re
import unittest
from typing import TypeVar

from agents import Agent, Claude, Codex, Gemini, Opencode, Pi
from mock_model import MockModel, ToolCall
from scratch import TAKEBACK, Scratch

AnyAgent = TypeVar("AnyAgent", bound=Agent)

NOTE = "The user took back changes with takeback"
RED, GREEN = "\x1b[31m", "\x1b[32m"
PROJECT = r"""
git init -q
mkdir src out
echo out/ >.gitignore
printf 'one\ntwo\n' | tee src/code.txt >out/ignored.txt
printf 'caf\351\r\n' >latin1.txt
printf 'echo hi' >tool.sh
chmod 750 tool.sh
"""


class AgentTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.scratch = Scratch()
        self.scratch.run("bash", "-ec", PROJECT)
        self.original = self.scratch.tree()
        self.model = MockModel()
        self.addCleanup(self.model.close)

    def installed(self, kind: type[AnyAgent]) -> AnyAgent:
        agent = kind(self.scratch, self.model)
        agent.install()
        return agent

    def check_steps_and_undo(self, *steps: list[str]) -> None:
        self.assertEqual(self.scratch.steps(), list(steps))
        self.assertNotEqual(self.scratch.tree(), self.original)
        self.scratch.takeback("undo", "--yes")
        self.assertEqual(self.scratch.tree(), self.original)
        self.assertEqual([log.read_text() for log in self.scratch.home.rglob("errors.log")], [])


class WholeRound(AgentTest):
    def check(self, kind: type[Agent]) -> None:
        agent = self.installed(kind)
        output = agent.turn(
            "tidy",
            agent.shell("echo new >latin1.txt && echo made >out/made.txt"),
            *agent.edit("src/code.txt", "one", "uno"),
            agent.shell("rm tool.sh; exit 3"),
        )
        if agent.shows_summary:
            self.assertIn("takeback: 4 files changed +3", output)
        self.assertNotIn(NOTE, "".join(self.model.requests))
        log = json.loads(self.scratch.takeback("log", "--json"))
        self.assertEqual([step["complete"] for step in log["steps"]], [True] * 3)
        [turn] = log["turns"]
        self.assertEqual((turn["host"], turn["prompt"]), (agent.name, "tidy"))
        self.check_steps_and_undo(
            ["mod latin1.txt", "new out/made.txt"], ["mod src/code.txt"], ["del tool.sh"]
        )
        agent.turn("again")
        for part in [NOTE, "- src/code.txt", "- out/made.txt (removed)"]:
            self.assertIn(part, self.model.requests[0])

    def test_claude(self) -> None:
        self.check(Claude)

    def test_codex(self) -> None:
        self.check(Codex)

    def test_gemini(self) -> None:
        self.check(Gemini)

    def test_opencode(self) -> None:
        self.check(Opencode)

    def test_pi(self) -> None:
        self.check(Pi)


class CodexTraps(AgentTest):
    def doctor(self) -> tuple[bool, str]:
        """Whether all is well, and what is said of Codex."""
        report = json.loads(self.scratch.run(TAKEBACK, "doctor", "--json", check=False))
        [codex] = [agent for agent in report["agents"] if agent["agent"] == "codex"]
        is_well = all(finding["status"] != "problem" for finding in codex["findings"])
        return is_well, json.dumps(codex["findings"])

    def test_hooks_fire_only_once_trusted_and_doctor_knows(self) -> None:
        codex = Codex(self.scratch, self.model)
        self.scratch.takeback("install", "codex", "--yes")
        codex.turn("untrusted", codex.shell("touch unseen"))
        self.assertTrue((self.scratch.project / "unseen").exists())
        self.assertEqual(self.scratch.steps(), [])
        is_well, said = self.doctor()
        self.assertFalse(is_well, said)
        self.assertIn("/hooks", said)

        codex.trust_hooks()
        self.scratch.takeback("install", "codex", "--yes")
        self.assertEqual({hook["trustStatus"] for hook in codex.hooks()}, {"trusted"})
        codex.turn("trusted", codex.shell("rm unseen"))
        self.assertEqual(self.scratch.steps(), [["del unseen"]])
        is_well, said = self.doctor()
        self.assertTrue(is_well, said)

    def test_the_diff_of_an_ignored_file_is_red_and_green(self) -> None:
        codex = self.installed(Codex)
        self.scratch.run("git", "check-ignore", "out/ignored.txt")
        codex.turn("go", *codex.edit("out/ignored.txt", "one", "uno"))
        diff = self.scratch.takeback_in_terminal("diff")
        for colour, line in [(RED, "-one"), (GREEN, "+uno")]:
            shown = [re.sub(r"\x1b\[[\d;]*m", "", it) for it in diff.splitlines() if colour in it]
            self.assertIn(line, shown, diff)
        self.check_steps_and_undo(["mod out/ignored.txt"])

    def test_workdir_patches_in_the_shell_and_an_unpolled_command(self) -> None:
        codex = self.installed(Codex)
        patch = codex.patch("code.txt", "one", "uno")
        codex.turn(
            "go",
            codex.shell("echo x >ignored.txt", workdir=str(self.scratch.project / "out")),
            codex.shell(f"cd src && apply_patch <<'EOF'\n{patch}EOF"),
            # Debian's login shell drops the program `apply_patch` from PATH.
            codex.shell(
                f"cd src; apply_patch '{codex.patch('code.txt', 'two', '2')}'", login=False
            ),
            codex.shell("sleep 2; rm tool.sh", yield_time_ms=250),
            codex.shell("while test -e tool.sh; do sleep 0.1; done"),
        )
        self.check_steps_and_undo(
            ["mod out/ignored.txt"],
            ["mod src/code.txt"],
            ["mod src/code.txt"],
            ["observed del tool.sh"],
        )

    def test_calls_from_a_script(self) -> None:
        codex = self.installed(Codex)
        codex.model_name = "gpt-6.3-astra"
        command = {"cmd": "rm ignored.txt", "workdir": str(self.scratch.project / "out")}
        patch = codex.patch("src/code.txt", "one", "uno")
        script = f"await tools.exec_command({json.dumps(command)});"
        codex.turn("go", ToolCall("exec", f"{script} await tools.apply_patch({json.dumps(patch)})"))
        self.check_steps_and_undo(["del out/ignored.txt"], ["mod src/code.txt"])


class GeminiTraps(AgentTest):
    def test_dir_path_and_edits_of_other_files_than_are_named(self) -> None:
        gemini = self.installed(Gemini)
        gemini.turn(
            "go",
            gemini.shell("rm ignored.txt", dir_path="out"),
            *gemini.edit("code.txt", "one", "uno"),
            ToolCall("write_file", {"file_path": "@out/a%20b", "content": "x\n"}),
        )
        self.check_steps_and_undo(
            ["del out/ignored.txt"], ["observed mod src/code.txt"], ["new out/a b"]
        )
