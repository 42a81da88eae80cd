// Recorded text and numbers, ready to show.

import type { ChangeKind, Step, Undone } from "./api.ts";

export const CHANGE_WORDS: Record<ChangeKind, string> = { new: "new", mod: "changed", del: "deleted", ren: "renamed" };
export const UNDONE_WORDS: Record<Undone, string> = { no: "", partly: "partly undone", yes: "undone" };

/** Spells out what would be invisible, or would reorder the text around it. */
export function visible(text: string): string {
  return text.replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (letter) =>
    letter === "\r" ? "␍" : `\\u{${letter.charCodeAt(0).toString(16)}}`,
  );
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;
}

export function when(seconds: number): string {
  const time = new Date(seconds * 1000);
  const day = time.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return time.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}

export function stepTitle({ kind, title }: Pick<Step, "kind" | "title">): string {
  return kind === "external" ? "Your edits" : visible(title);
}
