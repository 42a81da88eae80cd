// A project at the far end of a real sshd. Both ends are this machine, with different homes and stores.

import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { after, beforeEach, type TestContext, test } from "node:test";
import { browser, open } from "./browser.ts";
import { BINARY, Project, until } from "./project.ts";

const FAR_BINARY = "/tmp/far/.local/bin/takeback";
const NAME = `it's a "$(odd)" \`name\` %41 \\ !`;

execSync(`mkdir -p /tmp/far/.ssh /tmp/far/.local/bin; cd /tmp/far/.ssh
  ssh-keygen -q -N '' -t ed25519 -f id_ed25519; ssh-keygen -q -N '' -t ed25519 -f host; cp id_ed25519.pub authorized_keys
  echo "[127.0.0.1]:2222 $(cat host.pub)" >known_hosts; printf 'Host box\nHostName 127.0.0.1\nPort 2222\n' >config`);
const settings = ["ListenAddress=127.0.0.1:2222", "HostKey=/tmp/far/.ssh/host", "StrictModes=no", "PidFile=none"];
const sshd = spawn("/usr/sbin/sshd", ["-De", "-f", "/dev/null", ...settings.map((it) => `-o${it}`)]);
await once(sshd.stderr, "data");
sshd.stderr.resume();
after(() => sshd.kill() && browser.close());

beforeEach(() => {
  execSync(`rm -rf ${FAR_BINARY} /tmp/far/.local/state; ln -s ${BINARY} ${FAR_BINARY}`);
});

function far(setup: string, host = "far@127.0.0.1:2222"): Project {
  return new Project(setup, { host, name: NAME, parent: fs.mkdtempSync("/tmp/far/work-") });
}

/** Runs takeback in a terminal. Each pair is what to wait for, and what to type then. */
async function atTerminal(
  t: TestContext,
  project: Project,
  words: string,
  ...dialogue: [string, string][]
): Promise<string> {
  const command = `stty rows 30 cols 100; exec ${BINARY} -C "$PLACE" ${words}`;
  const script = spawn("script", ["-qec", command, "/dev/null"], {
    env: { ...project.env, PLACE: project.address, PAGER: "cat" },
  });
  t.after(() => script.kill());
  let screen = "";
  script.stdout.on("data", (text) => (screen += text));
  const closed = once(script, "close");
  for (const [awaited, keys] of dialogue) {
    await until(() => screen.includes(awaited)).catch(() => assert.fail(`no ${awaited} in ${screen}`));
    script.stdin.write(keys);
  }
  await closed;
  return screen;
}

test("it records, shows and undoes there, and keeps nothing here", () => {
  const project = far("echo old >\"a 'b'\"");
  project.reply("edit", ["echo new >\"a 'b'\""]);
  assert.equal(project.takeback("run", "echo \"it's\" | tee 'c d'"), "it's\n");
  assert.equal(project.attempt(["-C", project.address, "run", "exit 97"]).status, 97);

  assert.match(project.takeback("diff", "t1"), /-old\n\+new/);
  assert.equal(project.takeback("show", "t1:a 'b'"), "new\n");
  project.takeback("diff", "t1", "--html", `${project.env.HOME}/page.html`);
  assert.match(fs.readFileSync(`${project.env.HOME}/page.html`, "utf8"), /^<!doctype html>.*new/s);

  project.takeback("undo", "--yes", "t1", "a 'b'");
  assert.match(project.attempt(["-C", project.address, "undo"]).stderr, /takeback yes/);
  project.takeback("yes");
  assert.deepEqual([project.read("a 'b'"), project.read("c d")], ["old\n", undefined]);
  assert.match(project.send("turn_start").note ?? "", /took back/);
  assert.deepEqual(fs.readdirSync(project.env.HOME ?? ""), ["page.html"]);
});

test("a login script, joined options and paths from the home directory change nothing", (t) => {
  const project = far("echo old >a", "box");
  fs.writeFileSync("/tmp/far/.ssh/rc", "printf Welcome");
  t.after(() => fs.rmSync("/tmp/far/.ssh/rc"));

  project.send("turn_start");
  project.send("before", { call: "1", paths: [`ssh://box/~${project.path.slice("/tmp/far".length)}/a`] });
  project.bash("echo new >a");
  project.send("after", { call: "1" });
  assert.equal(project.takeback("show", "t1:a"), "new\n");
  assert.equal(project.attempt(["undo", "-yC", project.address]).status, 0);
  assert.equal(project.read("a"), "old\n");
});

test("each outage is told, and so is an undo of its turn", () => {
  const project = far("touch a", "box");
  const keys = "/tmp/far/.ssh/authorized_keys";
  project.send("turn_start");
  for (const call of ["1", "2"]) {
    fs.renameSync(keys, `${keys}.away`);
    const { message } = project.send("before", { call, command: "rm a" });
    fs.renameSync(`${keys}.away`, keys);
    assert.match(message ?? "", /cannot be reached/);
    project.send("after", { call });
  }

  const undo = project.attempt(["-C", project.address, "undo", "--yes"]);
  assert.match(undo.stdout, /out of reach/);
  assert.equal(undo.status, 3);
});

test("the user's ssh config applies, and at a terminal it asks and reviews", async (t) => {
  const project = far("echo 1 | tee a b", "box");
  project.reply("one", ["rm a"]);
  project.reply("two", ["rm b"]);
  assert.match(await atTerminal(t, project, "undo", ["Go ahead?", "y\r"]), /Done: 1 file/);
  await atTerminal(t, project, "review", ["[x]", "ny"], ["restore", "y"]);
  assert.equal(project.bash("cat a b"), "1\n1\n");
});

test("the page runs here against it, and outlives a cut", async (t) => {
  const project = far("echo old >a");
  project.reply("edit", ["echo new >a"]);
  const { server, click, see, goAhead } = await open(t, project);
  await see("new", ".added");

  process.kill(Number(execSync(`pgrep -P ${server.pid}`)), "SIGKILL");
  await see("the connection to far@127.0.0.1 is lost");
  project.reply("more", ["touch b"]);
  await see("touch b", "nav");
  await click(/^edit/, "link");
  await see("new", ".added");
  await click("Undo this reply");
  await goAhead();
  assert.equal(project.read("a"), "old\n");
});

test("a connection that is cut during an undo loses nothing", async (t) => {
  const project = far("mkdir d; cd d; seq 6000 | split -l1 -a4");
  const before = project.bash("cat d/*");
  project.reply("wipe", ["rm -r d"]);

  // With a terminal, the far side gets a hang-up.
  const undoing = atTerminal(t, project, "undo --yes");
  await until(() => fs.existsSync(`${project.path}/d`));
  process.kill(Number(execSync("pgrep -n -x ssh")), "SIGKILL");
  assert.match(await undoing, /connection was cut/);

  project.takeback("status");
  assert.equal(project.bash("cat d/*"), before);
  project.takeback("verify");
});

test("a host that starts with a dash never reaches ssh", () => {
  const project = new Project("");
  const address = `ssh://-oProxyCommand=touch\${IFS}sprung${project.path}`;
  assert.match(project.attempt(["-C", address, "status"]).stderr, /no dash first/);
  assert.match(project.send("turn_start", { cwd: address }).message ?? "", /no dash first/);
});

test("a hook whose host is away or silent lets the agent go on, and says so", async (t) => {
  assert.match(far("", "127.0.0.1:1").send("turn_start").message ?? "", /may not be protected: .*Connection refused/);

  const silent = createServer().listen(2223, "127.0.0.1");
  t.after(() => silent.close());
  await once(silent, "listening");
  assert.match(
    far("", "127.0.0.1:2223").send("before", { command: "rm a" }).message ?? "",
    /cannot be reached .*timed out/,
  );
});

test("a far side without takeback is offered this one, and one that cannot talk is explained", async (t) => {
  const project = far("");
  const refusal = () => project.attempt(["-C", project.address, "status"]).stderr;
  const put = (name: string, script: string) => fs.writeFileSync(name, `#!/bin/sh\n${script}`, { mode: 0o755 });
  fs.rmSync(FAR_BINARY);
  put(FAR_BINARY, '[ "$1" = --version ] && echo takeback 0.0.9');
  assert.match(refusal(), /has takeback 0.0.9, which cannot talk/);

  fs.rmSync(FAR_BINARY);
  assert.match(refusal(), /has no takeback; run this in a terminal/);
  assert.match(project.send("turn_start").message ?? "", /has no takeback/);
  await atTerminal(t, project, "status", ["Go ahead?", "n\r"]);
  assert.ok(!fs.existsSync(FAR_BINARY));
  assert.match(await atTerminal(t, project, "status", ["Go ahead?", "y\r"]), /Nothing has been recorded here/);
  assert.deepEqual(fs.readdirSync("/tmp/far/.local/bin"), ["takeback"]);
});

test("Pi's plugin records where Pi's --ssh runs the tools", async () => {
  const project = far("echo old >a", "box");
  const source = fs.readFileSync("/tmp/recorder/plugins/pi/takeback.ts", "utf8");
  fs.writeFileSync("/tmp/plugin.mts", source.replace('INSTALLED_AT = "takeback"', `INSTALLED_AT = "${BINARY}"`));
  process.argv.push("--ssh", `box:${project.path}`);

  const handlers = new Map<string, (event: object, context: object) => unknown>();
  const events = { on: () => () => {}, emit: () => {} };
  const plugin = await import("/tmp/plugin.mts" as string);
  plugin.default({ on: handlers.set.bind(handlers), registerCommand: () => {}, events });
  const context = { cwd: "/tmp/local", hasUI: false, sessionManager: { getSessionId: () => "pi" } };
  const fire = (name: string, event = {}) => handlers.get(name)?.({ toolCallId: "1", ...event }, context);

  await fire("session_start");
  await fire("tool_call", { toolName: "write", input: { path: "/tmp/local/a" } });
  project.bash("echo new >a");
  await fire("tool_execution_end");
  project.takeback("undo", "--yes", "--named-only");
  assert.equal(project.read("a"), "old\n");
});
