// This machine's files and variables, in Node and Bun.

import type { Dirent, Stats } from "node:fs";
import type { Name, Source } from "./source.ts";
import type { FileKind } from "./types.ts";

/** What Node puts in place of bytes that are not UTF-8. */
const GARBLED = "\ufffd";

let machine: Source | undefined;

export function thisMachine(): Source {
  machine ??= open();
  return machine;
}

/** It stays relative, and so unknown, if this process's directory is gone or cannot be spelled. */
export function ownDirectory(relative: string): string {
  try {
    return process.cwd().includes(GARBLED) ? relative : `${process.cwd()}/${relative}`;
  } catch {
    return relative;
  }
}

function open(): Source {
  // An import would keep the library out of browsers.
  const fs = globalThis.process?.getBuiltinModule?.("node:fs");
  if (!fs) throw new TypeError("pass `fileSystem`: this machine's files need Node 20.16 or later, or Bun");
  if (process.platform === "win32") throw new TypeError("pass `fileSystem`, or use WSL: Windows' paths are not bash's");
  const native = (path: Name) => (typeof path === "string" ? path : Buffer.from(path));

  return {
    kind(path) {
      const found = fs.lstatSync(native(path), { throwIfNoEntry: false });
      return found && kindOf(found);
    },
    readLink: (path) => fs.readlinkSync(native(path), "buffer"),
    readDir(path) {
      const entries = fs.readdirSync(native(path), { withFileTypes: true });
      if (!entries.some(({ name }) => name.includes(GARBLED))) return entries.map((it) => [it.name, kindOf(it)]);

      const look = (name: Uint8Array) => fs.lstatSync(Buffer.concat([Buffer.from(path), Buffer.from("/"), name]));
      return fs.readdirSync(native(path), "buffer").map((name) => [name, kindOf(look(name))]);
    },
    read(path, limit) {
      // Opening a FIFO or a device can block, or have effects of its own.
      const found = fs.statSync(native(path));
      if (!found.isFile()) throw new Error("not a regular file");

      const file = fs.openSync(native(path), "r");
      try {
        // A file in /proc has no size.
        const bytes = Buffer.allocUnsafe(Math.min(found.size || limit, limit));
        let [length, more] = [0, 1];
        for (; more > 0 && length < bytes.length; length += more) {
          more = fs.readSync(file, bytes, length, bytes.length - length, null);
        }
        return bytes.subarray(0, length);
      } finally {
        fs.closeSync(file);
      }
    },
    modified(path) {
      // Bun gives 0 for all times before 1970.
      const time = fs.statSync(native(path), { bigint: true }).mtimeNs;
      return time > 0n ? time : undefined;
    },
    isPlainDirectory: (path) => typeof path === "string" && fs.realpathSync.native(`${path}/.`) === path,
    variable(name) {
      const value = process.env[name];
      if (typeof value !== "string") return undefined;
      if (value.includes(GARBLED)) throw new Error(`the variable ${name} is not UTF-8`);
      return value;
    },
    variableNames: () => Object.keys(process.env),
  };
}

function kindOf(entry: Stats | Dirent): FileKind {
  if (entry.isFile()) return "file";
  if (entry.isDirectory()) return "dir";
  return entry.isSymbolicLink() ? "symlink" : "special";
}
