"""The npm packages with a real agent. `scripts/npm library linux-x64` makes them."""

import json
import shutil
import tarfile
from pathlib import Path

import test_agents
from agents import Claude

PACKAGES = Path("/tmp/packages")
EARLIER = "0.0.1"
USE_THE_LIBRARY = """
import { analyze } from "bashpaths";
console.log(analyze("rm tool.sh").files.join());
"""


class Packages(test_agents.AgentTest):
    def setUp(self) -> None:
        super().setUp()
        self.agent = Claude(self.scratch, self.model)
        self.prefix = self.scratch.home / "node-22"
        self.scratch.env |= {"npm_config_offline": "true", "npm_config_prefix": str(self.prefix)}
        self.assertIsNone(shutil.which("cargo", path=self.scratch.env["PATH"]))

    def tarballs(self, name: str) -> list[Path]:
        [main] = PACKAGES.glob(f"{name}-[0-9]*.tgz")
        [platform] = PACKAGES.glob(f"{name}-linux-x64-*.tgz")
        return [main, platform]

    def as_earlier_release(self, tarball: Path) -> Path:
        """The same package with another version, in its manifest and in its binary."""
        folder = self.scratch.home / tarball.stem
        with tarfile.open(tarball) as archive:
            archive.extractall(folder)
        version = json.loads((folder / "package/package.json").read_text())["version"]
        for file in [folder / "package/package.json", folder / "package/bin/takeback"]:
            file.write_bytes(file.read_bytes().replace(version.encode(), EARLIER.encode()))
        with tarfile.open(f"{folder}.tgz", "w:gz", compresslevel=1) as archive:
            archive.add(folder / "package", "package")
        return Path(f"{folder}.tgz")

    def hooks_program(self) -> Path:
        settings = json.loads((self.scratch.home / ".claude/settings.json").read_text())
        return Path(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].split()[0])

    def check_a_call_is_undone(self, *takeback: str | Path) -> None:
        self.agent.turn("tidy", self.agent.shell("rm -r out tool.sh"))
        self.assertNotEqual(self.scratch.tree(), self.original)
        self.scratch.run(*takeback, "undo", "--yes")
        self.assertEqual(self.scratch.tree(), self.original)

    def test_a_global_install_an_upgrade_and_another_node(self) -> None:
        takeback, tarballs = self.prefix / "bin/takeback", self.tarballs("takeback")
        self.scratch.run("npm", "install", "--global", *map(self.as_earlier_release, tarballs))
        self.scratch.run(takeback, "install", "claude", "--yes")
        program = self.hooks_program()
        self.assertEqual(program.read_bytes()[:4], b"\x7fELF")
        self.assertIn(EARLIER, self.scratch.run(program, "--version"))
        self.check_a_call_is_undone(takeback)

        self.scratch.run("npm", "install", "--global", *tarballs)
        self.check_a_call_is_undone(takeback)
        self.assertNotIn(EARLIER, self.scratch.run(program, "--version"))

        shutil.rmtree(self.prefix)
        self.check_a_call_is_undone(program)

    def test_npx_and_its_cache_cleared(self) -> None:
        packages = [f"--package={tarball}" for tarball in self.tarballs("takeback")]
        npx = ["npx", "--yes", *packages, "takeback"]
        self.scratch.run(*npx, "install", "claude", "--yes")
        self.check_a_call_is_undone(*npx)

        shutil.rmtree(self.scratch.home / ".npm")
        self.check_a_call_is_undone(*npx)

    def test_bashpaths_as_a_command_and_as_a_library(self) -> None:
        self.scratch.write("project/package.json", {"type": "module"})
        self.scratch.write("project/host.js", USE_THE_LIBRARY)
        self.scratch.run("npm", "install", *self.tarballs("bashpaths"))

        expected = f"{self.scratch.project}/tool.sh\n"
        self.assertEqual(self.scratch.run("node", "host.js"), expected)
        # The launcher has a variable of this name too.
        self.scratch.env["name"] = "tool"
        command = ["node_modules/.bin/bashpaths", "--format=paths", "rm $name.sh"]
        self.assertEqual(self.scratch.run(*command), expected)

        shutil.rmtree(self.scratch.project / "node_modules/bashpaths-linux-x64")
        self.assertIn("bashpaths-linux-x64 is missing", self.scratch.run(*command, check=False))
