// Single keys as shortcuts, while nothing is being typed and no dialog is open.

import { useEffect, useRef } from "preact/hooks";

export const KEYS = [
  ["j k", "next and previous in the timeline"],
  ["n p", "next and previous file"],
  ["u", "undo what is shown"],
  ["r", "redo"],
  ["s", "side by side"],
  ["/", "search"],
  ["?", "these keys"],
];

/** `key` may be `undefined` for any. */
export function useKey(key: string | undefined, act: (event: KeyboardEvent) => unknown): void {
  const latest = useRef(act);
  latest.current = act;
  useEffect(() => {
    const listen = (event: KeyboardEvent) => {
      const isTaken = event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]");
      const isTyping = event.target instanceof Element && event.target.closest("input, select");
      if (!isTaken && !isTyping && (key ?? event.key) === event.key) latest.current(event);
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [key]);
}

/** Has each key reach the control that names it in `aria-keyshortcuts`. */
export function useNamedKeys(): void {
  useKey(undefined, (event) => {
    const control = document.querySelector<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
    if (!control) return;
    event.preventDefault();
    control.focus();
    control.click();
  });
}
