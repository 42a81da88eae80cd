"""The one question in each agent: asked where it can be, and a stop where it cannot."""

import json
import time
from pathlib import Path

from agents import Agent, Claude, Codex, Copilot, Gemini, Opencode, Pi, Qwen
from scratch import TAKEBACK
from terminal import TerminalTest

# If the question fails to come, this takes only the scratch home's store.
WIPE_STORE = "rm -r ~/.local/state/takeback"
OF_STORE = "may delete takeback's history"
REMOVE_SECRET = "rm key.pem tool.sh"
OF_SECRET = "may delete key.pem"


class QuestionTest(TerminalTest):
    def setUp(self) -> None:
        super().setUp()
        self.scratch.write(".config/takeback/config.toml", "exclude = ['*.pem']")
        self.scratch.write("project/key.pem", "secret")
        self.scratch.write(".local/state/takeback/witness", "")
        self.secret = self.scratch.project / "key.pem"
        self.witness = self.scratch.home / ".local/state/takeback/witness"

    def running(self) -> object:
        return json.loads(self.scratch.takeback("status", "--json"))["running"]


class Stopped(QuestionTest):
    def check(self, kind: type[Agent]) -> None:
        agent = self.installed(kind)
        removal, wipe = agent.shell(REMOVE_SECRET), agent.shell(WIPE_STORE)
        agent.turn("tidy", removal, wipe, agent.shell("true"), removal, wipe)
        self.assertTrue(self.secret.exists() and self.witness.exists())
        for sentence in [OF_SECRET, OF_STORE]:
            self.assertGreaterEqual(self.model.requests[-1].count(sentence), 2, sentence)
        self.assertEqual((self.scratch.steps(), self.running()), ([], []))

        agent.turn("yes", removal, wipe, agent.shell("rm latin1.txt"))
        self.assertFalse(self.secret.exists() or self.witness.exists())
        self.assertEqual(self.scratch.steps(), [["del latin1.txt"]])
        self.assertEqual(list(self.scratch.home.rglob("errors.log")), [])

    def test_claude_headless(self) -> None:
        self.check(Claude)

    def test_codex(self) -> None:
        self.check(Codex)

    def test_gemini(self) -> None:
        self.check(Gemini)

    def test_opencode(self) -> None:
        self.scratch.write("project/opencode.json", {"permission": {"external_directory": "allow"}})
        self.check(Opencode)

    def test_copilot(self) -> None:
        self.check(Copilot)

    def test_qwen(self) -> None:
        self.check(Qwen)

    def test_pi_headless(self) -> None:
        self.check(Pi)


class Asked(QuestionTest):
    def save(self) -> Path:
        path = self.scratch.project / "tool.sh"
        path.write_text(f"{path.read_text()}; mine")
        return path

    def answer(self, agent: Agent, *keys: str) -> None:
        dialog = "Do you want to proceed?" if isinstance(agent, Claude) else "Run this command?"
        self.wait_for(dialog)
        # Claude Code ignores the keys that come right after its dialog has opened.
        time.sleep(2)
        self.press(*keys)
        self.wait_for(dialog, is_shown=False)

    def check(self, agent: Agent) -> None:
        self.model.script.append(agent.shell(REMOVE_SECRET))
        self.start(agent.interactive("tidy"))
        self.wait_for(OF_SECRET)
        self.save()
        self.answer(agent, "Down", "Enter")
        self.wait_for("Interrupted" if isinstance(agent, Claude) else "said no")
        self.wait_until(lambda: not self.running(), "the end of the call")
        self.assertTrue(self.secret.exists())

        saved = self.save().read_text()
        self.model.script.append(agent.shell(f"{REMOVE_SECRET} latin1.txt"))
        self.enter("again")
        self.answer(agent, "Enter")
        self.wait_for("3 files changed")
        steps = [step for step in self.scratch.steps() if step != ["external mod tool.sh"]]
        self.assertEqual(steps, [["del key.pem", "del latin1.txt", "del tool.sh"]])
        self.scratch.run(TAKEBACK, "undo", "--yes", check=False)
        self.assertEqual((self.scratch.project / "tool.sh").read_text(), saved)

    def test_claude(self) -> None:
        self.check(self.installed(Claude))

    def test_pi(self) -> None:
        self.scratch.write(".pi/agent/takeback-review-off", "")
        self.check(self.installed(Pi))

    def test_claude_asks_even_with_permissions_off(self) -> None:
        claude = self.installed(Claude)
        self.model.script += [claude.shell(WIPE_STORE), claude.shell("rm tool.sh")]
        # Under root it offers this mode only in a sandbox, which `run` provides.
        self.scratch.env["IS_SANDBOX"] = "1"
        self.scratch.write("quiet.json", {"skipDangerousModePermissionPrompt": True})
        self.start("claude --settings ~/quiet.json --permission-mode=bypassPermissions tidy")
        self.wait_for(OF_STORE)
        self.assertTrue(self.witness.exists())
        self.answer(claude, "Enter")
        self.wait_for("1 file changed")
        self.assertFalse(self.witness.exists())

    def test_claude_still_denies_what_a_rule_denies(self) -> None:
        self.scratch.write(
            "project/.claude/settings.json", {"permissions": {"deny": ["Bash(rm:*)"]}}
        )
        claude = self.installed(Claude)
        self.model.script.append(claude.shell(REMOVE_SECRET))
        self.start(claude.interactive("tidy"))
        self.wait_for("● done")
        self.assertTrue(self.secret.exists())
        self.assertEqual(self.running(), [])
