import { useAnswer, useStatus } from "./api";
import { Heading } from "./Card";
import { type Controls, ControlsContext } from "./controls";
import type { Table as Rows, View } from "./data";
import { Footer, Header, Panels } from "./Report";
import { apiQuery, useURLState } from "./state";
import { Table } from "./Table";
import { Toolbar } from "./Toolbar";
import { words } from "./words";

function MatchingRows({ rows }: { rows: Rows }) {
  const panel = { ...rows, name: "", title: words.matchingRows };
  return (
    <section class="card wide rows">
      <Heading panel={panel}>{words.lastFirst}</Heading>
      {rows.rows.length > 0 ? <Table panel={panel} firstRows={15} /> : <p class="nothing">{words.noRows}</p>}
    </section>
  );
}

/** The report, with controls, and kept up to date. */
export function Dashboard() {
  const [state, change] = useURLState();
  const status = useStatus();
  const version = status?.loaded === 1 ? status.version : undefined;
  const report = useAnswer<View>(`api/report?${apiQuery(state, ["compare", state.compare])}`, version);
  const matching = useAnswer<Rows>(state.rows ? `api/rows?${apiQuery(state)}` : null, version);
  const controls: Controls = {
    picks: state.picks,
    togglePick: (where) =>
      change({
        picks: state.picks.includes(where) ? state.picks.filter((pick) => pick !== where) : [...state.picks, where],
      }),
    zoom: (since, until) => change({ since, until }),
    downloadLink: (panel) => `api/download?${apiQuery(state, ["panel", panel])}`,
  };
  const view = report.value;
  return (
    <ControlsContext.Provider value={controls}>
      <Header view={view}>{status && !status.error && <span class="live">{words.live}</span>}</Header>
      <Toolbar state={state} change={change} view={view} error={report.error ?? status?.error} />
      <main aria-busy={report.stale} class={report.error && "outdated"}>
        {view ? (
          <Panels view={view}>{state.rows && matching.value && <MatchingRows rows={matching.value} />}</Panels>
        ) : (
          status &&
          status.loaded < 1 && (
            <p class="nothing">
              {words.loading} <progress value={status.loaded} />
            </p>
          )
        )}
      </main>
      {view && <Footer summary={view.summary} />}
    </ControlsContext.Provider>
  );
}
