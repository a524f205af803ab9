import { useEffect, useState } from "preact/hooks";
import type { View } from "./data";
import { Icon } from "./Icon";
import { moment, period } from "./show";
import type { State } from "./state";
import { words } from "./words";

const periods = [
  { name: words.periods.all, since: "", until: "" },
  { name: words.periods["1h"], since: "1h", until: "" },
  { name: words.periods.today, since: "today", until: "" },
  { name: words.periods.yesterday, since: "yesterday", until: "today" },
  { name: words.lastDays(7), since: "7d", until: "" },
  { name: words.lastDays(30), since: "30d", until: "" },
];

/** All time has no previous period, so comparing starts from the later half of the timeline. */
function laterHalf(edges: string[]): Partial<State> {
  return { since: edges[Math.floor(edges.length / 2) - (edges.length === 2 ? 1 : 0)], until: edges.at(-1) };
}

function Chip({ text, remove }: { text: string; remove: () => void }) {
  return (
    <button type="button" class="chip" title={`${words.remove}: ${text}`} onClick={remove}>
      <code>{text}</code>
      <Icon name="close" />
    </button>
  );
}

interface Props {
  state: State;
  change(changed: Partial<State>): void;
  view?: View;
  error?: string;
}

export function Toolbar({ state, change, view, error }: Props) {
  const [typed, setTyped] = useState(state.where);
  useEffect(() => setTyped(state.where), [state.where]);
  const edges = view?.panels.find((panel) => panel.timeline)?.timeline?.edges;
  const preset = periods.findIndex(({ since, until }) => since === state.since && until === state.until);
  const setPeriod = (since = "", until = "") => change({ since, until, compare: state.compare && since !== "" });
  const submit = (event: Event) => {
    event.preventDefault();
    change({ where: typed.trim() });
  };
  return (
    <div class="toolbar">
      <form onSubmit={submit}>
        <div class="where">
          <input
            name="where"
            aria-label={words.filter}
            placeholder={words.wherePlaceholder}
            spellcheck={false}
            autocapitalize="off"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
          <button type="submit">{words.apply}</button>
        </div>
        {(edges || state.since) && (
          <>
            <select
              aria-label={words.period}
              value={preset}
              onChange={({ currentTarget }) =>
                setPeriod(periods[currentTarget.selectedIndex]?.since, periods[currentTarget.selectedIndex]?.until)
              }
            >
              {periods.map(({ name }, i) => (
                <option key={name} value={i}>
                  {name}
                </option>
              ))}
              {preset < 0 && <option value={-1}>{words.periods.custom}</option>}
            </select>
            <button
              type="button"
              name="compare"
              aria-pressed={state.compare}
              disabled={!state.since && !edges?.length}
              onClick={() => change({ compare: !state.compare, ...(state.since ? {} : laterHalf(edges ?? [])) })}
            >
              {words.compare}
            </button>
          </>
        )}
        <button type="button" name="rows" aria-pressed={state.rows} onClick={() => change({ rows: !state.rows })}>
          {words.rows}
        </button>
      </form>
      {(state.picks.length > 0 || state.where || preset !== 0) && (
        <div class="chips">
          {preset < 0 && (
            <Chip
              text={
                state.since && state.until
                  ? period(state.since, state.until)
                  : `${moment(state.since)} … ${moment(state.until)}`
              }
              remove={() => setPeriod()}
            />
          )}
          {state.picks.map((pick) => (
            <Chip
              key={pick}
              text={pick}
              remove={() => change({ picks: state.picks.filter((other) => other !== pick) })}
            />
          ))}
          {view?.previous && (
            <span class="aside">
              {words.previous}: {period(view.previous.since, view.previous.until)}
            </span>
          )}
          <button
            type="button"
            class="more"
            onClick={() => change({ where: "", picks: [], since: "", until: "", compare: false })}
          >
            {words.clear}
          </button>
        </div>
      )}
      {error && (
        <p class="error" role="alert">
          {error}
        </p>
      )}
    </div>
  );
}
