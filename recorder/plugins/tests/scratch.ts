// A scratch home with a project, and a plugin loaded as `takeback install` would write it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import type { TestContext } from "node:test";

const PLUGINS = resolve(import.meta.dirname, "..");
const ROOT = resolve(PLUGINS, "../..");
const CAPTURED = join(ROOT, "recorder/tests/recorder/recording/hosts/captured");
const { PATH, CARGO_TARGET_DIR = "target" } = process.env;
export const BINARY = resolve(ROOT, CARGO_TARGET_DIR, "debug/takeback");
assert.ok(fs.existsSync(BINARY), `${BINARY} is missing: run cargo build --workspace`);

// biome-ignore lint/suspicious/noExplicitAny: captured payloads and fake hosts have every shape.
export type Loose = any;

export class Scratch {
  readonly home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "takeback-plugin-")));
  readonly project = join(this.home, "project");

  constructor(t: TestContext) {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, { PATH, HOME: this.home, TAKEBACK_HOME: join(this.home, "store") });
    for (const name of ["b.txt", "denied.txt", "sub/keep.txt"]) this.write(name, "b\n");
    this.write("a.txt", "one\ntwo\n");
    t.after(() => fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 }));
  }

  write(name: string, text: string): void {
    const path = resolve(this.project, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, text);
  }

  /** Every path in the project, with each file's text. */
  files(): Record<string, string | null> {
    const entries = fs.readdirSync(this.project, { recursive: true, withFileTypes: true }).map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return [relative(this.project, path), entry.isFile() ? fs.readFileSync(path, "utf8") : null];
    });
    return Object.fromEntries(entries);
  }

  bash(command: string, workdir = "", timeout = 0): void {
    spawnSync("bash", ["-c", command], { cwd: resolve(this.project, workdir), timeout, stdio: "ignore" });
  }

  takeback(...args: string[]): Loose {
    const { status, stdout, stderr } = spawnSync(BINARY, ["--json", ...args], { cwd: this.project, encoding: "utf8" });
    assert.equal(status, 0, stdout + stderr);
    return JSON.parse(stdout);
  }

  /** Each recorded change as "TOOL CHANGE PATH", marked if it was only observed. */
  changes(): string[] {
    return this.takeback("log", "--all").steps.flatMap((step: Loose) => {
      const isCall = step.kind === "call";
      return step.changes.map((it: Loose) => {
        const mark = isCall && it.observed ? " (observed)" : "";
        return `${isCall ? step.tool : step.kind} ${it.change} ${relative(this.project, it.path)}${mark}`;
      });
    });
  }

  /** Calls that have begun and not ended. */
  running(): string[] {
    return this.takeback("status").running;
  }

  /** A shell script to stand in for the binary. */
  script(body: string): string {
    const path = join(this.home, "stand-in");
    fs.writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    return path;
  }

  load(plugin: string, binary = BINARY): Promise<Loose> {
    const parts = fs.readFileSync(join(PLUGINS, plugin), "utf8").split('const INSTALLED_AT = "takeback";');
    assert.equal(parts.length, 2);
    const path = join(this.home, plugin.replace(/\.(.s)$/, ".m$1"));
    this.write(path, parts.join(`const INSTALLED_AT = ${JSON.stringify(binary)};`));
    return import(path);
  }

  /** The events captured from the real host, moved to this home. */
  captured(host: string): Loose[] {
    const text = fs.readFileSync(join(CAPTURED, `${host}.jsonl`), "utf8").replaceAll("/home/user", this.home);
    return JSON.parse(`[${text.trim().replaceAll("\n", ",")}]`);
  }
}

const realTimeout = setTimeout;

/** Waits in real time, also while the timers are mocked. */
export async function until(isDone: () => unknown, what: () => string = () => String(isDone)): Promise<void> {
  for (let tries = 0; !isDone(); tries++) {
    if (tries > 2400) assert.fail(`still waiting for ${what()}`);
    await new Promise((done) => realTimeout(done, 50));
  }
}

/** Binaries that do not work, and what the user must hear. */
export const BROKEN: [string, (scratch: Scratch) => string, RegExp][] = [
  ["is missing", (it) => join(it.home, "gone"), /cannot run .*gone/],
  ["crashes", (it) => it.script("kill -KILL $$"), /SIGKILL/],
  ["prints no JSON", (it) => it.script("echo hello"), /no answer/],
];

/** Runs `start` against a binary that never answers, lets the timeout pass, and checks that it was ended. */
export async function outwait(t: TestContext, scratch: Scratch, start: (binary: string) => Promise<unknown>) {
  const file = join(scratch.home, "pid");
  t.mock.timers.enable({ apis: ["setTimeout", "Date"], now: Date.now() });
  const waiting = start(scratch.script(`echo $$ >"$HOME/new"; mv "$HOME/new" "$HOME/pid"; exec sleep 600`));
  await until(() => fs.existsSync(file));
  t.mock.timers.tick(55_000);
  await waiting;
  await until(() => spawnSync("sh", ["-c", `kill -0 ${Number(fs.readFileSync(file, "utf8"))}`]).status !== 0);
}
