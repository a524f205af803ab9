import { useMemo, useState } from "preact/hooks";
import { usePicks } from "./controls";
import {
  amount,
  type Cell,
  type Column,
  indexOf,
  isComplete,
  isNumeric,
  keyCount,
  largest,
  type Panel,
  type Row,
} from "./data";
import { figure, number, percent } from "./show";
import { Change, Value } from "./Value";
import { useFigureName, words } from "./words";

/** How many rows "show more" adds: few enough to draw at once. */
const moreRows = 500;

interface Order {
  column: number;
  descending: boolean;
}

function compare(a: Cell, b: Cell, column: Column): number {
  if (column.type === "time") return Date.parse(String(a)) - Date.parse(String(b));
  if (isNumeric(column) && Number(a) !== Number(b)) return Number(a) - Number(b);
  return String(a) < String(b) ? -1 : Number(String(a) > String(b));
}

function identity(row: Row, columns: number): string {
  return JSON.stringify(row.slice(0, columns));
}

function ordered(panel: Panel, order: Order | null): Row[] {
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
function earlierFigures(previous: Panel): (row: Row) => number | undefined {
  const [keys, ranked] = [keyCount(previous), indexOf(previous, previous.ranked_by)];
  const figures = new Map(previous.rows.map((row) => [identity(row, keys), amount(row[ranked])]));
  return (row) => figures.get(identity(row, keys)) ?? (isComplete(previous) ? 0 : undefined);
}

interface Props {
  panel: Panel;
  previous?: Panel;
  /** How many rows show before "show more". */
  firstRows: number;
}

/** A sortable table. In a ranking it is the bar chart as well. */
export function Table({ panel, previous, firstRows }: Props) {
  const [order, setOrder] = useState<Order | null>(null);
  const [extra, setExtra] = useState(0);
  const figureName = useFigureName();
  const pickOf = usePicks(panel);
  const rows = useMemo(() => ordered(panel, order), [panel, order]);
  const earlier = useMemo(() => previous?.ranked_by && earlierFigures(previous), [previous]);

  const keys = keyCount(panel);
  const ranked = indexOf(panel, panel.ranked_by);
  const per = order ? 0 : (panel.per?.length ?? 0);
  const longest = largest(rows.map((row) => amount(row[ranked])));
  const isFigure = (i: number) => i >= keys && (keys > 0 || indexOf(panel, "count") === 0);
  const side = (column: Column, i: number) =>
    i >= keys && isNumeric(column) ? "figure" : i === keys - 1 && ranked >= 0 ? "key bar" : "key";
  // A button that would reveal only a row or two is not worth its line.
  const shown = rows.length <= firstRows + extra + 2 ? rows : rows.slice(0, firstRows + extra);
  const sorted = order ?? (per === 0 && !panel.timeline && ranked >= 0 ? { column: ranked, descending: true } : null);

  const body = shown.map((row, at) => {
    const pick = pickOf(row);
    const before = earlier ? earlier(row) : undefined;
    const continues = per > 0 && at > 0 && identity(row, per) === identity(shown[at - 1] ?? [], per);
    const cells = panel.columns.map((column, i) => {
      const cell = row[i] ?? null;
      const value = <Value cell={cell} column={column} absent={i < keys ? words.unknown : "NULL"} />;
      return (
        <td
          key={i}
          class={side(column, i)}
          title={cell === null ? undefined : String(cell)}
          style={
            i === keys - 1 && ranked >= 0
              ? { "--length": Math.max(0, amount(row[ranked]) / (longest || 1)) }
              : undefined
          }
        >
          {isFigure(i) ? (
            figure(cell, column)
          ) : pick && i === keys - 1 ? (
            <button type="button" class="text" aria-pressed={pick.picked}>
              {value}
            </button>
          ) : (
            <span class={continues && i < per ? "text repeated" : "text"}>{value}</span>
          )}
        </td>
      );
    });
    return (
      <tr key={keys > 0 ? identity(row, keys) : at} class={pick && "pickable"} onClick={pick?.toggle}>
        {cells}
        {!!panel.total && ranked >= 0 && <td class="figure share">{percent(amount(row[ranked]) / panel.total)}</td>}
        {earlier && (
          <td class="figure">{before !== undefined && <Change now={amount(row[ranked])} before={before} />}</td>
        )}
      </tr>
    );
  });

  return (
    <>
      <div class="scroll">
        <table class={ranked >= 0 && keys > 0 ? "ranking" : "plain"}>
          <thead>
            <tr>
              {panel.columns.map((column, i) => (
                <th
                  key={i}
                  scope="col"
                  class={side(column, i)}
                  aria-sort={sorted?.column === i ? (sorted.descending ? "descending" : "ascending") : undefined}
                >
                  <button
                    type="button"
                    onClick={() =>
                      setOrder({ column: i, descending: sorted?.column === i ? !sorted.descending : isFigure(i) })
                    }
                  >
                    {isFigure(i) ? figureName(column.name) : column.name}
                  </button>
                </th>
              ))}
              {!!panel.total && ranked >= 0 && (
                <th scope="col" class="figure share">
                  {words.share}
                </th>
              )}
              {earlier && (
                <th scope="col" class="figure">
                  {words.change}
                </th>
              )}
            </tr>
          </thead>
          <tbody>{body}</tbody>
        </table>
      </div>
      {(shown.length < rows.length || extra > 0) && (
        <button type="button" class="more" onClick={() => setExtra(shown.length < rows.length ? extra + moreRows : 0)}>
          {shown.length < rows.length
            ? words.showMore(number(Math.min(moreRows, rows.length - shown.length)))
            : words.showFewer}
        </button>
      )}
    </>
  );
}
