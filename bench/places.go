package main

import (
	"encoding/csv"
	"errors"
	"os"
	"strconv"

	"logkiln/internal/geo/builtin"
)

// placeTable is logkiln's built-in IPv4 table, for the engines. Its ranges are cut at every 4,096th address and carry
// the number of that block, so that a join or a dictionary can go by equality first.
var placeTable = input{name: "places.parquet", make: func(b *bench, path string) error {
	text := path + ".csv"
	if err := writeRanges(text); err != nil {
		return err
	}
	command, err := b.peerCommand(duckDB)
	if err != nil {
		return err
	}
	return b.do(append(command, "", `COPY (
		SELECT (low >> 12)::UINTEGER AS block, low, high, country, province, city FROM read_csv('`+text+`', header=false, auto_detect=false, quote='"',
			columns={low: 'UINTEGER', high: 'UINTEGER', country: 'VARCHAR', province: 'VARCHAR', city: 'VARCHAR'}) ORDER BY low
	) TO '`+path+`'`)...)
}}

func writeRanges(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := csv.NewWriter(file)
	for r := range builtin.RangesV4() {
		for low := uint64(r.First); low <= uint64(r.Last); low = (low | 0xfff) + 1 {
			high := min(low|0xfff, uint64(r.Last))
			// Error, below, reports a failed write.
			_ = out.Write([]string{strconv.FormatUint(low, 10), strconv.FormatUint(high, 10), r.Country, r.Province, r.City})
		}
	}
	out.Flush()
	return errors.Join(out.Error(), file.Close())
}

// loadPlaces puts the place table in each engine's memory, in the form that it searches fastest.
var loadPlaces = query{
	`CREATE TABLE places AS FROM '{places.parquet}';
	CREATE MACRO number(ip) AS split_part(ip, '.', 1)::UINTEGER * 16777216 + split_part(ip, '.', 2)::UINTEGER * 65536
		+ split_part(ip, '.', 3)::UINTEGER * 256 + split_part(ip, '.', 4)::UINTEGER`,

	`
places = pl.read_parquet('{places.parquet}').cast({name: pl.Categorical for name in ('country', 'province', 'city')}).rechunk()
def locate(addresses):
    parts = addresses.str.split_exact('.', 3).struct.unnest().cast(pl.UInt32).get_columns()
    number = parts[0] * 16777216 + parts[1] * 65536 + parts[2] * 256 + parts[3]
    return places.select('country', 'province', 'city')[places['low'].search_sorted(number, side='right') - 1].to_struct()
place = col('ip').map_batches(locate, return_dtype=locate(pl.Series(['1.2.3.4'])).dtype, is_elementwise=True).alias('place')`,

	`CREATE VIEW ranges AS SELECT * FROM file('{places.parquet}');
	CREATE DICTIONARY places (block UInt64, low UInt32, high UInt32, country Nullable(String), province Nullable(String), city Nullable(String))
		PRIMARY KEY block SOURCE(CLICKHOUSE(TABLE 'ranges')) LIFETIME(0) LAYOUT(RANGE_HASHED()) RANGE(MIN low MAX high);
	SYSTEM RELOAD DICTIONARY places`,
}

// located is the step that adds country, province and city for the column ip.
var located = query{
	`SELECT v.* EXCLUDE (address), country, province, city FROM (SELECT *, number(ip) AS address FROM ROWS) v
	JOIN places ON address >> 12 = block AND address BETWEEN low AND high`,
	`ROWS.with_columns(place).unnest('place')`,
	`WITH IPv4StringToNum(ip) AS address, dictGet('places', ('country', 'province', 'city'), toUInt64(bitShiftRight(address, 12)), address) AS place
	SELECT *, place.1 AS country, place.2 AS province, place.3 AS city FROM ROWS`,
}

// byProvince counts by address first, so that each is looked up once.
func byProvince(rows query) query {
	return rows.thenBoth(`SELECT ip, count(*) AS views FROM ROWS GROUP BY ip`, `ROWS.group_by('ip').len()`).then(located).thenBoth(
		`SELECT province, sum(views) AS n FROM ROWS GROUP BY province ORDER BY n DESC, province`,
		`ROWS.group_by('province').agg(col('len').sum()).sort('len', descending=True)`)
}

// countProvinces is byProvince for located rows, which is faster where no address repeats.
func countProvinces(rows query) query {
	return rows.thenBoth(`SELECT province, count(*) AS n FROM ROWS GROUP BY province ORDER BY n DESC, province`,
		`ROWS.group_by('province').len().sort('len', descending=True)`)
}
