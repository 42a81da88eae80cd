// A scratch project, and agents that work in it. The fixed paths are those that `run` sets up.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";

export const BINARY = "/tmp/bin/takeback";
assert.ok(fs.existsSync(BINARY), "start these tests with tests/run, which isolates them");

const GIT = "git init -q -b main; git config user.name t; git config user.email t@example.com";

export class Project {
  readonly env: Record<string, string>;
  readonly path: string;
  /** What `-C` and an event's `cwd` get. */
  readonly address: string;

  constructor(setup: string, { home = fs.mkdtempSync("/tmp/home-"), name = "project", host = "", parent = "" } = {}) {
    this.env = { HOME: home, PATH: "/usr/bin:/bin", TERM: "xterm" };
    this.path = join(parent || home, name);
    this.address = host ? `ssh://${host}${this.path}` : this.path;
    fs.mkdirSync(this.path, { recursive: true });
    this.bash(`${GIT}; ${setup}`);
  }

  bash(script: string): string {
    const { status, stdout, stderr } = spawnSync("bash", ["-c", script], {
      cwd: this.path,
      env: this.env,
      encoding: "utf8",
    });
    assert.equal(status, 0, stderr);
    return stdout;
  }

  attempt(args: string[], input = "") {
    return spawnSync(BINARY, args, { input, env: this.env, encoding: "utf8", maxBuffer: 1 << 30 });
  }

  takeback(...args: string[]): string {
    const { status, stdout, stderr } = this.attempt(["-C", this.address, ...args]);
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  }

  send(event: string, fields: object = {}): { message: string | null; note: string | null } {
    const payload = { event, host: "claude", session: "one", call: "1", cwd: this.address, ...fields };
    return JSON.parse(this.attempt(["hook", "generic"], JSON.stringify(payload)).stdout);
  }

  shell(command: string, fields: object = {}): void {
    this.send("before", { command, ...fields });
    this.bash(command);
    this.send("after", fields);
  }

  reply(prompt: string, commands: string[], fields: object = {}): void {
    this.send("turn_start", { prompt, ...fields });
    for (const command of commands) this.shell(command, fields);
    this.send("turn_end", fields);
  }

  read(name: string): string | undefined {
    return fs.existsSync(join(this.path, name)) ? fs.readFileSync(join(this.path, name), "utf8") : undefined;
  }
}

export async function until(isDone: () => unknown): Promise<void> {
  for (let tries = 0; !(await isDone()); tries++) {
    assert.ok(tries < 1200, `still waiting for ${isDone}`);
    await new Promise((done) => setTimeout(done, 50));
  }
}
