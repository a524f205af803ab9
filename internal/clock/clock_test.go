package clock

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	loaded, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestRead(t *testing.T) {
	check := func(zoneName, strftime, text, want string) {
		t.Helper()
		layout, err := Layout(strftime)
		if err != nil {
			t.Fatal(err)
		}
		reader := NewReader(zone(t, zoneName), layout, 0)
		reader.EndYearsAt(time.Date(2025, 1, 3, 12, 0, 0, 0, time.UTC).UnixMicro())
		// The second reading comes from what the first remembered.
		for range 2 {
			instant, err := reader.Read(text)
			got := string(New(time.UTC).AppendTime(nil, instant, false))
			if err != nil {
				got = "error"
			}
			if got != want {
				t.Errorf("%q: got %s, want %s", text, got, want)
			}
		}
	}
	check("UTC", "", "10/Nov/2016:00:01:02 +0800", "2016-11-09 16:01:02")
	check("UTC", "", "10/NOV/2016:00:01:02 -0330", "2016-11-10 03:31:02")
	check("Asia/Shanghai", "", "2016/11/10 0:01:02", "2016-11-09 16:01:02")
	check("+08:00", "", "2016-11-10T00:01:02.250Z", "2016-11-10 00:01:02.25")
	check("UTC", "", "2016-11-10 00:01:02,5", "2016-11-10 00:01:02.5")
	check("UTC", "", "1552444428", "2019-03-13 02:33:48")
	check("UTC", "", "1552444428601", "2019-03-13 02:33:48.601")
	check("UTC", "", "1703373474.8155608", "2023-12-23 23:17:54.81556")
	check("UTC", "", "Dec 31 23:59:59", "2024-12-31 23:59:59")
	check("UTC", "", "Jan  1 00:00:01", "2025-01-01 00:00:01")
	check("America/New_York", "", "2024-11-03 01:30:00", "2024-11-03 05:30:00")
	check("America/New_York", "", "2024-03-10 02:30:00", "2024-03-10 07:30:00")
	check("UTC", "%d/%m/%Y %H:%M:%S", "3/04/2016 10:00:00", "2016-04-03 10:00:00")
	check("UTC", "%Y%m%d%H%M%S%z", "20160403100000+02:00", "2016-04-03 08:00:00")
	check("UTC", "", "20161110000102", "error")
	check("UTC", "", "2016-02-30 00:00:00", "error")
	check("UTC", "", "2016-02-03 24:00:00", "error")
	if _, err := ReadStamp("03/04/2016 10:00:00"); !errors.Is(err, ErrAmbiguous) {
		t.Errorf("got %v", err)
	}
}

func TestWrittenTimesReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	berlin := zone(t, "Europe/Berlin")
	writer, reader := New(berlin), NewReader(time.UTC, "", 0)
	instant := time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	for range 20000 {
		instant += random.Int64N(7000)*Second + random.Int64N(2)*random.Int64N(Second)
		text := string(writer.AppendRFC3339(nil, instant))
		if want := time.UnixMicro(instant).In(berlin).Format(time.RFC3339Nano); text != want {
			t.Fatalf("wrote %s, want %s", text, want)
		}
		if got, err := reader.Read(text); got != instant {
			t.Fatalf("%s: read %d, %v", text, got, err)
		}
	}
}

// FuzzReader checks that what a reader remembers never changes what it reads.
func FuzzReader(f *testing.F) {
	f.Add("10/Nov/2016:00:01:02 +0800", "10/Nov/2016:23:59:60 +0800")
	f.Add("2016-11-10T00:01:02.5Z", "2016-11-10T00:01:02Z")
	f.Add("2016-11-10T00:01:02.50+08:00", "2016-11-10T13:01:02.25+08:00")
	f.Add("10/Nov/2016:00:01:02 +0800", "10/Nov/2017:00:01:02 +0800")
	f.Add("10/Nov/2016:00:01:02 +0800", "10/Nov/2016:00:01:02 -0800")
	f.Add("Nov 10 00:01:02", "Nov 10 07:08:09")
	f.Fuzz(func(t *testing.T, first, second string) {
		used := NewReader(time.UTC, "", 0)
		_, _ = used.Read(first)
		want, wantErr := NewReader(time.UTC, "", 0).Read(second)
		if run := []int64{0}; used.ReadRun(run, []string{second}) == 1 && (run[0] != want || wantErr != nil) {
			t.Errorf("in a run got %d; want %d, %v", run[0], want, wantErr)
		}
		got, gotErr := used.Read(second)
		if got != want || (gotErr == nil) != (wantErr == nil) {
			t.Errorf("got %d, %v; want %d, %v", got, gotErr, want, wantErr)
		}
	})
}
