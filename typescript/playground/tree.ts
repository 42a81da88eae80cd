// The tree that a visitor types, and what an analysis marks in it.

import type { Analysis, Effect, MemoryTree } from "../built/library/index.js";

export const HOME = "/home/you";
export const PROJECT = `${HOME}/project`;

export function parseTree(text: string): MemoryTree {
  const tree: Record<string, MemoryTree[string]> = { [PROJECT]: null, "/tmp": null };
  for (const line of text.split("\n").map((line) => line.trim())) {
    const [, name = "", mark, rest = ""] = line.match(/^(.*?)(?:(: | -> )(.*))?$/s) ?? [];
    if (name === "") continue;

    const given = name.replace(/^~(?=\/)/, HOME).replace(/^\.\//, "");
    const path = (given.startsWith("/") ? given : `${PROJECT}/${given}`).replace(/\/+$/, "");
    const content = rest === "" ? "" : `${rest.replaceAll("\\n", "\n").replaceAll("\\t", "\t")}\n`;
    tree[path] = name.endsWith("/") ? null : mark === " -> " ? { link: rest } : content;
  }
  return tree;
}

export interface Row {
  path: string;
  isDirectory: boolean;
  ops: Effect["op"][];
}

/** Every entry of the tree and every path that an effect names, in order. */
export function markedRows(tree: MemoryTree, analysis: Analysis): Row[] {
  const named = analysis.effects.filter((effect) => effect.scope !== "children").map((effect) => effect.path);
  const given = Object.keys(tree).filter((path) => path !== PROJECT && path !== "/tmp");
  const paths = [...new Set([...given, ...named])].sort();

  return paths.map((path) => ({
    path,
    isDirectory: tree[path] === null || Object.keys(tree).some((other) => other.startsWith(`${path}/`)),
    ops: [...new Set(analysis.effects.filter((effect) => reaches(effect, path)).map((effect) => effect.op))],
  }));
}

function reaches({ path: top, scope, pattern = "*" }: Effect, path: string): boolean {
  const start = top === "/" ? top : `${top}/`;
  if (scope === "entry" || !path.startsWith(start)) return path === top && scope !== "children";
  if (scope !== "children") return true;

  // In a pattern, brackets only ever hold one literal character.
  const literal = (text: string) => text.replace(/[^\w]/u, (letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`);
  const source = pattern.replace(/\[(.)\]|./gsu, (whole, quoted) =>
    whole === "*" ? ".*" : whole === "?" ? "." : literal(quoted ?? whole),
  );
  return new RegExp(`^${source}$`, "su").test(path.slice(start.length).split("/")[0] ?? "");
}

export function shortened(path: string): string {
  if (path === PROJECT) return ".";
  if (path.startsWith(`${PROJECT}/`)) return path.slice(PROJECT.length + 1);
  return `${path}/`.startsWith(`${HOME}/`) ? `~${path.slice(HOME.length)}` : path;
}
