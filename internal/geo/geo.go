// Package geo finds where addresses are, in the built-in table or in the user's place files.
package geo

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"

	"logkiln/internal/account"
	"logkiln/internal/address"
	"logkiln/internal/geo/builtin"
	"logkiln/internal/geo/place"
	"logkiln/internal/usage"
)

// Fields names the columns that Locate fills, in order. All are text.
var Fields = []string{"country_code", "country", "province", "city", "isp"}

// database is a source of places. It serves all goroutines at once.
type database interface {
	// find returns the number of an address's record, or 0 where it has none.
	find(addr netip.Addr) (record uint32, err error)
	place(record uint32) (place.Place, error)
	// describe returns the date and credit of the data.
	describe() account.PlaceData
}

// Places is the place data of a run. It serves all goroutines at once.
type Places struct {
	files     []string // none for the built-in table
	databases []database
}

var (
	dbipData    = account.PlaceData{Name: "DB-IP City Lite", Date: "2026-06-05", Credit: "IP Geolocation by DB-IP", URL: "https://db-ip.com"}
	builtinData = []account.PlaceData{{Name: "ip2region", Date: "2021-10-25"}, dbipData}
)

// Open opens place files, or the built-in table where there are none. Earlier files win, and
// later ones add what they lack.
func Open(files []string) (*Places, error) {
	if len(files) == 0 {
		return &Places{databases: []database{builtinTable{}}}, nil
	}
	p := &Places{files: files}
	for _, file := range files {
		db, err := openFile(file)
		if err != nil {
			return nil, err
		}
		p.databases = append(p.databases, db)
	}
	return p, nil
}

// Data names the sources of the places.
func (p *Places) Data() []account.PlaceData {
	if len(p.files) == 0 {
		return builtinData
	}
	all := make([]account.PlaceData, len(p.files))
	for i, db := range p.databases {
		all[i] = db.describe()
		all[i].Name = filepath.Base(p.files[i])
		// The flat copies of DB-IP's data name their maker only in the file's name.
		if strings.HasPrefix(all[i].Name, "dbip") {
			all[i].Credit, all[i].URL = dbipData.Credit, dbipData.URL
		}
	}
	return all
}

var readers = map[string]func(content []byte) (database, error){".mmdb": readMMDB, ".xdb": readXDB, ".dat": readQQWry}

func openFile(file string) (database, error) {
	name, zipped := strings.CutSuffix(strings.ToLower(file), ".gz")
	read := readers[filepath.Ext(name)]
	if read == nil {
		return nil, usage.Errorf("place file %s: its name must end in .mmdb, .xdb or .dat, or one of these and .gz; unpack any other archive", file)
	}
	db, err := load(file, zipped, read)
	if errors.As(err, new(*fs.PathError)) {
		return nil, fmt.Errorf("place file: %w", err)
	}
	if err != nil {
		return nil, damaged(file, err)
	}
	return db, nil
}

func load(file string, zipped bool, read func([]byte) (database, error)) (database, error) {
	// A city database can pass 100 MB, of which a small run touches little, so it is mapped.
	if strings.EqualFold(filepath.Ext(file), ".mmdb") {
		return checkMMDB(maxminddb.Open(file))
	}
	content, err := os.ReadFile(file)
	if err == nil && zipped {
		content, err = gunzip(content)
	}
	if err != nil {
		return nil, err
	}
	return read(content)
}

func damaged(file string, cause error) error {
	return fmt.Errorf("place file %s is damaged or of another kind (%w); download it again", file, cause)
}

// maxUnzipped is several times the largest place database that is sold.
const maxUnzipped = 2 << 30

func gunzip(content []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if content, err = io.ReadAll(io.LimitReader(r, maxUnzipped)); len(content) == maxUnzipped {
		return nil, errors.New("it unpacks past the limit of 2 GiB")
	}
	return content, err
}

type builtinTable struct{}

func (builtinTable) find(addr netip.Addr) (uint32, error) {
	if addr.Is4() {
		return builtin.FindV4(address.Number(addr)), nil
	}
	bytes := addr.As16()
	return builtin.FindV6(binary.BigEndian.Uint64(bytes[:])), nil
}

func (builtinTable) place(record uint32) (place.Place, error) { return builtin.Place(record), nil }

func (builtinTable) describe() account.PlaceData { return dbipData }
