package clock

import (
	"fmt"
	"strings"
	"time"
)

// conversions are strftime's, as package time writes them.
var conversions = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "1", 'b': "Jan", 'h': "Jan", 'B': "January", 'd': "2", 'e': "_2", 'j': "002",
	'a': "Mon", 'A': "Monday", 'H': "15", 'I': "3", 'M': "04", 'S': "05", 'f': "999999999", 'p': "PM",
	'z': "Z0700", 'F': "2006-01-02", 'T': "15:04:05", 'D': "01/02/06", 'R': "15:04", '%': "%",
}

// Layout turns a strftime layout, such as %d/%m/%Y %H:%M:%S, into one for NewReader.
func Layout(strftime string) (string, error) {
	var layout strings.Builder
	for i := 0; i < len(strftime); i++ {
		if strftime[i] != '%' || i+1 == len(strftime) {
			layout.WriteByte(strftime[i])
			continue
		}
		i++
		conversion, known := conversions[strftime[i]]
		if !known {
			return "", fmt.Errorf("the time layout %q has %%%c; logkiln reads %%Y %%y %%m %%b %%B %%d %%e %%j %%a %%A %%H %%I %%M %%S %%f %%p %%z %%F %%T %%D %%R", strftime, strftime[i])
		}
		// Numbers may lack their leading zero, except where no separator ends them, and after an
		// underscore, which package time would take for padding.
		if len(conversion) == 1 && conversion != "%" && (strings.HasPrefix(strftime[i+1:], "%") || i > 2 && strftime[i-3] == '%' || strings.HasSuffix(layout.String(), "_")) {
			conversion = "0" + conversion
		}
		layout.WriteString(conversion)
	}
	return layout.String(), nil
}

func readWithLayout(text, layout string) (Stamp, error) {
	if layout == "" {
		return ReadStamp(text)
	}
	t, err := time.Parse(layout, text)
	if err != nil {
		if t, err = time.Parse(strings.Replace(layout, "Z0700", "Z07:00", 1), text); err != nil {
			return Stamp{}, ErrNotTime
		}
	}
	_, offset := t.Zone()
	stamp := Stamp{Offset: int64(offset) * Second, HasOffset: strings.Contains(layout, "Z0700"), NoYear: t.Year() == 0}
	if stamp.NoYear {
		t = t.AddDate(2000, 0, 0)
	}
	stamp.Wall = t.UnixMicro() + stamp.Offset
	if strings.Contains(layout, "15:04:05") {
		stamp.timeAt = max(strings.Index(text, t.Format(time.TimeOnly)), 0)
	}
	return stamp, nil
}
