// `takeback mcp`, driven by a client from the official SDK.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { type TestContext, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { BINARY, type Loose, Scratch } from "./scratch.ts";

/** The conversation `mine` calls the tools, and its hooks fire around each call as a host's would. */
async function connect(t: TestContext) {
  const scratch = new Scratch(t);
  const client = new Client({ name: "tests", version: "1" });
  const env = process.env as Record<string, string>;
  await client.connect(new StdioClientTransport({ command: BINARY, args: ["mcp"], cwd: scratch.project, env }));
  t.after(() => client.close());

  const send = (session: string, event: string, fields = {}) => {
    const input = JSON.stringify({ event, session, cwd: scratch.project, call: "1", ...fields });
    return JSON.parse(spawnSync(BINARY, ["hook", "generic"], { input, encoding: "utf8" }).stdout);
  };
  const shell = (session: string, command: string, meanwhile = "") => {
    send(session, "before", { command });
    scratch.bash(`${command}; ${meanwhile}`);
    send(session, "after");
  };
  const bare = async (name: string, input = {}) => {
    const { content, isError }: Loose = await client.callTool({ name, arguments: input });
    return `${isError ? "refused: " : ""}${content[0].text}`;
  };
  const call = async (name: string, input = {}) => {
    send("mine", "before", { tool: `mcp__takeback__${name}` });
    return bare(name, input).finally(() => send("mine", "after"));
  };
  send("mine", "turn_start");
  return { scratch, client, send, shell, bare, call };
}

test("an agent marks, looks, and takes back its own mistake", async (t) => {
  const { scratch, client, send, shell, call } = await connect(t);
  const names = (await client.listTools()).tools.map((it) => it.name);
  assert.deepEqual(names, ["log", "diff", "mark", "undo"]);

  shell("mine", "echo good >>a.txt");
  const marked = scratch.files();
  assert.match(await call("mark", { name: "safe" }), /^Marked/);
  shell("mine", "rm -r sub");
  shell("mine", "echo bad >>a.txt");
  assert.match(await call("log"), /echo bad.*rm -r sub.*echo good/s);
  assert.match(await call("diff"), / good\n\+bad/);
  assert.match(await call("undo", { since: "safe", dry_run: true }), /restore +sub\/keep.txt.*Nothing was written/s);
  assert.match(await call("undo", { since: "safe" }), /Done/);
  assert.deepEqual(scratch.files(), marked);
  assert.equal(send("mine", "turn_start").note, null);
});

test("it reaches neither the user's edits nor another conversation's", async (t) => {
  const { scratch, send, shell, call } = await connect(t);
  shell("mine", "echo mine >a.txt");
  send("mine", "turn_end");
  scratch.write("a.txt", "the user's\n");
  send("other", "turn_start");
  shell("other", "rm b.txt");
  send("other", "turn_end");
  scratch.takeback("mark", "users");
  send("mine", "turn_start");
  const files = scratch.files();

  const { steps, turns } = scratch.takeback("log", "--all");
  for (const id of [...steps.slice(1).map((it: Loose) => it.id), turns[1].id, turns[1].session]) {
    for (const tool of ["undo", "diff"]) assert.match(await call(tool, { ids: [id] }), /^refused: .* not one of your/);
  }
  assert.match(await call("undo"), /^refused: .*Only the user can overrule/s);
  assert.match(await call("undo", { force: true }), /^refused: .* takes no `force`/);
  assert.match(await call("undo", { paths: ["b.txt"] }), /Nothing was written/);
  assert.match(await call("undo", { since: "users" }), /^refused: none of your calls/);
  assert.match(await call("mark", { name: "users" }), /^refused: .* already/);
  assert.deepEqual(scratch.files(), files);
});

test("a save during code that cannot be read stays, and the agent is told", async (t) => {
  const { scratch, shell, call } = await connect(t);
  shell("mine", "rm b.txt; touch *.txt; ./unreadable", "echo saved >a.txt");
  assert.doesNotMatch(await call("diff"), /\+saved/);
  assert.match(await call("undo"), /could be the user's: a.txt\. .*takeback undo s1.*Partly done/s);
  assert.deepEqual([scratch.files()["a.txt"], scratch.files()["b.txt"]], ["saved\n", "b\n"]);
});

test("a caller that cannot be told from the others can do nothing", async (t) => {
  const { scratch, send, shell, bare } = await connect(t);
  shell("mine", "rm b.txt");
  assert.match(await bare("undo"), /^refused: it is not clear/);
  for (const session of ["mine", "other"]) send(session, "before", { tool: "takeback_undo" });
  assert.match(await bare("undo"), /^refused: it is not clear/);
  assert.equal(scratch.files()["b.txt"], undefined);
});
