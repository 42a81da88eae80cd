import assert from "node:assert/strict";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { FakePi } from "./fake-pi.ts";
import { BINARY, BROKEN, type Loose, outwait, Scratch, until } from "./scratch.ts";

/** A running Pi in which the review does not open by itself. */
async function start(t: TestContext, scratch = new Scratch(t)) {
  const pi = await new FakePi(scratch).load();
  await pi.emit("session_start");
  await pi.slash("off");
  pi.notices.length = 0;
  return { pi, scratch, before: scratch.files() };
}

test("the captured sessions are recorded, and undone exactly", async (t) => {
  const { pi, scratch, before } = await start(t);
  await pi.emit("session_shutdown");
  const carryOut = ({ toolName, input }: Loose) => {
    const path = input.path?.replace(/^@|^~\/project\//, "");
    if (toolName === "bash") scratch.bash(input.command, "", (input.timeout ?? 0) * 1000);
    if (toolName === "write") scratch.write(path, input.content);
    if (toolName === "edit") scratch.bash(`sed -i s/${input.edits[0].oldText}/${input.edits[0].newText}/ ${path}`);
  };
  for (const { hook_event_name: type, ctx, event } of scratch.captured("pi")) {
    pi.session = ctx.sessionId;
    if (type === "tool_result" && !(event.toolName === "edit" && event.isError)) carryOut(event);
    if (type === "agent_settled") await until(() => scratch.files()["bg.txt"]);
    await pi.emit(type, event);
  }
  assert.deepEqual(scratch.changes().sort(), [
    ...["bash mod new.txt", "bash mod par.txt", "bash new bg.txt (observed)", "bash new code.txt", "bash new fail.txt"],
    ...["bash new new.txt", "bash new par.txt", "bash new to.txt", "edit mod a.txt", "edit mod a.txt"],
    ...["write new at.txt", "write new code2.txt", "write new d", "write new d/w.txt", "write new p3.txt"],
    "write new tilde.txt",
  ]);
  assert.deepEqual(pi.notices, [
    "takeback: 10 files changed +12 −2",
    "takeback: 1 file changed +1 −0",
    "takeback: 2 files changed +2 −0",
  ]);
  scratch.takeback("undo", "--yes", "c2", "c3");
  assert.deepEqual(scratch.files(), before);
});

test("paths are read as Pi reads them", async (t) => {
  const { pi, scratch } = await start(t);
  const paths = { "@~/far": "../far", [`file://${scratch.project}/a%20b`]: "a b", "c\u00A0d": "c d", "~e": "~e" };
  for (const [path, real] of Object.entries(paths)) {
    await pi.call("write", { path }, () => scratch.write(real, "x"));
  }
  await pi.bash("echo \ud83d > half");
  const expected = [...Object.values(paths).map((it) => `write new ${it}`), "bash new half"];
  assert.deepEqual(scratch.changes(), expected);
});

test("a blocked call ends, and the prefix of commands counts", async (t) => {
  const { pi, scratch } = await start(t);
  await pi.emit("tool_call", { toolName: "bash", toolCallId: "x", input: { command: "rm a.txt" } });
  assert.deepEqual(scratch.running(), ["rm a.txt"]);
  await pi.emit("tool_execution_end", { toolCallId: "x" });
  assert.deepEqual(scratch.running(), []);
  pi.settings = { shellCommandPrefix: "cd sub" };
  await pi.call("bash", { command: "rm keep.txt" }, () => scratch.bash("cd sub; rm keep.txt"));
  assert.deepEqual(scratch.changes(), ["bash del sub/keep.txt"]);
});

test("what changes after an abort is the user's", async (t) => {
  const { pi, scratch } = await start(t);
  await pi.emit("before_agent_start", { prompt: "go" });
  await pi.emit("tool_call", { toolName: "stranger", toolCallId: "x", input: {} });
  scratch.bash("rm a.txt");
  await pi.emit("agent_settled", { aborted: true });
  scratch.write("mine", "x");
  assert.deepEqual([pi.notices, pi.line], [[], "1 file changed +0 −2 · /takeback"]);
  await pi.turn("true");
  assert.deepEqual(scratch.changes(), ["stranger del a.txt (observed)", "external new mine"]);
});

test("other tools are registered, scanned or known to only read", async (t) => {
  const { pi, scratch } = await start(t);
  pi.bus.emit("takeback:register", { tool: "export", paths: async (input: Loose) => [input.to] });
  pi.bus.emit("takeback:register", { tool: "faulty", paths: () => assert.fail("oops") });
  await pi.call("export", { to: "../out" }, () => scratch.write("../out", "x"));
  await pi.call("faulty", {}, () => scratch.write("f", "x"));
  await pi.call("stranger", {}, () => scratch.write("s", "x"));
  await pi.call("lookup", {}, () => assert.deepEqual(scratch.running(), []));
  assert.deepEqual(scratch.changes(), ["export new ../out", "faulty new f (observed)", "stranger new s (observed)"]);
  assert.match(pi.notices.join(), /`faulty` are not known \(oops\)/);
});

test("a call that a later extension rewrites is reported, and the next is scanned", async (t) => {
  const { pi, scratch } = await start(t);
  for (const command of ["true", "rm b.txt"]) {
    const input = { command: "ls" };
    await pi.call("bash", input, () => scratch.bash(Object.assign(input, { command }).command));
  }
  assert.deepEqual(scratch.changes(), ["bash del b.txt (observed)"]);
  assert.match(pi.notices.join(), /changed a `bash` call after its snapshot/);
});

test("the line survives a restart and goes with an undo, of which the model hears once", async (t) => {
  const { pi: first, scratch, before } = await start(t);
  await first.turn("echo new > a.txt");
  assert.equal(first.line, "1 file changed +1 −2 · /takeback");
  await first.emit("session_shutdown");
  const { pi } = await start(t, scratch);
  assert.equal(pi.line, first.line);
  pi.answers.push(false, true);
  await pi.slash("undo");
  assert.equal(scratch.files()["a.txt"], "new\n");
  await pi.slash("undo");
  assert.match(pi.dialogs.join(), /revert a\.txt/);
  assert.deepEqual([scratch.files(), pi.line], [before, undefined]);
  assert.match((await pi.turn("true")) ?? "", /a\.txt/);
  assert.equal(await pi.turn("true"), undefined);
});

test("the review opens after a turn that changed something, unless the user is typing", async (t) => {
  const { pi, scratch, before } = await start(t);
  await pi.turn("rm a.txt");
  await pi.slash("on");
  await pi.turn("true");
  pi.typed = "next";
  await pi.turn("rm b.txt");
  await pi.slash("undo --dry-run");
  assert.deepEqual(pi.dialogs, []);
  pi.typed = "";
  pi.answers.push("a.txt", "Revert 1", true);
  await pi.turn("touch c.txt");
  await until(() => pi.line === undefined);
  const { "b.txt": _, ...rest } = before;
  assert.deepEqual(scratch.files(), { ...rest, "c.txt": "" });
});

test("the menu leads to rewind, history and keeping", async (t) => {
  const { pi, scratch } = await start(t);
  await pi.turn("echo 1 > a.txt");
  await pi.turn("echo 2 > a.txt");
  pi.answers.push("rewind", "echo 1", true);
  await pi.slash("");
  assert.equal(scratch.files()["a.txt"], "1\n");
  await pi.turn("rm b.txt");
  pi.answers.push("rm b.txt", true, "Keep all");
  await pi.slash("history");
  await pi.slash("review");
  assert.deepEqual([scratch.files()["a.txt"], scratch.files()["b.txt"], pi.line], ["1\n", "b\n", undefined]);
  await pi.slash("udno");
  assert.match(pi.notices.at(-1) ?? "", /there is no `udno`/);
});

test("a conflict writes nothing until it is forced, and names stay text", async (t) => {
  const { pi, scratch, before } = await start(t);
  await pi.turn("echo 1 > a.txt; touch $'\\e[2J'");
  scratch.write("a.txt", "mine\n");
  await pi.slash("undo");
  assert.match(pi.notices.at(-1) ?? "", /conflict a\.txt/);
  assert.equal(scratch.files()["a.txt"], "mine\n");
  pi.answers.push(true);
  await pi.slash("undo --force");
  assert.deepEqual(scratch.files(), before);
  assert.ok(![...pi.notices, ...pi.dialogs].join().includes("\x1b"));
});

test("without dialogs, an undo needs --yes", async (t) => {
  const { pi, scratch, before } = await start(t);
  const stderr = t.mock.method(console, "error", () => {});
  pi.ctx.hasUI = false;
  await pi.turn("rm a.txt");
  await pi.slash("undo");
  assert.equal(scratch.files()["a.txt"], undefined);
  assert.match(stderr.mock.calls.map((it) => it.arguments).join(), /1 file changed.*add --yes/s);
  await pi.slash("undo --yes");
  assert.deepEqual(scratch.files(), before);
});

test("the user's ! command is left alone, and may clear the line", async (t) => {
  const { pi, scratch, before } = await start(t);
  await pi.turn("rm a.txt");
  const command = `touch mine; '${BINARY}' undo --yes`;
  await pi.emit("user_bash", { command });
  scratch.bash(command);
  pi.leaf = "b";
  await until(() => pi.line === undefined);
  assert.deepEqual(scratch.files(), { ...before, mine: "" });
});

test("of two copies, one records", async (t) => {
  const pi = await (await new FakePi(new Scratch(t)).load()).load();
  pi.typed = "next";
  await pi.emit("session_start");
  await pi.turn("rm b.txt");
  assert.deepEqual([pi.notices, pi.commands.length], [["takeback: 1 file changed +0 −1"], 1]);
});

for (const [name, binary, expected] of BROKEN) {
  test(`a binary that ${name} is told once and blocks nothing`, async (t) => {
    const scratch = new Scratch(t);
    const pi = await new FakePi(scratch).load(binary(scratch));
    await pi.emit("session_start");
    await pi.call("bash", { command: "x".repeat(1 << 20) }, () => {});
    await pi.turn("rm b.txt");
    assert.equal(pi.notices.length, 1);
    assert.match(pi.notices.join(), expected);
  });
}

test("a binary that hangs is ended, and tried again after a pause", async (t) => {
  const scratch = new Scratch(t);
  const pi = new FakePi(scratch);
  await outwait(t, scratch, async (binary) => (await pi.load(binary)).emit("session_start"));
  await pi.turn("rm b.txt");
  assert.match(pi.notices.join("\n"), /^[^\n]*no answer in 55 s. Recording pauses for 10 minutes.$/);
  scratch.script(`exec '${BINARY}' "$@"`);
  scratch.write(join(scratch.home, ".pi/agent/takeback-review-off"), "");
  t.mock.timers.tick(600_000);
  await pi.turn("rm a.txt");
  assert.deepEqual(scratch.changes(), ["bash del a.txt"]);
});

test("without a screen, a stopped command passes after a person's prompt, not an extension's", async (t) => {
  const { pi } = await start(t);
  pi.ctx.hasUI = false;
  t.mock.method(console, "error", () => {});
  const isBlockedAfter = async (source: string) => {
    await pi.emit("input", { source });
    await pi.emit("before_agent_start", { prompt: "go" });
    const call = { toolName: "bash", toolCallId: `call${pi.calls++}`, input: { command: "rm -rf ~" } };
    return (await pi.emit("tool_call", call, true))?.block;
  };
  assert.equal(await isBlockedAfter("interactive"), true);
  assert.equal(await isBlockedAfter("extension"), true);
  assert.equal(await isBlockedAfter("interactive"), undefined);
});
