// Runs the WebAssembly module, and answers its questions. `../engine/src/host.rs` is the other side.

import encoded from "bashpaths-engine";
import { type Question, type Reply, reply } from "./replies.ts";
import type { Name, Source } from "./source.ts";

const MESSAGES = [
  "request",
  "answer",
  "refusal",
  "kind",
  "readLink",
  "readDir",
  "read",
  "modified",
  "isPlainDirectory",
  "variable",
  "variableNames",
] as const;

/** A module's memory never shrinks, so one that a large command has grown is let go. */
const MOST_KEPT_BYTES = 64 << 20;
const WASI_BAD_DESCRIPTOR = 8;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

let compiled: WebAssembly.Module | undefined;
let idle: Engine | undefined;

/** Gives the answer's JSON, or why the module stopped. */
export function run(request: string, source: Source): string | Error {
  // A caller's file system may itself ask for an analysis, which then gets another engine.
  const engine = idle ?? new Engine();
  idle = undefined;
  try {
    const answer = engine.run(request, source);
    if (engine.size <= MOST_KEPT_BYTES) idle = engine;
    return answer ?? new Error("it gave no answer");
  } catch (error) {
    // Each runtime has an error of its own for a trap or a full stack.
    if (error instanceof TypeError) throw error;
    return error as Error;
  }
}

class Engine {
  #exports: { memory: WebAssembly.Memory; analyze(): void };
  #memory = new Uint8Array();
  #job: { request: string; source: Source; answer?: string } | undefined;
  #reply: Name = "";

  constructor() {
    compiled ??= new WebAssembly.Module(fromBase64(encoded));

    // Rust's library links WASI's calls. It needs only seeds for its hash tables.
    const wasi: WebAssembly.ModuleImports = {};
    for (const { name } of WebAssembly.Module.imports(compiled)) wasi[name] = () => WASI_BAD_DESCRIPTOR;
    wasi.random_get = (at: number, length: number) => {
      crypto.getRandomValues(this.#bytes(at, length));
      return 0;
    };

    const host = { send: this.#send.bind(this), receive: this.#receive.bind(this) };
    this.#exports = new WebAssembly.Instance(compiled, { host, wasi_snapshot_preview1: wasi }).exports as never;
  }

  get size(): number {
    return this.#exports.memory.buffer.byteLength;
  }

  run(request: string, source: Source): string | undefined {
    this.#job = { request, source };
    this.#exports.analyze();
    const { answer } = this.#job;
    [this.#job, this.#reply] = [undefined, ""];
    return answer;
  }

  #bytes(at: number, length: number): Uint8Array<ArrayBuffer> {
    // A view is emptied when the memory grows.
    if (this.#memory.length === 0) this.#memory = new Uint8Array(this.#exports.memory.buffer);
    return this.#memory.subarray(at >>> 0, (at >>> 0) + length);
  }

  #send(number: number, at: number, length: number, limit: number): number {
    const [job, message, bytes] = [this.#job, MESSAGES[number], this.#bytes(at, length)];
    if (!job || !message) throw new Error("the module spoke out of turn");
    const text = length > 0 ? decoder.decode(bytes) : "";

    if (message === "refusal") throw new TypeError(text.replace(/ at line \d+ column \d+$/, ""));
    if (message === "answer") {
      job.answer = text;
      return 0;
    }
    const subject = text.includes("\ufffd") && !isSame(encoder.encode(text), bytes) ? bytes.slice() : text;
    const given: Reply =
      message === "request" ? job.request : reply(job.source, message satisfies Question, subject, limit >>> 0);

    if (typeof given === "number") return given;
    this.#reply = given;
    return typeof given === "string" ? 3 * given.length : given.length;
  }

  #receive(at: number, length: number): number {
    if (typeof this.#reply === "string") return encoder.encodeInto(this.#reply, this.#bytes(at, length)).written;
    this.#bytes(at, length).set(this.#reply);
    return this.#reply.length;
  }
}

function isSame(one: Uint8Array, other: Uint8Array): boolean {
  return one.length === other.length && one.every((byte, at) => byte === other[at]);
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  if (globalThis.Buffer) return Buffer.from(text, "base64");
  const binary = atob(text);
  return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
}
