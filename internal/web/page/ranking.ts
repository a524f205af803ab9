import { amount, type Cell, type Column, indexOf, isComplete, isNumeric, keyCount, type Panel, type Row } from "./data";

export interface Order {
  column: number;
  descending: boolean;
}

function compare(a: Cell, b: Cell, column: Column): number {
  if (column.type === "time") return Date.parse(String(a)) - Date.parse(String(b));
  if (isNumeric(column) && Number(a) !== Number(b)) return Number(a) - Number(b);
  return String(a) < String(b) ? -1 : Number(String(a) > String(b));
}

export function identity(row: Row, columns: number): string {
  return JSON.stringify(row.slice(0, columns));
}

export function ordered(panel: Panel, order: Order | null): Row[] {
  const column = order && panel.columns[order.column];
  if (order && column) {
    return panel.rows.toSorted((first, second) => {
      const [a, b] = [first[order.column] ?? null, second[order.column] ?? null];
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return compare(a, b, column) * (order.descending ? -1 : 1);
    });
  }
  const [per, ranked] = [panel.per?.length ?? 0, indexOf(panel, panel.ranked_by)];
  if (per === 0 || ranked < 0 || panel.columns[0]?.type !== "text") return panel.rows;
  // Of many cities, the busiest should come first, and not the first in the alphabet.
  const weights = new Map<string, number>();
  for (const row of panel.rows)
    weights.set(identity(row, per), (weights.get(identity(row, per)) ?? 0) + amount(row[ranked]));
  const weight = (row: Row) => weights.get(identity(row, per)) ?? 0;
  return panel.rows.toSorted((a, b) => weight(b) - weight(a));
}

/** Returns a row's ranking figure in the previous period, or undefined where that period's ranking was cut before it. */
export function earlierFigures(previous: Panel): (row: Row) => number | undefined {
  const [keys, ranked] = [keyCount(previous), indexOf(previous, previous.ranked_by)];
  const figures = new Map(previous.rows.map((row) => [identity(row, keys), amount(row[ranked])]));
  return (row) => figures.get(identity(row, keys)) ?? (isComplete(previous) ? 0 : undefined);
}

/** The first few rows of each value of --per, so that a short table shows several of them. */
export function leaders(rows: Row[], per: number, few: number): Row[] {
  return rows.filter((row, at) => at < few || identity(row, per) !== identity(rows[at - few] ?? [], per));
}
