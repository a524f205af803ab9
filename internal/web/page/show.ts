// Numbers and times as people read them. Times are cut from their text, so the browser's zone plays no part.

import { type Cell, type Column, settings, type Timeline } from "./data";

const locale = settings.lang === "zh" ? "zh-CN" : "en-US";
const exact = new Intl.NumberFormat(locale, { maximumFractionDigits: 2 });
const rounded = new Intl.NumberFormat(locale, { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat(locale, { notation: "compact", maximumSignificantDigits: 3 });

export function number(value: number): string {
  return (Math.abs(value) < 1 ? rounded : exact).format(value);
}

export function size(bytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  const power = Math.max(
    0,
    units.findLastIndex((_, i) => Math.abs(bytes) >= 0.9995 * 1000 ** i),
  );
  return `${rounded.format(bytes / 1000 ** power)} ${units[power]}`;
}

function duration(seconds: number): string {
  if (seconds !== 0 && Math.abs(seconds) < 1) return `${rounded.format(seconds * 1000)} ms`;
  if (seconds < 60) return `${rounded.format(seconds)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${number(Math.floor(whole / 3600))} h ${Math.floor((whole % 3600) / 60)} min`;
}

export function percent(share: number): string {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

/** A quantity, with its unit. */
export function figure(value: Cell, column: Column): string {
  if (value === null) return "–";
  if (column.bytes) return size(Number(value));
  if (column.type === "duration") return duration(Number(value));
  if (column.fraction) return percent(Number(value));
  return typeof value === "number" ? number(value) : plain(value, column);
}

/** A quantity in few characters, for an axis or a tile. */
export function brief(value: number, column: Column): string {
  return column.bytes || column.type === "duration" || value < 10000 ? figure(value, column) : compact.format(value);
}

/** A value as the log has it: an id gets no thousands separator. */
export function plain(value: Cell, column: Column): string {
  return column.type === "time" ? String(value).replace(/T(.*?)(Z|[+-]\d\d:\d\d)$/, " $1") : String(value);
}

/** A bound of a period: a time loses its offset and any zero seconds, and words such as 7d stay. */
export function moment(text: string): string {
  return text.replace(/^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(?::00|(:[\d.]+))?(?:Z|[+-]\d\d:\d\d)?$/, "$1 $2$3");
}

export function period(since: string, until: string): string {
  const [from, to] = [moment(since), moment(until)];
  const sameDay = from.length > 11 && from.slice(0, 11) === to.slice(0, 11);
  return `${from} – ${sameDay ? to.slice(11) : to}`;
}

export function tick(time: string, { unit }: Timeline["step"]): string {
  if (unit === "year") return time.slice(0, 4);
  if (unit === "month") return time.slice(0, 7);
  const clock = time.slice(11, 16);
  return (unit === "minute" || unit === "hour") && clock !== "00:00" ? clock : time.slice(5, 10);
}
