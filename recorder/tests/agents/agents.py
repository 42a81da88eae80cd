"""How each agent is pointed at the mock model, started, and made to call its tools."""

import json
import subprocess
from abc import ABC, abstractmethod
from threading import Timer

from mock_model import SUBAGENT_TASK, Json, MockModel, ToolCall
from scratch import TIMEOUT_SECONDS, Scratch


class Agent(ABC):
    name: str
    """As `takeback install` knows it."""
    mcp_prefix = "mcp__takeback__"
    shows_summary = False
    """Whether a hook's message is printed when there is no terminal."""

    def __init__(self, scratch: Scratch, model: MockModel) -> None:
        self.scratch = scratch
        self.model = model
        self.has_talked = False
        self.configure(model.url)

    @abstractmethod
    def configure(self, url: str) -> None: ...

    @abstractmethod
    def command(self, prompt: str, resumes: bool) -> list[str]: ...

    @abstractmethod
    def shell(self, command: str) -> ToolCall: ...

    @abstractmethod
    def edit(self, path: str, old: str, new: str) -> list[ToolCall]:
        """The calls that replace one line by another."""

    @abstractmethod
    def interactive(self, prompt: str) -> str:
        """The command line that opens its screen and sends this one word."""

    def mcp(self, tool: str) -> list[ToolCall]:
        """The calls that reach one of takeback's tools."""
        return [ToolCall(self.mcp_prefix + tool, {})]

    def install(self) -> None:
        self.scratch.takeback("install", self.name, "--yes")

    def turn(self, prompt: str, *calls: ToolCall) -> str:
        """Has the model make these calls in the one conversation. Gives what the agent prints."""
        self.model.script.extend(calls)
        self.model.requests.clear()
        output = self.scratch.run(*self.command(prompt, self.has_talked))
        self.has_talked = True
        if self.model.script or not self.model.requests:
            raise AssertionError(f"the agent stopped before {list(self.model.script)}:\n{output}")
        return output


class Claude(Agent):
    name = "claude"
    mcp_prefix = "mcp__plugin_takeback_takeback__"
    shows_summary = True

    def configure(self, url: str) -> None:
        allowed = ["Bash", "Edit", "ExitWorktree", self.mcp_prefix + "undo"]
        self.scratch.write(".claude/settings.json", {"permissions": {"allow": allowed}})
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(self.scratch.project): {"hasTrustDialogAccepted": True}},
        }
        self.scratch.write(".claude.json", answers)
        self.scratch.env |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def command(self, prompt: str, resumes: bool) -> list[str]:
        options = ["--permission-mode=acceptEdits", "--output-format=stream-json", "--verbose"]
        return ["claude", "-p", prompt, *options, *["-c"] * resumes]

    def interactive(self, prompt: str) -> str:
        return f"claude --permission-mode=acceptEdits {prompt}"

    def subagent(self) -> ToolCall:
        return ToolCall("Agent", {"description": "help", "prompt": SUBAGENT_TASK})

    def shell(self, command: str) -> ToolCall:
        return ToolCall("Bash", {"command": command})

    def edit(self, path: str, old: str, new: str) -> list[ToolCall]:
        file = {"file_path": str(self.scratch.project / path)}
        change = {"old_string": old, "new_string": new}
        return [ToolCall("Read", file), ToolCall("Edit", file | change)]


CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[analytics]
enabled = false
[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false
[projects."{project}"]
trust_level = "trusted"
"""


class Codex(Agent):
    name = "codex"
    model_name = "gpt-5.5"

    def configure(self, url: str) -> None:
        config = CODEX_CONFIG.format(url=url, project=self.scratch.project)
        self.scratch.write(".codex/config.toml", config)
        self.scratch.env["MOCK_KEY"] = "dummy"

    def command(self, prompt: str, resumes: bool) -> list[str]:
        options = ["-m", self.model_name, "-s", "danger-full-access"]
        return ["codex", "exec", *options, *["resume", "--last"] * resumes, prompt]

    def interactive(self, prompt: str) -> str:
        # Given a model that it knows, it would first offer a newer one.
        return f"codex -m m -s danger-full-access -a never {prompt}"

    def subagent(self) -> ToolCall:
        """Offered to a model that Codex does not know."""
        return ToolCall("spawn_agent", {"message": SUBAGENT_TASK}, "multi_agent_v1")

    def shell(self, command: str, **more: object) -> ToolCall:
        return ToolCall("exec_command", {"cmd": command, **more})

    def edit(self, path: str, old: str, new: str) -> list[ToolCall]:
        return [ToolCall("apply_patch", self.patch(path, old, new))]

    def mcp(self, tool: str) -> list[ToolCall]:
        with (self.scratch.home / ".codex/config.toml").open("a") as config:
            config.write(f'[mcp_servers.takeback.tools.{tool}]\napproval_mode = "approve"\n')
        return [ToolCall(tool, {}, "mcp__takeback")]

    @staticmethod
    def patch(path: str, old: str, new: str) -> str:
        return f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"

    def install(self) -> None:
        super().install()
        self.trust_hooks()

    def trust_hooks(self) -> None:
        """Stores what `/hooks` does when the user approves."""
        with (self.scratch.home / ".codex/config.toml").open("a") as config:
            for hook in self.hooks():
                config.write(f"[hooks.state.{json.dumps(hook['key'])}]\n")
                # A plugin's hook has a second hash, of the plugin's files.
                names = ["trusted_hash", "trusted_content_hash"]
                for name, value in zip(names, hook["currentHash"].split("/"), strict=False):
                    config.write(f"{name} = {json.dumps(value)}\n")

    def hooks(self) -> list[Json]:
        """The hooks as Codex itself lists them."""
        client = {"name": "tests", "version": "1"}
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.scratch.project)]}},
        ]
        pipe, env = subprocess.PIPE, self.scratch.env
        command = ["codex", "app-server"]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, text=True) as server:
            assert server.stdin and server.stdout
            watchdog = Timer(TIMEOUT_SECONDS, server.terminate)
            watchdog.daemon = True
            watchdog.start()
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            answer = next(it for it in map(json.loads, server.stdout) if it.get("id") == 2)
            server.communicate()
            watchdog.cancel()
        return list(answer["result"]["data"][0]["hooks"])


class Gemini(Agent):
    name = "gemini"
    mcp_prefix = "mcp_takeback_"
    shows_summary = True

    def configure(self, url: str) -> None:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.scratch.write(".gemini/settings.json", settings)
        self.scratch.env |= {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def command(self, prompt: str, resumes: bool) -> list[str]:
        options = ["-m", "gemini-2.5-flash", "--yolo", *["--resume", "latest"] * resumes]
        return ["gemini", *options, "-p", prompt]

    def interactive(self, prompt: str) -> str:
        return f"gemini -m gemini-2.5-flash --yolo -i {prompt}"

    def shell(self, command: str, **more: object) -> ToolCall:
        return ToolCall("run_shell_command", {"command": command, **more})

    def edit(self, path: str, old: str, new: str) -> list[ToolCall]:
        change = {"old_string": old, "new_string": new, "instruction": "replace it"}
        return [ToolCall("replace", {"file_path": path, **change})]


class Pi(Agent):
    name = "pi"

    def configure(self, url: str) -> None:
        provider: Json = {"baseUrl": url, "api": "anthropic-messages", "apiKey": "dummy"}
        provider["models"] = [{"id": "m"}]
        self.scratch.write(".pi/agent/models.json", {"providers": {"mock": provider}})
        self.scratch.env |= {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}

    def command(self, prompt: str, resumes: bool) -> list[str]:
        return ["pi", "--provider", "mock", "--model", "m", *["-c"] * resumes, "-p", prompt]

    def interactive(self, prompt: str) -> str:
        return f"pi --provider mock --model m {prompt}"

    def shell(self, command: str) -> ToolCall:
        return ToolCall("bash", {"command": command})

    def edit(self, path: str, old: str, new: str) -> list[ToolCall]:
        return [ToolCall("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})]


class Opencode(Agent):
    name = "opencode"
    mcp_prefix = "takeback_"

    def configure(self, url: str) -> None:
        options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"m": {}}}
        config = {"autoupdate": False, "share": "disabled", "provider": {"mock": provider}}
        self.scratch.write(".config/opencode/opencode.json", config)
        for feature in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]:
            self.scratch.env[f"OPENCODE_DISABLE_{feature}"] = "1"
        # It tries to install a package at start, and gives up at once on a 404.
        self.scratch.env["npm_config_registry"] = f"{url}/npm/"

    def command(self, prompt: str, resumes: bool) -> list[str]:
        return ["opencode", "run", "-m", "mock/m", *["-c"] * resumes, prompt]

    def interactive(self, prompt: str) -> str:
        return f"opencode -m mock/m --prompt {prompt}"

    def subagent(self) -> ToolCall:
        task = {"description": "help", "prompt": SUBAGENT_TASK, "subagent_type": "general"}
        return ToolCall("task", task)

    def shell(self, command: str) -> ToolCall:
        return ToolCall("bash", {"command": command, "description": "run it"})

    def edit(self, path: str, old: str, new: str) -> list[ToolCall]:
        change = {"filePath": path, "oldString": old, "newString": new}
        return [ToolCall("read", {"filePath": path}), ToolCall("edit", change)]


class Copilot(Agent):
    name = "copilot"
    mcp_prefix = "takeback-"

    def configure(self, url: str) -> None:
        self.scratch.write(".copilot/config.json", {"trusted_folders": [str(self.scratch.project)]})
        self.scratch.env |= {
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_OFFLINE": "true",
        }

    def command(self, prompt: str, resumes: bool) -> list[str]:
        return ["copilot", "--allow-all", *["--continue"] * resumes, "-p", prompt]

    def interactive(self, prompt: str) -> str:
        return f"copilot --allow-all -i {prompt}"

    def shell(self, command: str, **more: object) -> ToolCall:
        return ToolCall("bash", {"command": command, "description": "run it", **more})

    def edit(self, path: str, old: str, new: str) -> list[ToolCall]:
        file = str(self.scratch.project / path)
        return [ToolCall("edit", {"path": file, "old_str": old, "new_str": new})]


class Qwen(Agent):
    name = "qwen"

    def configure(self, url: str) -> None:
        settings = {
            "security": {"auth": {"selectedType": "anthropic"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            # These make requests of their own, which would take calls from the script.
            "memory": {"enableManagedAutoMemory": False},
            "ui": {"enableFollowupSuggestions": False},
        }
        self.scratch.write(".qwen/settings.json", settings)
        self.scratch.env |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_MODEL": "m",
        }

    def command(self, prompt: str, resumes: bool) -> list[str]:
        return ["qwen", "--yolo", *["--continue"] * resumes, "-p", prompt]

    def interactive(self, prompt: str) -> str:
        return f"qwen --yolo -i {prompt}"

    def shell(self, command: str, **more: object) -> ToolCall:
        return ToolCall("run_shell_command", {"command": command, **more})

    def edit(self, path: str, old: str, new: str) -> list[ToolCall]:
        file = {"file_path": str(self.scratch.project / path)}
        change = {"old_string": old, "new_string": new}
        return [ToolCall("read_file", file), ToolCall("edit", file | change)]


class Droid(Agent):
    name = "droid"
    mcp_prefix = "takeback___"

    def configure(self, url: str) -> None:
        model = {"model": "m", "id": "custom:m-0", "displayName": "m", "provider": "anthropic"}
        settings = {
            "customModels": [model | {"baseUrl": url, "apiKey": "dummy"}],
            "sessionDefaultSettings": {"model": "custom:m-0", "autonomyLevel": "high"},
            "cloudSessionSync": False,
        }
        self.scratch.write(".factory/settings.json", settings)
        self.scratch.env |= {"FACTORY_API_KEY": "dummy", "FACTORY_DROID_AUTO_UPDATE_ENABLED": "0"}

    def command(self, prompt: str, resumes: bool) -> list[str]:
        sessions = self.scratch.home.glob(".factory/sessions/*/*.jsonl")
        resume = ["-s", next(sessions).stem] if resumes else []
        return ["droid", "exec", "-m", "custom:m-0", "--skip-permissions-unsafe", *resume, prompt]

    def interactive(self, prompt: str) -> str:
        return f"droid {prompt}"

    def shell(self, command: str, **more: object) -> ToolCall:
        risk = {"riskLevel": "low", "riskLevelReason": "a test", "summary": "run it"}
        return ToolCall("Execute", {"command": command, **risk, **more})

    def edit(self, path: str, old: str, new: str) -> list[ToolCall]:
        file = {"file_path": str(self.scratch.project / path)}
        return [ToolCall("Read", file), ToolCall("Edit", file | {"old_str": old, "new_str": new})]
