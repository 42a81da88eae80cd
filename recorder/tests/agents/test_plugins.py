"""The plugins in the agents' own formats, and the MCP server and the skill that come with them."""

import json
import shutil
from pathlib import Path

from agents import Agent, Claude, Codex, Copilot, Droid, Gemini, Opencode, Pi, Qwen
from mock_model import ToolCall
from scratch import TAKEBACK
from test_agents import AgentTest

REPOSITORY = Path("/tmp/repository")
SKILL = "undo-with-takeback"
# As the manual gives them, from a checkout.
COMMANDS = {
    "claude": "claude plugin install takeback --marketplace ~/checkout",
    "codex": "codex plugin marketplace add ~/checkout && codex plugin add takeback@takeback",
    "gemini": "yes | gemini extensions install ~/checkout/recorder/plugins/gemini --consent",
    "pi": "pi install ~/checkout/recorder/plugins/pi",
    "opencode": "opencode plugin ~/checkout/recorder/plugins/opencode -g",
    "copilot": "copilot plugin marketplace add ~/checkout"
    " && copilot plugin install takeback@takeback",
    "qwen": "qwen extensions install ~/checkout:takeback --consent",
    "droid": "droid plugin marketplace add ~/checkout && droid plugin install takeback@checkout",
}


class PluginTest(AgentTest):
    def add_plugin(self, agent: Agent) -> None:
        for part in [".claude-plugin", "recorder/plugins"]:
            unwanted = shutil.ignore_patterns("node_modules")
            shutil.copytree(
                REPOSITORY / part, self.scratch.home / "checkout" / part, ignore=unwanted
            )
        self.scratch.env["PATH"] += f":{TAKEBACK.parent}"
        if isinstance(agent, Codex):
            config = self.scratch.home / ".codex/config.toml"
            config.write_text(config.read_text().replace("plugins = false\n", ""))
        self.scratch.run("bash", "-c", COMMANDS[agent.name])
        # opencode's command leaves a lock, for which its next start would wait a minute.
        shutil.rmtree(self.scratch.home / ".local/state/opencode/locks", ignore_errors=True)
        if isinstance(agent, Codex):
            agent.trust_hooks()

    def check_recorded_once(self, agent: Agent, *more: ToolCall) -> None:
        agent.turn("tidy", *more, agent.shell("echo a >>tool.sh"), agent.shell("cat tool.sh"))
        self.assertIn(SKILL, self.model.requests[0])
        log = json.loads(self.scratch.takeback("log", "--all", "--calls", "--json"))
        self.assertEqual([turn["host"] for turn in log["turns"]], [agent.name])
        self.assertEqual([call["title"] for call in log["calls"]], ["cat tool.sh"])
        self.check_steps_and_undo(["mod tool.sh"])


class Alone(PluginTest):
    def check(self, kind: type[Agent]) -> None:
        agent = kind(self.scratch, self.model)
        self.add_plugin(agent)
        self.check_recorded_once(agent)

    def test_claude(self) -> None:
        self.check(Claude)

    def test_codex(self) -> None:
        self.check(Codex)

    def test_gemini(self) -> None:
        self.check(Gemini)

    def test_pi(self) -> None:
        self.check(Pi)

    def test_opencode(self) -> None:
        self.check(Opencode)

    def test_copilot(self) -> None:
        self.check(Copilot)

    def test_qwen(self) -> None:
        self.check(Qwen)

    def test_droid(self) -> None:
        self.check(Droid)


class BesideInstall(Alone):
    def check(self, kind: type[Agent]) -> None:
        agent = kind(self.scratch, self.model)
        self.scratch.takeback("install", agent.name, "--yes")
        self.add_plugin(agent)
        self.check_recorded_once(agent)

    def test_claude_finds_no_fault_in_the_mods_types(self) -> None:
        said = self.scratch.run(
            "claude", "plugin", "validate", REPOSITORY / "recorder/plugins/claude"
        )
        self.assertIn("session.load", said)
        self.assertNotIn("error TS", said)

    def test_copilot_with_a_projects_hooks_for_claude(self) -> None:
        self.scratch.takeback("install", "claude", "--project", "--yes")
        self.original = self.scratch.tree()
        self.check_recorded_once(self.installed(Copilot))


class OwnMistake(AgentTest):
    """The model calls the MCP server's `undo`, while another conversation is the latest."""

    def check(self, kind: type[Agent]) -> None:
        agent = self.installed(kind)
        other = f"{TAKEBACK} run 'touch ../other'"
        agent.turn("tidy", agent.shell("rm tool.sh"), agent.shell(other), *agent.mcp("undo"))
        self.assertEqual(self.scratch.tree(), self.original, self.model.requests[-1][-1500:])
        self.assertTrue((self.scratch.home / "other").exists())

    def test_claude(self) -> None:
        self.check(Claude)

    def test_codex(self) -> None:
        self.check(Codex)

    def test_gemini(self) -> None:
        self.check(Gemini)

    def test_pi(self) -> None:
        self.check(Pi)

    def test_opencode(self) -> None:
        self.check(Opencode)

    def test_copilot(self) -> None:
        self.check(Copilot)

    def test_qwen(self) -> None:
        self.check(Qwen)

    def test_droid(self) -> None:
        self.check(Droid)
