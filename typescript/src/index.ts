// Reads a bash command before it runs and names the files and directories it may change.

import { run } from "./engine.ts";
import { ownDirectory, thisMachine } from "./machine.ts";
import { filesOnly } from "./source.ts";
import type { Analysis, Options, Span } from "./types.ts";

export { type MemoryTree, memoryFileSystem } from "./memory.ts";
export type * from "./types.ts";

/**
 * Names every path that `command` may change, or says which parts were not understood.
 * It only reads, and throws only if an argument is not valid.
 */
export function analyze(command: string, options: Options = {}): Analysis {
  return answer(command, false, options);
}

/** The same for a patch in the format of Codex's `apply_patch`, or a unified diff. */
export function analyzePatch(patch: string, options: Options = {}): Analysis {
  return answer(patch, true, options);
}

/** Whether an absolute, physical path is among those that the analysis lists. */
export function covers(analysis: Analysis, path: string): boolean {
  const holds = (dir: string) => `${path}/`.startsWith(dir === "/" ? dir : `${dir}/`);
  return analysis.files.includes(path) || analysis.dirs.some(holds);
}

/** The command's text before a span, in it, and after it. */
export function split(command: string, [start, end]: Span): [before: string, within: string, after: string] {
  const [bytes, decoder] = [new TextEncoder().encode(command), new TextDecoder("utf-8", { ignoreBOM: true })];
  const text = (from: number, to?: number) => decoder.decode(bytes.subarray(from, to));
  return [text(0, start), text(start, end), text(end)];
}

function answer(text: string, isPatch: boolean, options: Options): Analysis {
  if (typeof options !== "object") throw new TypeError("the options must be an object, such as { cwd }");
  const usual = globalThis.process?.platform === "linux" ? "gnu" : "any";
  const { cwd = "", env, shell = "bash", userland = usual, rules, fileSystem, ...others } = options;
  for (const name in others) throw new TypeError(`there is no option \`${name}\``);
  if (typeof text !== "string") throw new TypeError(`the ${isPatch ? "patch" : "command"} must be a string`);
  if (typeof cwd !== "string" || cwd.includes("\0")) throw new TypeError("`cwd` must be a string with no NUL in it");

  const source = fileSystem ? filesOnly(fileSystem) : thisMachine();
  const start = fileSystem || cwd.startsWith("/") ? cwd : ownDirectory(cwd);
  const request = {
    text,
    isPatch,
    cwd: start,
    env: env && variablesOf(env),
    shell,
    userland,
    rules,
    isMachine: !fileSystem,
  };
  const json = run(wellFormed(request), source);
  if (typeof json === "string") return JSON.parse(`{"version":1,${json.slice(1)}`);

  const span: Span = [0, new TextEncoder().encode(text).length];
  const message = `the analysis stopped: ${json.message}`;
  const unknown = [{ reason: "limit" as const, message, span, cwd: null }];
  return { version: 1, complete: false, files: [], dirs: [], effects: [], unknown };
}

/** Inherited ones count, as they do when Node starts a process. */
function variablesOf(env: NonNullable<Options["env"]>): Options["env"] {
  if (typeof env !== "object" || Symbol.iterator in env) throw new TypeError("`env` must be an object of strings");
  if (Object.getPrototypeOf(env) === Object.prototype) return env;

  const variables = Object.create(null);
  for (const name in env) variables[name] = env[name];
  return variables;
}

/** Half of a surrogate pair reaches a shell as U+FFFD. */
function wellFormed(request: object): string {
  const json = JSON.stringify(request);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(request, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
}
