"""takeback with the real agents, from `install` to the note that follows an undo."""

import json
import re
import unittest
from typing import TypeVar

from agents import Agent, Claude, Codex, Copilot, Droid, Gemini, Opencode, Pi, Qwen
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

    def test_copilot(self) -> None:
        self.check(Copilot)

    def test_qwen(self) -> None:
        self.check(Qwen)

    def test_droid(self) -> None:
        """Without its screen it sends no prompts, and it resumes only with an account."""
        droid = self.installed(Droid)
        edit = droid.edit("src/code.txt", "one", "uno")
        droid.turn(
            "tidy", droid.shell("echo new >latin1.txt"), *edit, droid.shell("rm tool.sh; exit 3")
        )
        self.check_steps_and_undo(
            ["mod latin1.txt"], ["mod src/code.txt"], ["observed del tool.sh"]
        )


class OwnUndo(AgentTest):
    """An agent runs `takeback undo`, and another conversation of its kind is the latest."""

    def undo_after_another(self, agent: Agent, *, other_calls_too: bool = True) -> ToolCall:
        """If the other is running takeback too, only the environment tells the two apart."""

        def send(event: str, **fields: str) -> str:
            payload = json.dumps({"event": event, "host": agent.name, "session": "other", **fields})
            return f"echo '{payload}' | {TAKEBACK} hook generic"

        other = [
            send("turn_start"),
            send("before", call="1", command="touch ../other"),
            "touch ../other",
            send("after", call="1"),
            send("before", call="2", command="takeback undo") if other_calls_too else "",
        ]
        self.scratch.run("bash", "-ec", "\n".join(other))
        return agent.shell(f"{TAKEBACK} undo --yes")

    def check_only_own_is_undone(self) -> None:
        said = self.scratch.takeback("log", "--all")
        self.assertEqual(self.scratch.tree(), self.original, said)
        self.assertTrue((self.scratch.home / "other").exists(), said)

    def check(self, kind: type[Agent], *, other_calls_too: bool = True) -> None:
        agent = self.installed(kind)
        agent.turn("tidy", agent.shell("rm tool.sh"))
        agent.turn("undo that", self.undo_after_another(agent, other_calls_too=other_calls_too))
        self.check_only_own_is_undone()

    def check_subagent(self, agent: Claude | Codex | Opencode) -> None:
        agent.turn("tidy", agent.shell("rm tool.sh"))
        self.model.subagent_script.append(self.undo_after_another(agent))
        wait = agent.shell("for _ in {1..300}; do test -e tool.sh || sleep 0.1; done")
        agent.turn("have that undone", agent.subagent(), wait)
        self.check_only_own_is_undone()

    def test_claude(self) -> None:
        self.check(Claude)

    def test_codex(self) -> None:
        self.check(Codex)

    def test_gemini(self) -> None:
        # It gives its commands no id, so it is known by its call.
        self.check(Gemini, other_calls_too=False)

    def test_opencode(self) -> None:
        self.check(Opencode)

    def test_pi(self) -> None:
        self.check(Pi)

    def test_claude_subagent(self) -> None:
        self.check_subagent(self.installed(Claude))

    def test_codex_subagent(self) -> None:
        codex = self.installed(Codex)
        codex.model_name = "m"
        self.check_subagent(codex)

    def test_opencode_subagent(self) -> None:
        self.check_subagent(self.installed(Opencode))


class ClaudeTraps(AgentTest):
    def test_a_removed_worktree_comes_back_with_its_uncommitted_work(self) -> None:
        self.scratch.run("git", "add", "--all")
        self.scratch.run("git", "-c", "user.name=t", "-c", "user.email=t@t", "commit", "-m", "one")
        claude = self.installed(Claude)
        work = "echo a >staged; git add staged; echo b >loose; echo c >>tool.sh"
        claude.turn(
            "go",
            ToolCall("EnterWorktree", {"name": "w"}),
            claude.shell(work),
            ToolCall("ExitWorktree", {"action": "remove", "discard_changes": True}),
        )
        worktree = self.scratch.project / ".claude/worktrees/w"
        self.assertFalse(worktree.exists())

        steps = json.loads(self.scratch.takeback("log", "--json"))["steps"]
        [removal] = [step["id"] for step in steps if step["tool"] == "ExitWorktree"]
        self.scratch.takeback("undo", "--yes", removal)
        status = self.scratch.run("git", "-C", worktree, "status", "--short", "--branch")
        self.assertEqual(status, "## worktree-w\nA  staged\n M tool.sh\n?? loose\n")
        self.assertEqual((worktree / "loose").read_text(), "b\n")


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

    def test_an_upgrade_needs_approval_of_the_new_hook_only(self) -> None:
        codex = Codex(self.scratch, self.model)
        self.scratch.takeback("install", "codex", "--yes")
        settings = json.loads((self.scratch.home / ".codex/hooks.json").read_text())
        del settings["hooks"]["Interrupt"]
        self.scratch.write(".codex/hooks.json", settings)
        codex.trust_hooks()
        self.assertIn("Run `takeback install codex`", self.doctor()[1])

        self.scratch.takeback("install", "codex", "--yes")
        untrusted = [hook for hook in codex.hooks() if hook["trustStatus"] != "trusted"]
        self.assertEqual([hook["eventName"] for hook in untrusted], ["interrupt"])
        self.assertIn("1 hook not trusted", self.doctor()[1])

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
