package format

import (
	"reflect"
	"slices"
	"testing"
)

func TestBuiltinFormatsReadBackFromTheirYAML(t *testing.T) {
	for _, entry := range builtins() {
		f, err := entry.Load()
		if err != nil || f.Name != entry.Name || f.Description == "" {
			t.Fatalf("%s: %v", entry.Name, err)
		}
		text, err := f.YAML()
		if err != nil {
			t.Fatal(err)
		}
		again, err := Read(text)
		if err != nil || !reflect.DeepEqual(again, f) {
			t.Errorf("%s reads back as another format: %v\n%s", entry.Name, err, text)
		}
	}
}

func TestPasted(t *testing.T) {
	check := func(pasted, want string) {
		t.Helper()
		entry, err := Choose(pasted)
		if err != nil {
			t.Fatalf("%s: %v", pasted, err)
		}
		f, err := Read(entry.Text)
		if err != nil || !slices.Equal(f.Parse.Patterns, []string{want}) {
			t.Errorf("%s\n got %s%v\nwant %s", pasted, entry.Text, err, want)
		}
	}
	const usual = `$ip [$time] "$request" $status`
	check(`$remote_addr [$time_local] "$request" $status`, usual)
	check(`'$remote_addr [$time_local] "$request" $status'`, usual)
	check(`"$remote_addr [$time_local] \"$request\" $status";`, usual)
	check("log_format  main  '$remote_addr [$time_local] '\n    '\"$request\" $status';", usual)
	check("log_format main '$remote_addr [$time_local] ' # who and when\n '\"$request\" $status';", usual)
	check(`main escape=none '$remote_addr [$time_local] "$request" ${status}'`, usual)
	check(`"$http_host" "$host"`, `"$host" "$host_2"`)
	check(`$bytes_sent $body_bytes_sent ${request_time}s $uri$is_args$args`, `$bytes_sent $bytes ${duration}s $url`)
	check(`log_format j escape=json '{"a":"$remote_addr","s":$status}';`, `{"a":"$ip","s":$status}`)
	check(`%h %t "%r" %>s`, usual)
	check(`%h %t \"%r\" %>s`, usual)
	check(`"%h %t \"%r\" %>s"`, usual)
	check(`LogFormat "%h %t \"%r\" %>s" short`, usual)
	check(`CustomLog logs/access.log "%h %t \"%r\" %>s"`, usual)
	check(`CustomLog ${APACHE_LOG_DIR}/access.log "%h %t \"%r\" %>s"`, usual)
	check(`%v:%p\t%{X-Forwarded-For}i %400,501{User-agent}i %U%q %D 100%%`, "$host:$port\t$forwarded_for $user_agent $url $duration 100%")
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"name: x\nfeilds: []": `line 2: there is no setting "feilds" here`,
		"fields: 3":           "line 1: a value of this kind (int) does not belong here",
		"parse: {syntax: pattern, patterns: [$a$b]}":                       "nothing separates $a from $b in the pattern",
		"parse: {syntax: pattern, patterns: [$a $b]}\nfields: [{name: c}]": `field c: lines have no key "c"; they have ["a" "b"]`,
		"parse: {syntax: json}\nfields: [{name: a}, {name: a}]":            "field 2 needs a name of its own",
		"parse: {syntax: delimited, delimiter: '||', columns: [a]}":        `the delimiter "||" is not one ASCII character; use the syntax pattern`,
	} {
		if _, err := Read([]byte(text)); err == nil || err.Error() != want {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

// FuzzPasted checks that whatever is pasted gives a message, or YAML that reads back.
func FuzzPasted(f *testing.F) {
	f.Add(`log_format a escape=json '$remote_addr "$request"' "${status}x";`)
	f.Add(`LogFormat "%h %{%d/%b}t \"%!200{Referer}i\" %^FB" b`)
	f.Fuzz(func(t *testing.T, text string) {
		pasted, err := translate(text)
		if pasted == nil || err != nil {
			return
		}
		if _, err := pasted.resolve(); err != nil {
			return
		}
		written, err := pasted.YAML()
		if err == nil {
			_, err = Read(written)
		}
		if err != nil {
			t.Errorf("%v\n%s", err, written)
		}
	})
}
