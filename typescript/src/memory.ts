// A file system that is only an object.

import type { FileKind, FileSystem } from "./types.ts";

/** By absolute path: a file's content, a symlink, or `null` for a directory. The directories above are implied. */
export type MemoryTree = Readonly<Record<string, string | Uint8Array | { link: string } | null>>;

/** All that the tree does not hold does not exist. */
export function memoryFileSystem(tree: MemoryTree): FileSystem {
  const directories = new Map([["/", new Map<string, FileKind>()]]);
  const [files, links] = [new Map<string, string | Uint8Array>(), new Map<string, string>()];

  for (const [given, entry] of Object.entries(tree)) {
    const names = given.split("/").filter((name) => name !== "");
    if (!given.startsWith("/") || names.some((name) => name === "." || name === "..")) {
      throw new TypeError(`${JSON.stringify(given)} is not an absolute path without . and ..`);
    }
    const isContent = typeof entry === "string" || entry instanceof Uint8Array;
    const own: FileKind = isContent ? "file" : entry === null ? "dir" : "symlink";

    let path = "";
    for (const [depth, name] of names.entries()) {
      const [siblings, kind] = [directories.get(path || "/"), depth === names.length - 1 ? own : "dir"];
      path += `/${name}`;
      if ((siblings?.get(name) ?? kind) !== kind) throw new TypeError(`${path} is given as two kinds of entry`);
      siblings?.set(name, kind);
      if (kind === "dir" && !directories.has(path)) directories.set(path, new Map());
    }
    if (isContent) files.set(path, entry);
    else if (entry !== null) links.set(path, entry.link);
  }

  return {
    kind: (path) =>
      directories.has(path) ? "dir" : files.has(path) ? "file" : links.has(path) ? "symlink" : undefined,
    readLink: (path) => links.get(path),
    readDir: (path) => directories.get(path),
    read: (path) => files.get(path),
  };
}
