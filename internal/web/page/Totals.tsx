import { amount, type Cell, type Column, indexOf, type Panel } from "./data";
import { figure } from "./show";
import { Change } from "./Value";
import { useFigureName, words } from "./words";

interface Headline {
  column: Column;
  value: Cell;
}

function headlines(panel: Panel): Headline[] {
  const row = panel.rows[0] ?? [];
  const count = amount(row[indexOf(panel, "count")]);
  return panel.columns.map((column, i) => {
    if (column.name === "errors") {
      return {
        column: { name: "error_share", type: "float", fraction: true },
        value: count > 0 ? amount(row[i]) / count : null,
      };
    }
    const name = panel.name === "visits" && column.name === "count" ? "visits" : column.name;
    return { column: { ...column, name }, value: row[i] ?? null };
  });
}

/** The figures of a panel that has one row. */
export function Totals({ panel, previous }: { panel: Panel; previous?: Panel }) {
  const figureName = useFigureName();
  const before = previous && headlines(previous);
  return (
    <dl class="totals" data-panel={panel.name}>
      {headlines(panel).map(({ column, value }, i) => (
        <div key={column.name} class="card">
          <dt>{figureName(column.name)}</dt>
          <dd title={String(panel.rows[0]?.[i] ?? "")}>{figure(value, column)}</dd>
          {before && (
            <dd class="aside">
              <Change now={amount(value)} before={amount(before[i]?.value)} /> {words.against}{" "}
              {figure(before[i]?.value ?? null, column)}
            </dd>
          )}
        </div>
      ))}
    </dl>
  );
}
