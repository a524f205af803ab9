import { type Cell, type Column, settings } from "./data";
import { provinces } from "./provinces";
import { percent, plain } from "./show";
import { words } from "./words";

/** A value of the log. NULL and the empty text are set apart from text that reads the same. */
export function Value({ cell, column, absent }: { cell: Cell; column: Column; absent: string }) {
  if (cell === null) return <i class="absent">{absent}</i>;
  if (cell === "") return <i class="absent">{words.emptyText}</i>;
  const english = settings.lang === "en" && (cell === "中国" ? "China" : provinces.get(cell)?.english);
  return (
    <>
      <bdi>{plain(cell, column)}</bdi>
      {english && <small> {english}</small>}
    </>
  );
}

/** How a figure differs from the previous period's. Whether up is good is the reader's call, so it has no colour. */
export function Change({ now, before }: { now: number; before: number }) {
  if (now === before) return <span class="change">=</span>;
  if (before === 0) return <span class="change">{words.isNew}</span>;
  const ratio = Math.abs((now - before) / before);
  return (
    <span class="change">
      {now > before ? "▲" : "▼"} {ratio < 10 ? percent(ratio) : `${Math.round(now / before)}×`}
    </span>
  );
}
