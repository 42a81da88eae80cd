// The bar at the top: the project, the search, and the pill for the last reply.

import { useEffect, useState } from "preact/hooks";
import type { Turn } from "../api.ts";
import { KEYS } from "../keys.ts";
import { useCall } from "../live.ts";
import { Propose, Total } from "../parts/small.tsx";
import { link, linkToId, type Route } from "../route.ts";

const SEARCH_PAUSE_MS = 200;

const lastName = (path: string) => path.split("/").at(-1) || path;

export function Header({ route, lastReply }: { route: Route; lastReply?: Turn }) {
  const { value } = useCall("projects", {});
  const others = value?.projects.filter((project) => project.key !== value.here.key) ?? [];
  const all = value ? [value.here, ...others] : [];
  const isStanding = lastReply && lastReply.undone !== "yes" && lastReply.files > 0;
  useEffect(() => {
    document.title = `${lastName(value?.here.name ?? "")} · takeback`;
  }, [value]);

  return (
    <header>
      <h1>takeback</h1>
      <select
        aria-label="Project"
        title={value?.here.name}
        value={value?.here.key}
        onChange={(event) => location.assign(`#${new URLSearchParams({ project: event.currentTarget.value })}`)}
      >
        {all.map(({ key, name }) => (
          <option key={key} value={key}>
            {all.filter((other) => lastName(other.name) === lastName(name)).length > 1 ? name : lastName(name)}
          </option>
        ))}
      </select>
      <Search search={route.search ?? ""} />
      <span class="spacer" />
      {isStanding && (
        <a class="pill" href={linkToId(lastReply.id)} title="What the last reply changed">
          <Total tally={lastReply} />
        </a>
      )}
      <Propose label="Redo the last undo" action={{ verb: "redo" }} hotkey="r" />
      <button type="button" class="wide-only" popovertarget="keys" aria-keyshortcuts="?">
        Keys
      </button>
      <dl id="keys" popover="auto">
        {KEYS.map(([key, meaning]) => (
          <div key={key}>
            <dt>
              <code>{key}</code>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </header>
  );
}

function Search({ search }: { search: string }) {
  const [typed, setTyped] = useState(search);
  useEffect(() => setTyped(search), [search]);
  useEffect(() => {
    // Back leaves the search, and does not spell it out backwards.
    const go = () => typed !== search && location[search ? "replace" : "assign"](link({ search: typed }));
    const timer = setTimeout(go, SEARCH_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const label = "Search paths, prompts, commands";
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      aria-keyshortcuts="/"
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}
