package geo

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"logkiln/internal/address"
	"logkiln/internal/batch"
	"logkiln/internal/geo/builtin"
	"logkiln/internal/geo/place"
)

// locate returns each address's fields joined by |, and checks the columns' contract.
func locate(t testing.TB, l *Locator, addresses ...string) ([]string, error) {
	t.Helper()
	out := [5]*batch.Column{{}, {}, {}, {}, {}}
	if err := l.Locate(&batch.Column{Text: addresses}, out); err != nil {
		return nil, err
	}
	places := make([]string, len(addresses))
	for row := range addresses {
		var names []string
		for _, c := range out {
			if c.Null[row] != (c.Text[row] == "") || c.Dict.Values[c.Codes[row]] != c.Text[row] {
				t.Fatalf("%s: text %q, NULL %v and code %d disagree", addresses[row], c.Text[row], c.Null[row], c.Codes[row])
			}
			names = append(names, c.Text[row])
		}
		places[row] = strings.Join(names, "|")
	}
	return places, nil
}

const nowhere = "||||"

// expect opens the files and looks every address up twice, the second time from the cache.
func expect(t *testing.T, want map[string]string, files ...string) *Places {
	t.Helper()
	places, err := Open(files)
	if err != nil {
		t.Fatal(err)
	}
	l := places.NewLocator()
	for ip, want := range want {
		if got, err := locate(t, l, ip, ip); err != nil || got[0] != want || got[1] != want {
			t.Errorf("%s: %q, %v; want %s", ip, got, err, want)
		}
	}
	return places
}

func TestBuiltin(t *testing.T) {
	expect(t, map[string]string{
		"202.96.134.133": shenzhenTelecom, "::ffff:202.96.134.133": shenzhenTelecom, "202.96.134.133:443": shenzhenTelecom,
		"203.198.7.66": "HK|中国|香港特别行政区||电讯盈科",
		"8.8.8.8":      "US|United States|California|Mountain View|",
		"240e:3b7::1":  "CN|中国|||",
		"2a01:e0a::1":  "FR|France|||",
		"":             nowhere, "host9.example.net": nowhere, "fe80::1%eth0": nowhere, "::1": nowhere,
		"10.0.0.1": nowhere, "100.64.0.1": nowhere, "127.0.0.1": nowhere, "192.168.1.1": nowhere, "0.0.0.0": nowhere,
		"198.51.100.7": nowhere, "203.0.113.9": nowhere, "255.255.255.255": nowhere, "2001:db8::1": nowhere, "fd00::1": nowhere,
	})
}

func TestBuiltinRangesAgreeWithLookups(t *testing.T) {
	provinces, next, count := map[string]bool{}, uint32(0), 0
	for r := range builtin.RangesV4() {
		if count++; r.First != next {
			t.Fatalf("a range begins at %v, not %v", address.V4(r.First), address.V4(next))
		}
		next = r.Last + 1
		if count%7 == 0 && (builtin.Place(builtin.FindV4(r.First)) != r.Place || builtin.Place(builtin.FindV4(r.Last)) != r.Place) {
			t.Fatalf("the ends of %+v are found elsewhere", r)
		}
		if r.Country == place.China && r.Province != "" {
			provinces[r.Province] = true
		}
	}
	if next != 0 || len(provinces) != 34 || slices.ContainsFunc(place.Units(), func(u *place.Unit) bool { return !provinces[u.Name] }) {
		t.Errorf("the ranges end at %d and have the provinces %v", next, provinces)
	}
}

func randomAddresses(n int) []string {
	r := rand.New(rand.NewPCG(1, 1))
	addresses := make([]string, n)
	for i := range addresses {
		addresses[i] = address.V4(r.Uint32()).String()
	}
	return addresses
}

func TestTheCacheNeverAnswersForAnotherAddress(t *testing.T) {
	places, _ := Open(nil)
	addresses := append(randomAddresses(50_000), "11.11.11.11", "11.11.11.11.11", "11.11.11")
	got, _ := locate(t, places.NewLocator(), append(addresses, addresses...)...)
	for i, text := range addresses {
		var p place.Place
		if ip, ok := address.ParseV4(text); ok {
			p = builtin.Place(builtin.FindV4(ip))
		}
		if want := strings.Join([]string{p.CountryCode, p.Country, p.Province, p.City, p.ISP}, "|"); got[i] != want || got[i+len(addresses)] != want {
			t.Fatalf("%s: %s, then %s; want %s", text, got[i], got[i+len(addresses)], want)
		}
	}
}

func BenchmarkLocate(b *testing.B) {
	places, _ := Open(nil)
	for name, distinct := range map[string]int{"repeating": 1 << 12, "distinct": 1 << 21} {
		b.Run(name, func(b *testing.B) {
			const rows = 1 << 12
			addresses, l, out, at := randomAddresses(distinct), places.NewLocator(), [5]*batch.Column{province: {}}, 0
			for b.Loop() {
				if err := l.Locate(&batch.Column{Text: addresses[at : at+rows]}, out); err != nil {
					b.Fatal(err)
				}
				at = (at + rows) % distinct
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		})
	}
}
