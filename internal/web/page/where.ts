import type { Cell, Column, Panel, Row } from "./data";

const keywords = /^(and|or|not|in|is|null|like|ilike|between|escape|true|false)$/i;

function name(field: string): string {
  return /^[a-z_]\w*$/i.test(field) && !keywords.test(field) ? field : `"${field.replaceAll('"', '""')}"`;
}

function equals(column: Column, value: Cell): string {
  if (value === null) return `${name(column.name)} IS NULL`;
  const quoted = column.type === "text" || column.type === "time" || column.type === "date";
  return `${name(column.name)} = ${quoted ? `'${String(value).replaceAll("'", "''")}'` : value}`;
}

/** The --where that keeps exactly the log's rows that a panel's row counted. */
export function whereOf(panel: Panel, row: Row): string {
  const keys = panel.columns.slice(0, panel.keys?.length).map((column, i) => equals(column, row[i] ?? null));
  const own = panel.where && (/\bOR\b/i.test(panel.where) ? `(${panel.where})` : panel.where);
  return (own ? [own, ...keys] : keys).join(" AND ");
}
