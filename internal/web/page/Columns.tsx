import { useState } from "preact/hooks";
import { type Column, largest } from "./data";
import { brief, figure } from "./show";
import { Change } from "./Value";
import { useFigureName, words } from "./words";

export interface Bar {
  label: string;
  /** What the axis says below the bar, if anything. */
  tick?: string;
  value: number;
  before?: number;
}

interface Props {
  title: string;
  bars: Bar[];
  column: Column;
  onSelect?: (first: number, last: number) => void;
}

/** The values of the grid lines: round, from 0 to at least the largest. */
function gridLines(most: number, column: Column): number[] {
  const least = Math.max(most / 5, column.type === "int" || most === 0 ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ((power >= 10 ? [1, 2, 2.5, 5] : [1, 2, 5]).find((factor) => factor * power >= least) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, i) => i * step);
}

/** A column chart that the pointer or the arrow keys can read, and select a range of. */
export function Columns({ title, bars, column, onSelect }: Props) {
  const figureName = useFigureName();
  const [cursor, setCursor] = useState<number | null>(null);
  const [anchor, setAnchor] = useState<number | null>(null);
  const lines = gridLines(largest(bars.flatMap((bar) => [bar.value, bar.before ?? 0])), column);
  const height = (value: number) => `${(100 * Math.max(0, value)) / (lines.at(-1) ?? 1)}%`;
  const within = (at: number) => Math.max(0, Math.min(bars.length - 1, at));
  const current = cursor === null ? undefined : bars[cursor];

  const barAt = (event: PointerEvent) => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    return within(Math.floor(((event.clientX - box.left) / box.width) * bars.length));
  };
  const leave = () => {
    setCursor(null);
    setAnchor(null);
  };
  const select = (at: number) => {
    onSelect?.(Math.min(anchor ?? at, at), Math.max(anchor ?? at, at));
    leave();
  };
  const press = (event: PointerEvent) => {
    setCursor(barAt(event));
    if (!onSelect || event.button !== 0) return;
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    setAnchor(barAt(event));
  };
  const key = (event: KeyboardEvent) => {
    const from = cursor ?? -1;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: bars.length }[event.key];
    if (to !== undefined && !event.altKey) {
      event.preventDefault();
      setAnchor(event.shiftKey && onSelect ? (anchor ?? within(from)) : null);
      setCursor(within(to));
    }
    if (event.key === "Enter" && cursor !== null) select(within(cursor));
    if (event.key === "Escape") leave();
  };
  const marked = (at: number) => cursor !== null && (at - cursor) * (at - (anchor ?? cursor)) <= 0;
  const across = ((cursor ?? 0) + 0.5) / bars.length;

  return (
    <div class="columns">
      {lines.map((line) => (
        <div key={line} class="grid-line" style={{ bottom: height(line) }}>
          <span>{brief(line, column)}</span>
        </div>
      ))}
      <div
        class={onSelect ? "plot selectable" : "plot"}
        role="slider"
        tabIndex={0}
        aria-label={`${title}. ${words.timelineKeys} ${onSelect ? words.selectKeys : ""}`}
        aria-valuemin={0}
        aria-valuemax={bars.length - 1}
        aria-valuenow={cursor ?? 0}
        aria-valuetext={current && `${current.label}: ${figure(current.value, column)}`}
        onPointerDown={press}
        onPointerMove={(event) => setCursor(barAt(event))}
        onPointerUp={(event) => anchor !== null && select(barAt(event))}
        onPointerLeave={(event) => event.pointerType === "mouse" && leave()}
        onPointerCancel={leave}
        onBlur={leave}
        onKeyDown={key}
      >
        {bars.map((bar, at) => (
          <div key={at} class={marked(at) ? "slot marked" : "slot"}>
            {bar.value > 0 && <i style={{ height: height(bar.value) }} />}
            {bar.before !== undefined && <u style={{ bottom: height(bar.before) }} />}
            {bar.tick && <span class="tick">{bar.tick}</span>}
          </div>
        ))}
        {current && (
          <div class="tip" style={across < 0.5 ? { left: `${100 * across}%` } : { right: `${100 - 100 * across}%` }}>
            <div>{current.label}</div>
            {figureName(column.name)} <b>{figure(current.value, column)}</b>
            {current.before !== undefined && (
              <div>
                {words.previous} {figure(current.before, column)} <Change now={current.value} before={current.before} />
              </div>
            )}
          </div>
        )}
      </div>
    </div>
  );
}
