import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { Columns } from "./Columns";
import { ControlsContext } from "./controls";
import { amount, barColumn, type Column, indexOf, isComplete, keyCount, type Panel } from "./data";
import { Icon } from "./Icon";
import { provinces } from "./provinces";
import { number } from "./show";
import { Table } from "./Table";
import { TileGrid } from "./TileGrid";
import { whereOf } from "./where";
import { CountsContext, words } from "./words";

export function Heading({ panel, children }: { panel: Panel; children?: ComponentChildren }) {
  const controls = useContext(ControlsContext);
  return (
    <div class="heading">
      {panel.title && <h2>{panel.title}</h2>}
      <span class="aside">{children}</span>
      {controls && panel.name && (
        <a
          class="tool"
          href={controls.downloadLink(panel.name)}
          download
          title={words.download}
          aria-label={`${panel.title}: ${words.download}`}
        >
          <Icon name="download" />
        </a>
      )}
    </div>
  );
}

/** Whether the panel ranks every value of one field, so that a missing value means none. */
function ranksAll(panel: Panel, field: RegExp): boolean {
  return (
    barColumn(panel) >= 0 && keyCount(panel) === 1 && field.test(panel.columns[0]?.name ?? "") && isComplete(panel)
  );
}

function Hours({ panel }: { panel: Panel }) {
  const controls = useContext(ControlsContext);
  const ranked = indexOf(panel, panel.ranked_by);
  const bars = Array.from({ length: 24 }, (_, hour) => ({
    label: `${hour}:00 – ${hour + 1}:00`,
    tick: hour % 3 === 0 ? String(hour) : undefined,
    value: amount(panel.rows.find((row) => row[0] === hour)?.[ranked]),
  }));
  const select = (first: number, last: number) =>
    controls?.togglePick(first === last ? whereOf(panel, [first]) : `hour BETWEEN ${first} AND ${last}`);
  return (
    <Columns
      title={panel.title}
      bars={bars}
      column={panel.columns[ranked] as Column}
      onSelect={controls ? select : undefined}
    />
  );
}

function isTiled(panel: Panel): boolean {
  return ranksAll(panel, /province$/) && panel.rows.some((row) => provinces.has(row[0]));
}

export function isWide(panel: Panel): boolean {
  return isTiled(panel) || panel.columns.length > 4;
}

/** A panel other than the totals and the timeline, or the lone result of a command. */
export function Card({
  panel,
  previous,
  alone,
  wide,
}: {
  panel: Panel;
  previous?: Panel;
  alone: boolean;
  wide: boolean;
}) {
  const tiled = isTiled(panel);
  const hourly = ranksAll(panel, /^hour$/) && panel.rows.some((row) => typeof row[0] === "number");
  const counts = useContext(CountsContext);
  const ofVisits =
    /^(entry|exit)_page$/.test(panel.columns[keyCount(panel) - 1]?.name ?? "") || panel.name === "visits";
  const table = (
    <CountsContext.Provider value={ofVisits ? "visits" : counts}>
      <Table panel={panel} previous={previous} firstRows={alone ? 100 : tiled ? 12 : 10} />
    </CountsContext.Provider>
  );
  return (
    <section class={wide ? "card wide" : "card"} data-panel={panel.name}>
      <Heading panel={panel}>
        {isComplete(panel)
          ? panel.rows.length > 12 && !hourly && words.rowCount(number(panel.rows.length))
          : words.topOf(number(panel.rows.length), number(panel.groups ?? 0))}
      </Heading>
      {panel.rows.length === 0 ? (
        <p class="nothing">{words.noRows}</p>
      ) : tiled ? (
        <div class="places">
          <TileGrid panel={panel} />
          <div>{table}</div>
        </div>
      ) : hourly ? (
        <>
          <Hours panel={panel} />
          <details>
            <summary>{words.asTable}</summary>
            {table}
          </details>
        </>
      ) : (
        table
      )}
    </section>
  );
}
