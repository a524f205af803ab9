package geo

import (
	"cmp"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/oschwald/maxminddb-golang/v2"

	"logkiln/internal/account"
	"logkiln/internal/geo/place"
)

// mmdb numbers a record by its offset plus one.
type mmdb struct{ reader *maxminddb.Reader }

// mmdbSample is how many networks may lack a place before a file is taken to hold something else.
const mmdbSample = 10_000

func readMMDB(content []byte) (database, error) { return checkMMDB(maxminddb.OpenBytes(content)) }

func checkMMDB(reader *maxminddb.Reader, err error) (database, error) {
	if err != nil {
		return nil, err
	}
	db, tried := mmdb{reader}, 0
	for network := range reader.Networks() {
		p, err := decodePlace(network)
		if err != nil || p != (place.Place{}) {
			return db, err
		}
		if tried++; tried == mmdbSample {
			break
		}
	}
	return nil, errors.New("its records name no country or ISP")
}

func (db mmdb) find(addr netip.Addr) (uint32, error) {
	if addr.Is6() && db.reader.Metadata.IPVersion == 4 {
		return 0, nil
	}
	result := db.reader.Lookup(addr)
	if !result.Found() {
		return 0, result.Err()
	}
	return uint32(result.Offset()) + 1, nil
}

func (db mmdb) place(record uint32) (place.Place, error) {
	return decodePlace(db.reader.LookupOffset(uintptr(record - 1)))
}

// mmdbArea is a country, subdivision or city in the records of MaxMind and DB-IP.
type mmdbArea struct {
	Code  string `maxminddb:"iso_code"`
	Names struct {
		English string `maxminddb:"en"`
		Chinese string `maxminddb:"zh-CN"`
	} `maxminddb:"names"`
}

type mmdbNetwork struct {
	ISP   string `maxminddb:"isp"`
	Owner string `maxminddb:"autonomous_system_organization"`
}

// mmdbRecord has Area mmdbArea in the makers' files, and string in the flat files of ip-location-db.
type mmdbRecord[Area any] struct {
	mmdbNetwork
	Traits       mmdbNetwork `maxminddb:"traits"`
	Country      Area        `maxminddb:"country"`
	Subdivisions []Area      `maxminddb:"subdivisions"`
	City         Area        `maxminddb:"city"`
	CountryCode  string      `maxminddb:"country_code"`
	State        string      `maxminddb:"state1"`
}

func (r mmdbRecord[Area]) spell(country, province, city string) place.Place {
	text := func(choices ...string) string { return strings.ToValidUTF8(cmp.Or(choices...), "\uFFFD") }
	return place.Spell(text(r.CountryCode, country), text(r.State, province), text(city), text(r.ISP, r.Traits.ISP, r.Owner, r.Traits.Owner))
}

func decodePlace(result maxminddb.Result) (place.Place, error) {
	var r mmdbRecord[mmdbArea]
	if result.Decode(&r) != nil {
		var flat mmdbRecord[string]
		err := result.Decode(&flat)
		return flat.spell(flat.Country, "", flat.City), err
	}
	var province mmdbArea
	if len(r.Subdivisions) > 0 {
		province = r.Subdivisions[0]
	}
	country := cmp.Or(r.Country.Code, r.Country.Names.English)
	p := r.spell(country, province.Names.English, r.City.Names.English)
	if p.Country == place.China && p.City == "" {
		p = r.spell(country, cmp.Or(p.Province, province.Names.Chinese, province.Code), cmp.Or(r.City.Names.Chinese, r.City.Names.English))
	}
	return p, nil
}

func (db mmdb) describe() account.PlaceData {
	data := account.PlaceData{Date: db.reader.Metadata.BuildTime().UTC().Format(time.DateOnly)}
	switch kind := strings.ToLower(db.reader.Metadata.DatabaseType); {
	case strings.HasPrefix(kind, "dbip"):
		data.Credit, data.URL = dbipData.Credit, dbipData.URL
	case strings.HasPrefix(kind, "geolite"):
		data.Credit, data.URL = "GeoLite data created by MaxMind", "https://www.maxmind.com"
	}
	return data
}
