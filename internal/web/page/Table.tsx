import { useMemo, useState } from "preact/hooks";
import { type Pick, usePicks } from "./controls";
import { amount, barColumn, type Column, indexOf, isNumeric, keyCount, largest, type Panel, type Row } from "./data";
import { earlierFigures, identity, leaders, type Order, ordered } from "./ranking";
import { figure, number, percent } from "./show";
import { Change, Value } from "./Value";
import { keyName, useFigureName, words } from "./words";

/** How many rows "show more" adds: few enough to draw at once. */
const moreRows = 500;
/** A table of no more rows than this prints whole, since paper has no button. */
const paperRows = 100;

/** What a table makes of a column: bar is a ranking's last key, which has the bar behind it. */
type Role = "key" | "bar" | "figure" | "value";

function rolesOf(panel: Panel): Role[] {
  const keys = keyCount(panel);
  const counted = keys > 0 || indexOf(panel, "count") === 0;
  return panel.columns.map((column, i) => {
    if (!counted || (i >= keys && column.type === "text")) return "value";
    if (i >= keys) return "figure";
    return i === keys - 1 && barColumn(panel) >= 0 ? "bar" : "key";
  });
}

function classOf(role: Role | undefined, column: Column): string | undefined {
  return role === "value" && isNumeric(column) ? "figure" : role;
}

interface CellProps {
  row: Row;
  at: number;
  column: Column;
  kind?: Role;
  /** The bar's length, from 0 to 1. */
  length: number;
  pick?: Pick;
  repeated: boolean;
}

function TableCell({ row, at, column, kind, length, pick, repeated }: CellProps) {
  const cell = row[at] ?? null;
  const value = <Value cell={cell} column={column} absent={kind === "value" ? "NULL" : words.unknown} />;
  return (
    <td
      class={classOf(kind, column)}
      title={cell === null ? undefined : String(cell)}
      style={kind === "bar" ? { "--length": length } : undefined}
      data-status={column.name === "status" && typeof cell === "number" ? Math.floor(cell / 100) : undefined}
    >
      {kind === "figure" ? (
        figure(cell, column)
      ) : pick ? (
        <button type="button" class="text" aria-pressed={pick.picked}>
          {value}
        </button>
      ) : (
        <span class={repeated ? "text repeated" : "text"}>{value}</span>
      )}
    </td>
  );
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
  const [keys, ranked, roles] = [keyCount(panel), barColumn(panel), rolesOf(panel)];
  const earlier = previous && ranked >= 0 && earlierFigures(previous);
  const per = order ? 0 : (panel.per?.length ?? 0);
  const longest = largest(rows.map((row) => amount(row[ranked]))) || 1;
  const sorted = order ?? (per === 0 && !panel.timeline && ranked >= 0 ? { column: ranked, descending: true } : null);

  let shown = rows.slice(0, firstRows + extra);
  if (rows.length <= shown.length + 2)
    shown = rows; // a button is not worth the row or two that it would reveal
  else if (per > 0 && extra === 0 && firstRows < 20) shown = leaders(rows, per, 3).slice(0, 9);
  const hidden = rows.length - shown.length;

  const headings = panel.columns.flatMap((column, i) => [
    <th
      key={i}
      scope="col"
      class={classOf(roles[i], column)}
      aria-sort={sorted?.column === i ? (sorted.descending ? "descending" : "ascending") : undefined}
    >
      <button
        type="button"
        title={column.name}
        onClick={() =>
          setOrder({ column: i, descending: sorted?.column === i ? !sorted.descending : roles[i] === "figure" })
        }
      >
        {roles[i] === "figure" ? figureName(column.name) : roles[i] === "value" ? column.name : keyName(column.name)}
      </button>
    </th>,
    i === ranked && !!panel.total && (
      <th key="share" scope="col" class="figure share">
        {words.share}
      </th>
    ),
    i === ranked && earlier && (
      <th key="change" scope="col" class="figure">
        {words.change}
      </th>
    ),
  ]);

  const drawn = per === 0 && rows.length <= paperRows ? rows : shown;
  const body = drawn.map((row, at) => {
    const [pick, now, before] = [pickOf(row), amount(row[ranked]), earlier ? earlier(row) : undefined];
    const continues = at > 0 && identity(row, per) === identity(shown[at - 1] ?? [], per);
    return (
      <tr
        key={keys > 0 ? identity(row, keys) : at}
        class={at >= shown.length ? "on-paper" : pick && "pickable"}
        onClick={pick?.toggle}
      >
        {panel.columns.flatMap((column, i) => [
          <TableCell
            key={i}
            row={row}
            at={i}
            column={column}
            kind={roles[i]}
            length={Math.max(0, now / longest)}
            pick={i === keys - 1 ? pick : undefined}
            repeated={continues && i < per}
          />,
          i === ranked && !!panel.total && (
            <td key="share" class="figure share">
              {percent(now / panel.total)}
            </td>
          ),
          i === ranked && earlier && (
            <td key="change" class="figure">
              {before !== undefined && <Change now={now} before={before} />}
            </td>
          ),
        ])}
      </tr>
    );
  });

  return (
    <>
      <div class="scroll">
        <table class={ranked >= 0 ? "ranking" : "plain"}>
          <thead>
            <tr>{headings}</tr>
          </thead>
          <tbody>{body}</tbody>
        </table>
      </div>
      {(hidden > 0 || extra > 0) && (
        <button
          type="button"
          class={drawn === rows ? "more on-screen" : "more"}
          onClick={() => setExtra(hidden > 0 ? extra + moreRows : 0)}
        >
          {hidden > 0 ? words.showMore(number(Math.min(moreRows, hidden))) : words.showFewer}
        </button>
      )}
    </>
  );
}
