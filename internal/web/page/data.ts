// What the Go package sends: see view.go and docs/dashboard.md.

/** Times are RFC 3339 in the zone shown, durations are seconds, and integers past 2^53 are strings. */
export type Cell = string | number | boolean | null;
export type Row = Cell[];

export interface Column {
  name: string;
  type: "text" | "int" | "float" | "bool" | "time" | "date" | "duration";
  bytes?: boolean;
  fraction?: boolean;
}

export interface Table {
  columns: Column[];
  rows: Row[];
}

export interface Timeline {
  step: { count: number; unit: "minute" | "hour" | "day" | "week" | "month" | "year" };
  /** The start of every bucket, and then the end of the last. */
  edges: string[];
}

export interface Panel extends Table {
  name: string;
  title: string;
  per?: string[];
  ranked_by?: string;
  groups?: number;
  total?: number;
  where?: string;
  /** The fields of the log that a row stands for. Only such rows can filter. */
  keys?: string[];
  timeline?: Timeline;
}

export interface Summary {
  format: string;
  read: number;
  kept: number;
  filtered: number;
  rejected: number;
  skipped: number;
  bad_values: number;
  files: number;
  bytes: number;
  zone: string;
  places?: { name: string; date?: string; credit?: string; url?: string }[];
  notes?: string[];
}

export interface View {
  summary: Summary;
  /** What a row of the log is: requests, views or events. */
  counts?: string;
  panels: Panel[];
  previous?: { since: string; until: string; panels: Panel[] };
}

export interface Province {
  code: string;
  name: string;
  short: string;
  english: string;
}

export interface Settings {
  lang: "en" | "zh";
  title: string;
  /** The command line's filter. */
  where?: string;
  provinces: Province[];
  /** A report holds its view; the dashboard asks the server for one. */
  view?: View;
}

export const settings: Settings = JSON.parse(document.getElementById("settings")?.textContent ?? "");

export function indexOf(table: Table, name: string | undefined): number {
  return table.columns.findIndex((column) => column.name === name);
}

/** How many leading columns say what a row is, as opposed to how much of it there was. */
export function keyCount(panel: Panel): number {
  return Math.max(0, indexOf(panel, indexOf(panel, "count") >= 0 ? "count" : panel.ranked_by));
}

/** The column whose figures the bars show, or -1. */
export function barColumn(panel: Panel): number {
  const at = indexOf(panel, panel.ranked_by);
  const column = panel.columns[at];
  return column && isNumeric(column) && keyCount(panel) > 0 && at >= keyCount(panel) ? at : -1;
}

export function isNumeric(column: Column): boolean {
  return column.type === "int" || column.type === "float" || column.type === "duration";
}

export function isComplete(panel: Panel): boolean {
  return (panel.groups ?? 0) <= panel.rows.length;
}

export function amount(cell: Cell | undefined): number {
  return Number(cell) || 0;
}

export function largest(values: number[]): number {
  return values.reduce((most, value) => Math.max(most, value), 0);
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
