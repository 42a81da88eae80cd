// What the engine can ask about a command's surroundings.

import type { FileSystem } from "./types.ts";

/** Bytes stand for a name that is not UTF-8. */
export type Name = string | Uint8Array;

export interface Source extends FileSystem<Name> {
  /** Whether it is surely a directory, with no symlink on the way. This only saves other questions. */
  isPlainDirectory?(path: Name): boolean;
  variable?(name: string): string | undefined;
  variableNames?(): string[];
}

export function filesOnly(files: FileSystem): Source {
  for (const method of ["kind", "readLink", "readDir", "read"] as const) {
    if (typeof files[method] !== "function") throw new TypeError(`\`fileSystem\` has no method \`${method}\``);
  }
  return {
    kind: (path) => files.kind(text(path)),
    readLink: (path) => files.readLink(text(path)),
    readDir: (path, limit) => files.readDir(text(path), limit),
    read: (path, limit) => files.read(text(path), limit),
    modified: (path) => files.modified?.(text(path)),
  };
}

function text(path: Name): string {
  if (typeof path !== "string") throw new Error("the path is not UTF-8");
  return path;
}
