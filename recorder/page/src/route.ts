// Every view has an address. It is in the fragment, so the secret in the path stays as it is.

import { useEffect, useState } from "preact/hooks";

export type View = "diff" | "file" | "blame" | "history";
export type Route = { project?: string; search?: string; id?: string; file?: string; view?: View };

function current(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** The present address with these parts changed. */
export function link(changes: Route): string {
  const parts = Object.entries({ ...current(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}

export function linkToId(id: string | undefined, file?: string, view?: View): string {
  return link({ id, file, view });
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
