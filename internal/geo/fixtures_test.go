package geo

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
	"golang.org/x/text/encoding/simplifiedchinese"
)

// built is 2023-11-14.
const built = 1_700_000_000

func save(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func zipped(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content)
	_ = w.Close()
	return out.Bytes()
}

// xdbFile takes a first address, a last address and a record for each range.
func xdbFile(version uint16, ranges ...[3]string) []byte {
	content, family := make([]byte, xdbTextStart), uint16(6)
	var index []byte
	for _, r := range ranges {
		for _, end := range r[:2] {
			ip := netip.MustParseAddr(end).AsSlice()
			if len(ip) == 4 {
				slices.Reverse(ip)
				family = 4
			}
			index = append(index, ip...)
		}
		index = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(index, uint16(len(r[2]))), uint32(len(content)))
		content = append(content, r[2]...)
	}
	first := uint32(len(content))
	_, _ = binary.Encode(content, binary.LittleEndian, xdbHeader{version, 1, built, first, first + uint32(len(index)-len(index)/len(ranges)), family})
	return append(content, index...)
}

// qqwryFile has plain texts at 1.0.0.0/24, and each kind of redirect in the next two /24.
func qqwryFile() []byte {
	content := make([]byte, 8)
	var index []byte
	offset := func(at int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(at))[:3] }
	text := func(s string) []byte {
		gbk, _ := simplifiedchinese.GBK.NewEncoder().Bytes([]byte(s + "\x00"))
		return gbk
	}
	add := func(first uint32, parts ...[]byte) {
		index = append(binary.LittleEndian.AppendUint32(index, first), offset(len(content))...)
		content = append(binary.LittleEndian.AppendUint32(content, first+255), slices.Concat(parts...)...)
	}
	add(0x01000000, text("中国–广东–深圳"), text("电信"))
	add(0x01000100, []byte{redirectBoth}, offset(12))
	add(0x01000200, []byte{redirectOne}, offset(12), text(" CZ88.NET"))
	add(0x01000400, text("日本东京"), []byte{redirectOne}, offset(0))
	add(0xffffff00, text("纯真网络"), text("2024年01月17日IP数据"))
	binary.LittleEndian.PutUint32(content, uint32(len(content)))
	binary.LittleEndian.PutUint32(content[4:], uint32(len(content)+len(index)-qqwryEntry))
	return append(content, index...)
}

type (
	object = mmdbtype.Map
	word   = mmdbtype.String
)

func named(language, name string) object { return object{"names": object{word(language): word(name)}} }

func mmdbFile(t testing.TB, kind string, family int, records map[string]object) []byte {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: kind, IPVersion: family, BuildEpoch: built})
	if err != nil {
		t.Fatal(err)
	}
	for text, record := range records {
		_, network, _ := net.ParseCIDR(text)
		if err := tree.Insert(network, record); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	if _, err := tree.WriteTo(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func cityFile(t testing.TB) []byte {
	t.Helper()
	in := func(code string) object { return object{"iso_code": word(code)} }
	return mmdbFile(t, "GeoLite2-City", 6, map[string]object{
		"1.0.0.0/24":     {"country": in("CN"), "subdivisions": mmdbtype.Slice{named("en", "Guangdong")}, "city": named("en", "Shenzhen")},
		"1.0.1.0/24":     {"country": in("CN"), "subdivisions": mmdbtype.Slice{in("NM")}, "city": named("zh-CN", "包头")},
		"1.0.2.0/24":     {"registered_country": in("CN")},
		"1.0.4.0/24":     {"country": in("KR"), "city": named("en", "Seoul")},
		"2606:4700::/32": {"country": in("US"), "subdivisions": mmdbtype.Slice{named("en", "California")}, "traits": object{"isp": word("Example")}},
	})
}
