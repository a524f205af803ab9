import { useEffect, useState } from "preact/hooks";

/** All that decides what the dashboard shows. It lives in the URL, so a view can be shared and Back works. */
export interface State {
  where: string;
  /** The expressions that clicks added. */
  picks: string[];
  since: string;
  until: string;
  compare: boolean;
  rows: boolean;
}

function read(): State {
  const query = new URLSearchParams(location.search);
  return {
    where: query.get("where") ?? "",
    picks: query.getAll("pick"),
    since: query.get("since") ?? "",
    until: query.get("until") ?? "",
    compare: query.get("compare") === "true",
    rows: query.get("rows") === "true",
  };
}

function encode(pairs: [string, string | boolean][]): string {
  return new URLSearchParams(
    pairs.filter(([, value]) => value).map(([name, value]) => [name, String(value)]),
  ).toString();
}

/** The API's parameters for the state's rows, followed by any others. */
export function apiQuery({ where, picks, since, until }: State, ...others: [string, string | boolean][]): string {
  return encode([
    ...[where, ...picks].map((text): [string, string] => ["where", text]),
    ["since", since],
    ["until", until],
    ...others,
  ]);
}

export function useURLState(): [State, (change: Partial<State>) => void] {
  const [state, setState] = useState(read);
  useEffect(() => {
    const restore = () => setState(read());
    addEventListener("popstate", restore);
    return () => removeEventListener("popstate", restore);
  }, []);
  const change = (changed: Partial<State>) => {
    const { picks, ...rest } = { ...read(), ...changed };
    const query = encode([...picks.map((pick): [string, string] => ["pick", pick]), ...Object.entries(rest)]);
    if (query !== location.search.slice(1)) history.pushState(null, "", query ? `?${query}` : location.pathname);
    setState(read());
  };
  return [state, change];
}
