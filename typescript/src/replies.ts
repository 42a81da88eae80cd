// Puts what a source says into the form that the module reads.

import type { Name, Source } from "./source.ts";

export type Question = keyof Source;
/** A number is one of the failures below. */
export type Reply = Name | number;

const MISSING = -1;
const FAILED = -4;
const FAILURES = new Map<unknown, number>([
  ["ENOENT", MISSING],
  ["ENOTDIR", -2],
  ["ENAMETOOLONG", -3],
]);

const LETTERS = new Map<unknown, string>([
  ["file", "f"],
  ["dir", "d"],
  ["symlink", "l"],
  ["special", "s"],
]);

/** The caller's file system has broken its type. Any other error of its own only hides an entry. */
class Misuse extends TypeError {}

export function reply(source: Source, question: Question, subject: Name, limit: number): Reply {
  try {
    return ask(source, question, subject, limit) ?? MISSING;
  } catch (error) {
    // The module would take a variable that it cannot read for one that is not set.
    if (error instanceof Misuse || question === "variable" || question === "variableNames") throw error;
    return FAILURES.get((error as { code?: unknown } | undefined)?.code) ?? FAILED;
  }
}

function ask(source: Source, question: Question, subject: Name, limit: number): Name | undefined {
  switch (question) {
    case "kind": {
      const kind = source.kind(subject);
      return kind === undefined ? kind : letterOf(kind);
    }
    case "readLink":
    case "read": {
      const given = source[question](subject, limit);
      return given === undefined ? given : checked(given, question);
    }
    case "readDir": {
      const entries = source.readDir(subject, limit);
      return entries === undefined ? entries : listing(entries, limit);
    }
    case "modified":
      return source.modified?.(subject)?.toString();
    case "isPlainDirectory":
      return source.isPlainDirectory?.(subject) ? "" : undefined;
    case "variable":
      return source.variable?.(String(subject));
    case "variableNames":
      return source.variableNames?.().join("\0");
  }
}

function listing(entries: Iterable<readonly [Name, string]>, limit: number): Name {
  if (!entries?.[Symbol.iterator]) throw new Misuse(`\`readDir\` must give a list at once, not ${String(entries)}`);

  const parts: Name[] = [];
  for (const entry of entries) {
    if (parts.length >= 3 * limit) break;
    parts.push(letterOf(entry?.[1]), checked(entry[0], "readDir"), "\0");
  }
  if (parts.every((part) => typeof part === "string")) return parts.join("");

  const encoder = new TextEncoder();
  return Uint8Array.from(parts.flatMap((part) => [...(typeof part === "string" ? encoder.encode(part) : part)]));
}

function letterOf(kind: unknown): string {
  const letter = LETTERS.get(kind);
  if (!letter) throw new Misuse(`a kind must be file, dir, symlink or special, not ${String(kind)}`);
  return letter;
}

function checked(given: unknown, method: string): Name {
  if (typeof given === "string" || ArrayBuffer.isView(given)) return given as Name;
  throw new Misuse(`\`${method}\` must give text or bytes at once, not ${String(given)}`);
}
