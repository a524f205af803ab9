package detect

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"logkiln/internal/address"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/derive"
	"logkiln/internal/format"
	"logkiln/internal/parse"
)

const (
	// fewValues is the most values that a key may have to get a panel of its own.
	fewValues = 50
	// ownPanels is the most panels that a report gets in that way.
	ownPanels = 5
)

// Sample is whole lines of one file.
type Sample struct {
	Layout parse.Layout
	Text   []byte
}

// keyValues is what a key's values have in common.
type keyValues struct {
	name string
	// count leaves out empty values and hyphens, which fit every type.
	count                                           int
	quoted, ints, floats, bools, addresses          int
	times, dates, ambiguousTimes, epochs, clockFace int
	distinct                                        map[string]bool
	reader                                          *clock.Reader
}

func (k *keyValues) add(value string, quoted bool) {
	if value == "" || value == "-" {
		return
	}
	if len(k.distinct) <= fewValues && !k.distinct[value] {
		k.distinct[strings.Clone(value)] = true
	}
	// What most values so far were not, the key will not turn out to be.
	hopeful := func(fitting int) bool { return k.count < 32 || 2*fitting > k.count }
	count := func(counter *int, fits bool) {
		if fits {
			*counter++
		}
	}
	count(&k.quoted, quoted)
	count(&k.bools, strings.EqualFold(value, "true") || strings.EqualFold(value, "false"))
	if hopeful(k.floats) {
		// A leading zero or plus, or more digits than fit, would be lost in a number.
		digits := strings.TrimPrefix(value, "-")
		_, intErr := strconv.ParseInt(value, 10, 64)
		_, floatErr := derive.ReadFloat(value)
		hasPoint := strings.Contains(value, ".")
		plain := value[0] != '+' && (len(digits) < 2 || digits[0] != '0' || digits[1] == '.')
		count(&k.ints, plain && intErr == nil)
		count(&k.floats, plain && floatErr == nil && (hasPoint || intErr == nil || strings.ContainsAny(digits, "+-")))
	}
	if hopeful(k.addresses) {
		_, ok := address.Parse(value)
		count(&k.addresses, ok)
	}
	if hopeful(k.times + k.dates + k.ambiguousTimes + k.epochs + k.clockFace) {
		stamp, err := clock.ReadStamp(value)
		count(&k.times, err == nil && !stamp.DateOnly)
		count(&k.dates, err == nil && stamp.DateOnly)
		count(&k.ambiguousTimes, errors.Is(err, clock.ErrAmbiguous))
		if err != nil {
			_, err = k.reader.Read(value)
			count(&k.epochs, err == nil)
			_, err = clock.ReadStamp("2000-01-01 " + value)
			count(&k.clockFace, err == nil)
		}
	}
	k.count++
}

func (k *keyValues) all(fitting int) bool { return k.count > 0 && fitting == k.count }

func (k *keyValues) most(fitting int) bool { return 2*fitting > k.count }

// commonType is text unless every value has another, so that nothing in the sample is lost.
func (k *keyValues) commonType() batch.Type {
	switch {
	case k.all(k.dates):
		return batch.Date
	case k.all(k.times + k.dates):
		return batch.Time
	case k.quoted > 0:
	case k.all(k.bools):
		return batch.Bool
	case k.all(k.ints):
		return batch.Int
	case k.all(k.floats):
		return batch.Float
	}
	return batch.Text
}

// fits reports whether the values could be those of a well-known field.
func (k *keyValues) fits(known *format.Field, roles *format.Roles) bool {
	switch {
	case known.Type == batch.Time:
		return k.most(k.times + k.dates + k.ambiguousTimes + k.epochs)
	case known.Type == batch.Int:
		return k.all(k.ints)
	case known.Name == roles.Address:
		return k.most(k.addresses)
	}
	return k.commonType() == known.Type
}

// Infer returns the format with a field for each key in the samples that it does not declare.
// Given fields have their types whatever the samples show, and need not be in them.
func Infer(f *format.Format, samples []Sample, given []batch.Field) (*format.Format, error) {
	keys, err := observe(f, samples)
	if err != nil {
		return nil, err
	}
	inferred := f.Clone()
	byKey := map[string]*keyValues{}
	taken := func(name string) bool {
		return inferred.Field(name) != nil || slices.ContainsFunc(keys, func(k *keyValues) bool { return k.name == name })
	}
	for _, key := range keys {
		nameless := strings.IndexFunc(key.name, isNameRune) < 0
		if nameless && key.count == 0 {
			continue // a delimiter at the end of each line
		}
		byKey[key.name] = key
		field := format.Field{Name: key.name, Type: key.commonType()}
		if flat := strings.ReplaceAll(key.name, ".", "_"); f.Parse.Syntax == parse.JSON && !taken(flat) {
			field.Name, field.Key = flat, key.name
		} else if inferred.Field(key.name) != nil || nameless && f.Parse.Syntax == parse.Delimited {
			field.Name, field.Key = fmt.Sprintf("column_%d", len(inferred.Fields)), key.name
		}
		inferred.Fields = append(inferred.Fields, field)
	}
	for _, field := range given {
		giveType(inferred, field)
	}
	joinDateAndTime(inferred, byKey)
	inferred.AddKnown(func(own, known *format.Field) bool {
		key := byKey[own.ParserKey()]
		if key == nil || slices.ContainsFunc(given, func(g batch.Field) bool { return g.Name == own.Name }) {
			return own.Type == known.Type
		}
		return key.fits(known, &f.Roles)
	})
	addPanels(inferred, byKey)
	inferred.Infer, inferred.Inferred = false, true
	return inferred, nil
}

// isNameRune is false for digits, so that a column known only by its position gets a name.
func isNameRune(r rune) bool { return !unicode.IsDigit(r) && !unicode.IsSpace(r) }

func observe(f *format.Format, samples []Sample) ([]*keyValues, error) {
	var keys []*keyValues
	byName, declared := map[string]*keyValues{}, f.Keys()
	find := func(name string) *keyValues {
		if byName[name] == nil && len(keys) <= parse.MaxColumns {
			byName[name] = &keyValues{name: name, distinct: map[string]bool{}, reader: clock.NewReader(time.UTC, "", 0)}
			keys = append(keys, byName[name])
		}
		return byName[name]
	}
	fixed, _ := f.Parse.Keys()
	for _, sample := range samples {
		for _, name := range slices.Concat(fixed, sample.Layout.Columns) {
			if name != "" && !slices.Contains(declared, name) {
				find(name)
			}
		}
		p, err := parse.New(&f.Parse, sample.Layout, parse.Options{Declared: declared, Observe: func(name, value string, quoted bool) {
			if name == "" {
				return // no field can read it, so it goes to extra
			}
			if key := find(name); key != nil {
				key.add(value, quoted)
			}
		}})
		if err != nil {
			return nil, err
		}
		_ = eachBatch(p, &f.Parse, sample.Layout, sample.Text, func(int) error { return nil })
	}
	if len(keys) > parse.MaxColumns {
		return nil, fmt.Errorf("the input has over %d different keys, which is the limit on fields; a format file can name those that matter", parse.MaxColumns)
	}
	return keys, nil
}

func giveType(f *format.Format, given batch.Field) {
	for i := range f.Fields {
		if field := &f.Fields[i]; field.Name == given.Name || field.Key == given.Name {
			field.Type = given.Type
			return
		}
	}
	f.Fields = append(f.Fields, format.Field{Name: given.Name, Type: given.Type})
}

// joinDateAndTime makes one time of the two columns that spreadsheets and firewalls keep it in.
func joinDateAndTime(f *format.Format, byKey map[string]*keyValues) {
	find := func(name string) *format.Field {
		if i := slices.IndexFunc(f.Fields, func(field format.Field) bool { return strings.EqualFold(field.Name, name) }); i >= 0 && byKey[f.Fields[i].ParserKey()] != nil {
			return &f.Fields[i]
		}
		return nil
	}
	date, face := find("date"), find("time")
	if date == nil || face == nil {
		return
	}
	days, faces := byKey[date.ParserKey()], byKey[face.ParserKey()]
	if !days.most(days.dates+days.ambiguousTimes) || !faces.most(faces.clockFace) {
		return
	}
	*date = format.Field{Name: "_date", Key: days.name, Internal: true}
	*face = format.Field{Name: "time", Type: batch.Time, From: format.Names{"_date", "_time"}, Join: " "}
	f.Fields = append(f.Fields, format.Field{Name: "_time", Key: faces.name, Internal: true})
}

// addPanels ranks the text that has a few values, each of them many times.
func addPanels(f *format.Format, byKey map[string]*keyValues) {
	ranked := []string{"totals", "timeline", f.Roles.UserAgent, f.Roles.Referer, "url"}
	for _, panel := range f.Report.Panels {
		ranked = slices.Concat(ranked, panel.By, []string{panel.Name})
	}
	for _, field := range slices.Backward(f.Fields) {
		if slices.Contains(ranked, field.Name) {
			ranked = append(ranked, field.From...)
		}
	}
	added := 0
	for _, field := range f.Fields {
		key := byKey[field.ParserKey()]
		if key == nil || field.Type != batch.Text || field.Internal || field.Hidden || slices.Contains(ranked, field.Name) {
			continue
		}
		if values := len(key.distinct); added < ownPanels && values > 1 && values <= fewValues && values < key.count {
			f.Report.Panels = append(f.Report.Panels, format.Panel{Name: field.Name, By: []string{field.Name}})
			added++
		}
	}
}
