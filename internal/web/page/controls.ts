import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Panel, Row } from "./data";
import { whereOf } from "./where";

/** What the dashboard lets its panels do. A saved report has none. */
export interface Controls {
  picks: string[];
  togglePick(where: string): void;
  zoom(since: string, until: string): void;
  downloadLink(panel: string): string;
}

export const ControlsContext = createContext<Controls | null>(null);

export interface Pick {
  picked: boolean;
  toggle(): void;
}

/** Returns a function that says how a row filters the page, where it can. */
export function usePicks(panel: Panel): (row: Row) => Pick | undefined {
  const controls = useContext(ControlsContext);
  return (row) => {
    if (!controls || !panel.keys?.length) return undefined;
    const where = whereOf(panel, row);
    return { picked: controls.picks.includes(where), toggle: () => controls.togglePick(where) };
  };
}
