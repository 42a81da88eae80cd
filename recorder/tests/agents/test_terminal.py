"""What a person sees in the terminal interfaces of Pi and opencode, driven through tmux."""

from pathlib import Path

from agents import Opencode, Pi
from mock_model import ToolCall
from scratch import TAKEBACK
from terminal import FULL_SCREEN, TerminalTest
from test_agents import NOTE

PI_PACKAGE = Path("/tmp/repository/recorder/plugins/pi")
PI = "pi --provider mock --model m"
LINE = "· /takeback"
OTHER_EXTENSION = """
import { writeFileSync } from "node:fs";
export default function (pi) {
  const execute = async (_, { to }) => (writeFileSync(to, "x\\n"), { content: [], details: {} });
  const parameters = { type: "object", properties: { to: { type: "string" } } };
  pi.registerTool({ name: "save", label: "Save", description: "Saves", parameters, execute });
  pi.on("session_start", () => {
    pi.events.emit("takeback:register", { tool: "save", paths: (input) => [input.to] });
  });
}
"""


class InTerminal(TerminalTest):
    def leave_review(self, key: str) -> None:
        """What Pi drew earlier shows for a moment on the way back, before it takes keys again."""
        self.press(key)
        self.wait_for("esc ", is_shown=False)
        self.wait_for(FULL_SCREEN)
        self.wait_for("~/project")

    def test_pi_as_a_package(self) -> None:
        pi = Pi(self.scratch, self.model)
        self.scratch.env["PATH"] += f":{TAKEBACK.parent}"
        self.scratch.run("pi", "install", PI_PACKAGE)
        self.scratch.write(".pi/agent/extensions/other.js", OTHER_EXTENSION)
        self.start(PI)
        self.wait_for("other.js")

        self.model.script += [pi.shell("rm tool.sh"), ToolCall("save", {"to": "out/ignored.txt"})]
        self.enter("tidy up")
        self.wait_for("[x]")
        self.assertEqual(self.scratch.steps(), [["del tool.sh"], ["mod out/ignored.txt"]])
        self.press("C-z")
        self.wait_for("Stopped")
        self.enter("fg")
        self.wait_for("[x]")
        self.leave_review("q")
        self.wait_for(f"2 files changed +1 −3 {LINE}")

        self.enter("/quit")
        self.wait_for("To resume")
        self.enter(f"clear; {PI} -c")
        self.wait_for("other.js")
        self.wait_for(f"2 files changed +1 −3 {LINE}")
        self.enter("/takeback review")
        self.wait_for("[x]")
        self.press("n", "y")
        self.wait_for("restore")
        self.leave_review("y")
        self.wait_for(LINE, is_shown=False)
        self.assertEqual(self.scratch.tree(), self.original)

        self.enter("/takeback off")
        self.wait_for("still recorded")
        self.assertNotIn(NOTE, "".join(self.model.requests))
        self.model.script += pi.edit("src/code.txt", "one", "uno")
        self.enter("translate")
        self.wait_for(f"1 file changed +1 −1 {LINE}")
        self.assertIn(NOTE, self.model.requests[-1])
        self.enter("/takeback history")
        self.wait_for("enter rewind")
        self.leave_review("q")
        self.enter("/takeback undo")
        self.wait_for("revert src/code.txt")
        self.press("Enter")
        self.wait_for("takeback: done")
        self.wait_for(LINE, is_shown=False)
        self.assertEqual(self.scratch.tree(), self.original)

        self.enter("!takeback redo --yes")
        self.wait_for("Done:")
        self.wait_for(LINE)

    def test_pi_with_the_package_and_the_installed_file(self) -> None:
        pi = self.installed(Pi)
        self.scratch.run("pi", "install", PI_PACKAGE)
        self.scratch.env["PATH"] += f":{TAKEBACK.parent}"
        self.start(PI)
        self.wait_for("takeback.ts")
        self.enter("/reload")
        self.wait_for("Reloaded")
        self.enter("/takeback off")
        self.wait_for("still recorded")
        self.model.script.append(pi.shell("rm tool.sh"))
        self.enter("tidy up")
        self.wait_for(LINE)
        self.enter("/new")
        self.wait_for(LINE, is_shown=False)
        self.check_steps_and_undo(["del tool.sh"])

    def test_opencode_shows_the_summary(self) -> None:
        opencode = self.installed(Opencode)
        self.model.script.append(opencode.shell("rm tool.sh"))
        self.start(opencode.interactive("tidy"))
        self.wait_for("takeback: 1 file changed +0 −1")
        self.check_steps_and_undo(["del tool.sh"])
