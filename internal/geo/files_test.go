package geo

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"logkiln/internal/account"
	"logkiln/internal/usage"
)

const shenzhenTelecom = "CN|中国|广东省|深圳市|电信"

func expectData(t *testing.T, places *Places, want account.PlaceData) {
	t.Helper()
	if got := places.Data(); !slices.Equal(got, []account.PlaceData{want}) {
		t.Errorf("the data is %+v, want %+v", got, want)
	}
}

func TestMMDB(t *testing.T) {
	want := map[string]string{
		"1.0.0.9": "CN|中国|广东省|深圳市|", "1.0.1.9": "CN|中国|内蒙古自治区|包头市|", "1.0.2.9": nowhere, "8.8.8.8": nowhere,
		"2606:4700::1": "US|United States|California||Example",
	}
	expect(t, want, save(t, "city.MMDB.gz", zipped(cityFile(t))))
	places := expect(t, want, save(t, "city.mmdb", cityFile(t)))
	expectData(t, places, account.PlaceData{Name: "city.mmdb", Date: "2023-11-14", Credit: "GeoLite data created by MaxMind", URL: "https://www.maxmind.com"})

	flat := mmdbFile(t, "city ipv4", 4, map[string]object{
		"1.0.0.0/24": {"country_code": word("CN"), "state1": word("Tibet"), "city": word("Lhasa (Chengguan)")},
		"1.0.1.0/24": {"country_code": word("DE")},
	})
	expect(t, map[string]string{"1.0.0.9": "CN|中国|西藏自治区|拉萨市|", "1.0.1.9": "DE|Germany|||", "2606:4700::1": nowhere}, save(t, "flat.mmdb", flat))
}

func TestXDB(t *testing.T) {
	for _, record := range []string{"中国|0|广东省|深圳市|电信", "中国|广东省|深圳市|电信", "中国|广东省|深圳市|电信|CN"} {
		v4 := save(t, "v4.xdb", xdbFile(2, [3]string{"1.0.0.8", "1.2.0.9", record}, [3]string{"1.2.0.11", "1.2.0.11", "日本|0|0|0|0"}))
		v6 := save(t, "v6.xdb", xdbFile(3, [3]string{"240e::8", "240e::ff", record}))
		expect(t, map[string]string{
			"1.0.0.7": nowhere, "1.0.0.8": shenzhenTelecom, "1.1.5.5": shenzhenTelecom, "1.2.0.9": shenzhenTelecom,
			"1.2.0.10": nowhere, "1.2.0.11": "JP|Japan|||", "1.2.0.12": nowhere, "223.255.255.255": nowhere,
			"240e::7": nowhere, "240e::8": shenzhenTelecom, "240e::ff": shenzhenTelecom, "240e::100": nowhere,
		}, v6, v4)
	}
}

func TestXDBSamples(t *testing.T) {
	const folder = "../../../shared/samples/geo/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("no shared samples beside the project")
	}
	expect(t, map[string]string{"202.96.134.133": shenzhenTelecom, "240e:3b7::1": shenzhenTelecom, "2606:4700::1": "US|United States|California||Cloudflare"},
		folder+"ip2region-v3-ipv4.xdb.gz", folder+"ip2region-v3-ipv6-toy.xdb.gz")
}

func TestQQWry(t *testing.T) {
	places := expect(t, map[string]string{
		"1.0.0.0": shenzhenTelecom, "1.0.1.255": shenzhenTelecom, "1.0.2.1": "CN|中国|广东省|深圳市|",
		"1.0.3.1": nowhere, "1.0.4.1": "JP|Japan|||", "240e::1": nowhere,
	}, save(t, "qqwry.dat", qqwryFile()))
	expectData(t, places, account.PlaceData{Name: "qqwry.dat", Date: "2024-01-17"})
}

func TestLaterFilesAddOnlyWhatAgrees(t *testing.T) {
	countries := mmdbFile(t, "Country", 6, map[string]object{"1.0.0.0/16": {"country": object{"iso_code": word("CN")}}})
	owners := mmdbFile(t, "ASN", 6, map[string]object{"1.0.0.0/8": {"autonomous_system_organization": word("Example")}})
	expect(t, map[string]string{"1.0.0.9": "CN|中国|广东省|深圳市|Example", "1.0.4.9": "CN|中国|||Example", "1.9.9.9": "||||Example"},
		save(t, "asn.mmdb", owners), save(t, "country.mmdb", countries), save(t, "city.mmdb", cityFile(t)))
}

func TestBadFiles(t *testing.T) {
	check := func(name string, content []byte, want string) {
		t.Helper()
		places, err := Open([]string{save(t, name, content)})
		if err == nil {
			_, err = locate(t, places.NewLocator(), "1.0.0.9")
		}
		if err == nil || !strings.Contains(err.Error(), name+" is damaged") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want it called damaged: %s", name, err, want)
		}
	}
	first := [3]string{"1.0.0.0", "1.0.0.255", "中国|0|0|0|0"}
	for name, content := range map[string][]byte{"a.xdb": xdbFile(3, first), "a.dat": qqwryFile(), "a.mmdb": cityFile(t)} {
		check(name, nil, "")
		check(name, content[:len(content)-3], "")
		check(name, bytes.Repeat([]byte("<html>Not found</html>"), 100), "")
		check(name+".gz", zipped(content)[:40], "unexpected EOF")
	}
	check("a.xdb", xdbFile(3, first, first), "out of order")
	check("a.xdb", xdbFile(3, [3]string{"1.0.0.0", "1.0.0.255", "a|b"}), "known variant")
	check("a.mmdb", mmdbFile(t, "Anonymous-IP", 4, map[string]object{"1.0.0.0/24": {"kind": word("vpn")}}), "no country")

	if _, err := Open([]string{"missing.mmdb"}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	if _, err := Open([]string{"GeoLite2-City.tar.gz"}); !usage.Is(err) {
		t.Errorf("an archive: %v", err)
	}
}

// FuzzReaders overwrites part of a good file of each kind, which must then work or say that it is damaged.
func FuzzReaders(f *testing.F) {
	record := "中国|0|广东省|深圳市|电信"
	files := []struct {
		ending  string
		content []byte
	}{
		{".xdb", xdbFile(3, [3]string{"1.0.0.0", "1.0.0.255", record}, [3]string{"1.0.4.0", "2.0.0.0", record})},
		{".xdb", xdbFile(3, [3]string{"2606::", "2607::", record})},
		{".dat", qqwryFile()},
		{".mmdb", cityFile(f)},
	}
	for i := range files {
		f.Add(uint8(i), int16(8), []byte{0xff})
		f.Add(uint8(i), int16(-6), []byte{0})
	}
	f.Fuzz(func(t *testing.T, which uint8, at int16, damage []byte) {
		file := files[int(which)%len(files)]
		content := slices.Clone(file.content)
		copy(content[(int(at)%len(content)+len(content))%len(content):], damage)
		db, err := readers[file.ending](content)
		if err != nil {
			return
		}
		places := &Places{files: []string{"fuzz"}, databases: []database{db}}
		places.Data()
		got, err := locate(t, places.NewLocator(), "1.0.0.9", "1.0.1.9", "1.0.2.9", "1.0.4.9", "9.9.9.9", "2606:4700::1")
		if all := strings.Join(got, ""); err == nil && strings.ToValidUTF8(all, "") != all {
			t.Errorf("%q is not UTF-8", got)
		}
	})
}
