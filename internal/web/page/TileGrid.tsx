import { usePicks } from "./controls";
import { amount, type Column, indexOf, largest, type Panel, type Row, settings, sum } from "./data";
import { provinces, tileOf } from "./provinces";
import { brief, figure } from "./show";
import { words } from "./words";

const shades = [1, 2, 3, 4, 5];

/** A ranking of provinces as equal tiles, with what the tiles cannot hold beside them. */
export function TileGrid({ panel }: { panel: Panel }) {
  const pickOf = usePicks(panel);
  const ranked = indexOf(panel, panel.ranked_by);
  const column = panel.columns[ranked] as Column;
  const figures = (keep: (row: Row) => boolean) => panel.rows.filter(keep).map((row) => amount(row[ranked]));
  const most = largest(figures((row) => provinces.has(row[0])));
  const abroad = figures((row) => row[0] !== null && !provinces.has(row[0]));
  const unknown = figures((row) => row[0] === null);

  const tiles = [...provinces.values()].map((province) => {
    const row = panel.rows.find((row) => row[0] === province.name);
    const value = amount(row?.[ranked]);
    const pick = row && pickOf(row);
    const Tile = pick ? "button" : "div";
    // The square root keeps the many small provinces apart beside a few large ones.
    const shade = value > 0 ? Math.ceil(shades.length * Math.sqrt(value / most)) : 0;
    return (
      <Tile
        key={province.name}
        class={`tile shade${shade}`}
        style={tileOf(province)}
        title={`${province.name} ${figure(value, column)}`}
        aria-pressed={pick?.picked}
        onClick={pick?.toggle}
      >
        <span>{settings.lang === "zh" ? province.short : province.english}</span>
        <b>{row ? brief(value, column) : "–"}</b>
      </Tile>
    );
  });
  return (
    <figure class="tiles" aria-label={words.tileGrid}>
      {tiles}
      <figcaption>
        <div class="scale">
          {words.fewer}
          {shades.map((shade) => (
            <i key={shade} class={`shade${shade}`} />
          ))}
          {words.more}
        </div>
        {/* Distinct counts and averages of several provinces do not add up. */}
        {abroad.length > 0 && !!panel.total && (
          <div>
            {words.abroad} <b>{figure(sum(abroad), column)}</b>
          </div>
        )}
        {unknown.length > 0 && (
          <div>
            {words.unknown} <b>{figure(sum(unknown), column)}</b>
          </div>
        )}
      </figcaption>
    </figure>
  );
}
