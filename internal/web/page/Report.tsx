import type { ComponentChildren } from "preact";
import { Card, isWide } from "./Card";
import { indexOf, type Panel, type Summary, settings, type View } from "./data";
import { Icon } from "./Icon";
import { number, period, size } from "./show";
import { TimelineCard } from "./TimelineCard";
import { Totals } from "./Totals";
import { CountsContext, words } from "./words";

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

export function Header({ view, children }: { view?: View; children?: ComponentChildren }) {
  const edges = view?.panels.find((panel) => panel.timeline)?.timeline?.edges ?? [];
  return (
    <header>
      <span class="mark">
        <Icon name="kiln" />
      </span>
      <div class="names">
        <h1>{settings.title}</h1>
        <p class="aside">
          {edges.length > 0 && <span>{period(edges[0] ?? "", edges.at(-1) ?? "")}</span>}
          {view && <span>{view.summary.zone.replace(/^[+-]/, "UTC$&")}</span>}
          {view && <span>{view.summary.format}</span>}
          {settings.where && <code>{settings.where}</code>}
        </p>
      </div>
      {children}
      <button type="button" class="tool" title={words.theme} aria-label={words.theme} onClick={switchTheme}>
        <Icon name="theme" />
      </button>
    </header>
  );
}

function isHeadline(panel: Panel): boolean {
  return panel.rows.length === 1 && indexOf(panel, "count") === 0 && panel.columns.length < 12;
}

/** The panels. Children go below the timeline. */
export function Panels({ view, children }: { view: View; children?: ComponentChildren }) {
  const earlier = (panel: Panel) => view.previous?.panels.find((other) => other.name === panel.name);
  const headlines = view.panels.filter(isHeadline);
  const others = view.panels.filter((panel) => !isHeadline(panel) && !panel.timeline);
  const empty = others.length > 1 ? others.filter((panel) => panel.rows.length === 0) : [];
  const cards = others.filter((panel) => !empty.includes(panel));
  const narrow = cards.filter((panel) => !isWide(panel));
  const leftOver = narrow.length % 2 === 1 && narrow.at(-1);
  return (
    <CountsContext.Provider value={view.counts ?? "count"}>
      {headlines.map((panel) => (
        <Totals key={panel.name} panel={panel} previous={earlier(panel)} />
      ))}
      <div class="cards">
        {view.panels.map(
          (panel) =>
            panel.timeline && (
              <TimelineCard key={panel.name} panel={panel} timeline={panel.timeline} previous={earlier(panel)} />
            ),
        )}
        {children}
        {cards.map((panel) => (
          <Card
            key={panel.name}
            panel={panel}
            previous={earlier(panel)}
            alone={others.length === 1}
            wide={isWide(panel) || panel === leftOver}
          />
        ))}
        {empty.length > 0 && <p class="card wide aside">{words.emptyPanels(empty.map((panel) => panel.title))}</p>}
      </div>
    </CountsContext.Provider>
  );
}

/** Accounts for every line, and credits the place data. */
export function Footer({ summary }: { summary: Summary }) {
  const facts: [string, string][] = [
    [words.read, number(summary.read)],
    [words.kept, number(summary.kept)],
    [words.filtered, number(summary.filtered)],
    [words.rejected, number(summary.rejected)],
    [words.skipped, number(summary.skipped)],
    [words.badValues, number(summary.bad_values)],
    [words.input, `${words.files(summary.files)}, ${size(summary.bytes)}`],
    [words.zone, summary.zone],
  ];
  return (
    <footer>
      <dl>
        {facts.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {summary.notes?.map((note) => (
        <p key={note}>{note}</p>
      ))}
      <p class="credits">
        <span>logkiln</span>
        {summary.places?.map(({ name, date, credit, url }, i) => (
          <span key={name}>
            {i === 0 && `${words.places}: `}
            {name} {date}{" "}
            {credit && (
              <a href={url} rel="noreferrer">
                {credit}
              </a>
            )}
          </span>
        ))}
      </p>
    </footer>
  );
}
