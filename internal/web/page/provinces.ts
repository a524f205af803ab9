import { type Province, settings } from "./data";

// The codes of ISO 3166-2:CN, each roughly where it lies. Tiles are all one size and draw no border.
const layout = [
  ".. .. .. .. .. .. HL",
  ".. .. .. NM BJ LN JL",
  "XJ GS NX SX HE TJ ..",
  "XZ QH SN HA SD JS ..",
  ".. SC CQ HB AH ZJ SH",
  ".. YN GZ HN JX FJ ..",
  ".. .. GX GD HK .. TW",
  ".. .. HI MO .. .. ..",
];

/** The 34 units, by the name that rows have. */
export const provinces = new Map<unknown, Province>(settings.provinces.map((province) => [province.name, province]));

export function tileOf({ code }: Province): { gridRow: number; gridColumn: number } {
  const row = layout.findIndex((line) => line.includes(code));
  return { gridRow: row + 1, gridColumn: (layout[row]?.split(" ").indexOf(code) ?? 0) + 1 };
}
