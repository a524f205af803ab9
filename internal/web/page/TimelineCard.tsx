import { useContext, useState } from "preact/hooks";
import { Heading } from "./Card";
import { Columns } from "./Columns";
import { ControlsContext } from "./controls";
import { amount, type Column, indexOf, keyCount, type Panel, sum, type Timeline } from "./data";
import { number, period, tick } from "./show";
import { Table } from "./Table";
import { useFigureName, words } from "./words";

/** A figure for each bucket, added up over any values of --per. */
function series(panel: Panel, figure: string): number[] {
  const [time, at] = [keyCount(panel) - 1, indexOf(panel, figure)];
  const sums = new Map<unknown, number>();
  for (const row of panel.rows) sums.set(row[time], (sums.get(row[time]) ?? 0) + amount(row[at]));
  return (panel.timeline?.edges ?? []).slice(0, -1).map((edge) => sums.get(edge) ?? 0);
}

/** Says which buckets the axis names: a dozen at most, at round times of the day where there are any. */
function tickRule({ step, edges }: Timeline): (at: number) => boolean {
  const minutes = { minute: step.count, hour: 60 * step.count }[step.unit as string];
  const least = Math.ceil(edges.length / 12);
  const round =
    minutes && [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440].find((length) => length >= least * minutes);
  if (!minutes) return (at) => at % least === 0;
  return (at) => {
    const wall = Date.parse(`${edges[at]?.slice(0, 16)}Z`) / 60000;
    return wall % (round || 1440 * Math.ceil((least * minutes) / 1440)) === 0;
  };
}

export function TimelineCard({ panel, timeline, previous }: { panel: Panel; timeline: Timeline; previous?: Panel }) {
  const controls = useContext(ControlsContext);
  const figureName = useFigureName();
  const [chosen, choose] = useState("count");
  const figures = panel.columns.slice(keyCount(panel));
  const { step, edges } = timeline;
  const before = previous && series(previous, chosen);
  const hasTick = tickRule(timeline);
  const bars = series(panel, chosen).map((value, at) => ({
    label: step.unit === "day" ? (edges[at] ?? "").slice(0, 10) : period(edges[at] ?? "", edges[at + 1] ?? ""),
    tick: hasTick(at) ? tick(edges[at] ?? "", step) : undefined,
    value,
    before: before && (before[at] ?? 0),
  }));
  const strays = (panel.total ?? 0) - sum(series(panel, "count"));
  const zoom = controls && ((first: number, last: number) => controls.zoom(edges[first] ?? "", edges[last + 1] ?? ""));
  return (
    <section class="card wide timeline" data-panel={panel.name}>
      <Heading panel={panel}>
        {words.step(step.count, step.unit)}
        {controls && <span class="on-screen"> · {words.dragHint}</span>}
        {previous && <span class="legend">{words.previous}</span>}
      </Heading>
      {figures.length > 1 && (
        <div class="segments">
          {figures.map(({ name }) => (
            <button key={name} type="button" aria-pressed={name === chosen} onClick={() => choose(name)}>
              {figureName(name)}
            </button>
          ))}
        </div>
      )}
      {bars.length === 0 ? (
        <p class="nothing">{words.noRows}</p>
      ) : (
        <Columns
          title={panel.title}
          bars={bars}
          column={panel.columns[indexOf(panel, chosen)] as Column}
          onSelect={zoom ?? undefined}
        />
      )}
      {strays > 0 && <p class="aside">{words.strays(number(strays))}</p>}
      <details>
        <summary>{words.asTable}</summary>
        <Table panel={panel} firstRows={24} />
      </details>
    </section>
  );
}
