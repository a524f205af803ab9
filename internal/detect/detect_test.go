package detect

import (
	"strings"
	"testing"
)

func newDetector(t testing.TB) *Detector {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	candidates, err := Library()
	if err != nil {
		t.Fatal(err)
	}
	return candidates.NewDetector()
}

func TestDetect(t *testing.T) {
	detector := newDetector(t)
	// Want is a format's name, or part of the message.
	check := func(sample, want string) {
		t.Helper()
		got := "no rows"
		if reading, err := detector.Detect([]byte(sample + "\n")); err != nil {
			got = err.Error()
		} else if reading.Format != nil {
			got = reading.Format.Name
		}
		if got != want && (!strings.Contains(want, " ") || !strings.Contains(got, want)) {
			t.Errorf("%s\n got %s\nwant %s", sample, got, want)
		}
	}
	const common = `192.0.2.1 - - [10/Nov/2016:00:01:02 +0800] "GET / HTTP/1.1" 200 5`
	check(common, "common")
	check(common+" 1234", "common")
	check(common+` "-" "curl/8"`, "combined")
	check(common+` "spam.example" "Mozilla/5.0" "-" 0.003`, "combined")
	check("example.com:443 "+common+` "-" "curl/8"`, "vhost")
	check("garbage\n"+common+"\n"+common, "common")
	check(common+` "example.com" "-" "Mozilla/5.0" 7`, "no format fits")
	check(strings.NewReplacer("[", "", "]", "").Replace(common)+` "-" "curl/8"`, "The nearest is combined. In line 1, found no \" [\" after the user")
	check("192.0.2.1,2016-11-10 00:01:02,10,54,video,7", "course")
	check("192.0.2.1,2016-11-10 00:01:02,10,54,video", "The nearest is course. In line 1, expected 6 cells separated by ',', found 5")
	check("ip,time,day,traffic,type,id,note\n192.0.2.1,2016-11-10 00:01:02,10,54,video,7,x", "csv")
	check("time,ip,day,bytes,type,id\n2016-11-10 00:01:02,192.0.2.1,10,54,video,7", "csv")
	check("\xb1\xe0\xba\xc5,\xb3\xc7\xca\xd0\n1,\xc9\xee\xdb\xda", "csv")
	check("when;who\n2015-05-17T10:05:03;a b", "csv")
	check(`{"dt":"DEVICE","type":"Web Log"}`, "audit")
	check(`{"id":1,"type":"login","level":3,"time":1552444428,"message":"m","user":"u"}`, "jsonl")
	check(`{"dt":"2024-01-01 10:00:00","level":"info"}`, "jsonl")
	check("Mar 13 10:33:48 web1 nginx: "+common, "syslog")
	check("level=info msg=started", "logfmt")
	check("\n# only a comment", "no rows")
	check("[\n{\"a\":1}\n]", "one JSON array")
	check("Dear all, hello", "no format fits")
}

// FuzzDetect checks that any bytes give a message, or a format whose fields can be inferred.
func FuzzDetect(f *testing.F) {
	detector := newDetector(f)
	f.Add("date,time,IP\n2020-01-01,10:00:00,192.0.2.1")
	f.Add(`{"a":{"b":1},"a_b":"x","ts":1552444428,"url":"/a?b"}`)
	f.Fuzz(func(t *testing.T, text string) {
		sample := []byte(text + "\n")
		reading, err := detector.Detect(sample)
		if err != nil || reading.Format == nil || !reading.Format.Infer {
			return
		}
		inferred, err := Infer(reading.Format, []Sample{{reading.Layout, sample}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for i, field := range inferred.Fields {
			if names = append(names, field.Name); inferred.Field(field.Name) != &inferred.Fields[i] {
				t.Fatalf("two fields are named %q", field.Name)
			}
		}
		if _, err := planFor(inferred, names); err != nil {
			t.Fatal(err)
		}
	})
}
