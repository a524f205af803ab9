import { amount, type Cell, type Column, indexOf, type Panel } from "./data";
import { figure } from "./show";
import { Change } from "./Value";
import { useFigureName } from "./words";

interface Headline {
  column: Column;
  value: Cell;
  /** The panel's column behind it, which differs for a share. */
  source: string;
}

function headlines(panel: Panel): Headline[] {
  const row = panel.rows[0] ?? [];
  const count = amount(row[indexOf(panel, "count")]);
  return panel.columns.map((column, i) => {
    if (column.name === "errors") {
      return {
        column: { name: "error_share", type: "float" },
        value: count > 0 ? amount(row[i]) / count : null,
        source: column.name,
      };
    }
    const name = panel.name === "visits" && column.name === "count" ? "visits" : column.name;
    return { column: { ...column, name }, value: row[i] ?? null, source: name };
  });
}

/** The figures of panels that have one row. */
export function Totals({ panels, previous }: { panels: Panel[]; previous?: Panel[] }) {
  const figureName = useFigureName();
  return (
    <dl class="totals">
      {panels.flatMap((panel) => {
        const earlier = previous?.find((other) => other.name === panel.name);
        const before = earlier && headlines(earlier);
        return headlines(panel).map(({ column, value, source }, i) => (
          <div key={`${panel.name} ${source}`} class="card" data-total={source}>
            <dt>{figureName(column.name)}</dt>
            <dd title={String(panel.rows[0]?.[i] ?? "")}>{figure(value, column)}</dd>
            {before && (
              <dd class="aside">
                <Change now={amount(value)} before={amount(before[i]?.value)} />{" "}
                {figure(before[i]?.value ?? null, column)}
              </dd>
            )}
          </div>
        ));
      })}
    </dl>
  );
}
