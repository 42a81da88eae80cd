import assert from "node:assert/strict";
import { test } from "node:test";
import { BROKEN, type Loose, outwait, Scratch } from "./scratch.ts";

/** As much of opencode as the plugin uses. The session `child` was resumed, so only the server knows its parent. */
async function start(scratch: Scratch, binary?: string) {
  const toasts: string[] = [];
  const client = {
    tui: { showToast: async ({ body }: Loose) => toasts.push(body.message) },
    session: { get: async ({ path }: Loose) => ({ data: { parentID: path.id === "child" ? "main" : undefined } }) },
  };
  const { Takeback } = await scratch.load("opencode/takeback.js", binary);
  const load = () => Takeback({ client, directory: scratch.project });
  const hooks = await load();
  let calls = 0;
  return {
    toasts,
    hooks,
    load,
    idle: (sessionID = "main") => hooks.event({ event: { type: "session.idle", properties: { sessionID } } }),
    /** Gives the parts that the plugin added. */
    async prompt(sessionID = "main"): Promise<Loose[]> {
      const output = { message: { id: "msg_1" }, parts: [{ id: "prt_1", type: "text", text: "go" }] };
      await hooks["chat.message"]({ sessionID }, output);
      return output.parts.slice(1);
    },
    async call(tool: string, args: object, work: () => unknown, sessionID = "main") {
      const input = { tool, sessionID, callID: `call${calls++}` };
      await hooks["tool.execute.before"](input, { args });
      await work();
      await hooks["tool.execute.after"]({ ...input, args }, { output: "" });
    },
  };
}

test("the captured sessions are recorded, and undone exactly", async (t) => {
  const scratch = new Scratch(t);
  const before = scratch.files();
  const carryOut = ({ tool, args }: Loose) => {
    if (tool === "bash") scratch.bash(args.command, args.workdir, args.timeout);
    if (tool === "write") scratch.write(args.filePath, args.content);
    if (tool === "edit") scratch.bash(`sed -i s/${args.oldString}/${args.newString}/ ${args.filePath}`);
    if (tool === "apply_patch") scratch.bash("echo x > ap.txt; rm b.txt; echo B > sub/b2.txt");
  };
  let host: Loose;
  const toasts: string[][] = [];
  for (const { hook_event_name: name, input, output, event } of scratch.captured("opencode")) {
    if (name === "init") {
      host = await start(scratch);
      toasts.push(host.toasts);
    } else if (name === "event") {
      await host.hooks.event({ event });
      if (event.properties.part) assert.deepEqual(scratch.running(), [], "a failed or denied call has ended");
    } else {
      if (name === "tool.execute.after") carryOut(input);
      const copy = structuredClone(output);
      await host.hooks[name](input, output);
      assert.deepEqual(output, copy);
    }
  }
  assert.deepEqual(scratch.changes().sort(), [
    ...["apply_patch del b.txt", "apply_patch new ap.txt", "apply_patch new sub/b2.txt", "bash mod par.txt"],
    ...["bash new fail.txt", "bash new fromsub.txt", "bash new new.txt", "bash new par.txt", "bash new sub/wd.txt"],
    ...["bash new to.txt", "edit mod a.txt", "write new d", "write new d/w.txt", "write new p3.txt"],
  ]);
  assert.deepEqual(toasts, [["takeback: 9 files changed +10 −1"], ["takeback: 3 files changed +2 −1"]]);
  scratch.takeback("undo", "--yes", "c1");
  assert.deepEqual(scratch.files(), before);
});

test("the model hears of an undo once, and a ! command repeats no summary", async (t) => {
  const scratch = new Scratch(t);
  const host = await start(scratch);
  await host.prompt();
  await host.call("stranger", {}, () => scratch.bash("rm b.txt"));
  await host.idle();
  await host.idle();
  assert.deepEqual(host.toasts, ["takeback: 1 file changed +0 −1"]);
  scratch.takeback("undo", "--yes");
  assert.deepEqual(await host.prompt("child"), []);
  const [note] = await host.prompt();
  assert.match(note.text, /b\.txt/);
  assert.deepEqual([note.id, note.messageID, note.synthetic], ["prt_1takeback", "msg_1", true]);
  assert.deepEqual(await host.prompt(), []);
});

test("a call outlives a queued prompt, and a subagent's outlives the turn", async (t) => {
  const scratch = new Scratch(t);
  const host = await start(scratch);
  await host.prompt();
  await host.call("bash", { command: "rm a.txt" }, () => host.prompt().then(() => scratch.bash("rm a.txt")));
  await host.prompt("child");
  await host.call("bash", { command: "rm b.txt" }, () => host.idle().then(() => scratch.bash("rm b.txt")), "child");
  assert.deepEqual(scratch.changes(), ["bash del a.txt", "bash del b.txt"]);
  assert.equal(scratch.takeback("status", "--all").turns.length, 1);
});

test("what changes after an abort is the user's, though a subagent's call has not ended", async (t) => {
  const scratch = new Scratch(t);
  const host = await start(scratch);
  await host.prompt();
  await host.prompt("child");
  await host.hooks["tool.execute.before"]({ tool: "stranger", sessionID: "child", callID: "x" }, { args: {} });
  scratch.bash("rm a.txt");
  const properties = { sessionID: "main", error: { name: "MessageAbortedError" } };
  await host.hooks.event({ event: { type: "session.error", properties } });
  await host.idle();
  scratch.write("mine", "x");
  await host.prompt();
  assert.deepEqual(scratch.changes(), ["stranger del a.txt (observed)", "external new mine"]);
  await host.call("bash", { command: "rm b.txt" }, () => scratch.bash("rm b.txt"));
  await host.idle();
  assert.deepEqual(host.toasts, ["takeback: 1 file changed +0 −1"]);
});

test("quitting waits for events that opencode did not, and a second copy does nothing", async (t) => {
  const scratch = new Scratch(t);
  const host = await start(scratch);
  assert.deepEqual(await host.load(), {});
  await host.prompt();
  await host.hooks["tool.execute.before"](
    { tool: "write", sessionID: "main", callID: "x" },
    { args: { filePath: "n" } },
  );
  scratch.write("n", "x\n");
  void host.idle();
  await host.hooks.dispose();
  assert.deepEqual([host.toasts, scratch.running()], [["takeback: 1 file changed +1 −0"], []]);
  assert.ok((await host.load()).event);
});

for (const [name, binary, expected] of BROKEN) {
  test(`a binary that ${name} is told once and blocks nothing`, async (t) => {
    const scratch = new Scratch(t);
    const host = await start(scratch, binary(scratch));
    await host.prompt();
    await host.call("bash", { command: "x".repeat(1 << 20) }, () => {});
    await host.idle();
    assert.equal(host.toasts.length, 1);
    assert.match(host.toasts.join(), expected);
  });
}

test("a binary that hangs is ended, and not waited for again", async (t) => {
  const scratch = new Scratch(t);
  let host: Loose;
  await outwait(t, scratch, async (binary) => {
    host = await start(scratch, binary);
    await host.prompt();
  });
  await host.call("bash", { command: "rm a.txt" }, () => {});
  await host.idle();
  assert.match(host.toasts.join("\n"), /^[^\n]*no answer in 55 s. Recording pauses for 10 minutes.$/);
});

test("a stopped command passes after a person's prompt, not a subagent's or a synthetic one", async (t) => {
  const host = await start(new Scratch(t));
  const wipe = () => host.call("bash", { command: "rm -rf ~" }, () => {});
  await assert.rejects(wipe, /your home directory.*ask the user/);

  const parts = [{ id: "prt_1", type: "text", text: "continue", synthetic: true }];
  await host.hooks["chat.message"]({ sessionID: "main" }, { message: { id: "msg_1" }, parts });
  await host.prompt("child");
  await assert.rejects(wipe, /your home directory/);

  await host.prompt();
  await assert.doesNotReject(wipe);
});
