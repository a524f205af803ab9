package useragent

import (
	"fmt"
	"strings"
	"testing"

	"logkiln/internal/batch"
)

// describe returns browser|os|device|bot for each agent, with - for NULL.
func describe(c *Classifier, agents ...string) []string {
	out := [4]*batch.Column{{}, {}, {}, {}}
	c.Classify(&batch.Column{Text: agents}, out)
	described := make([]string, len(agents))
	for row := range agents {
		cells := []string{out[0].Text[row], out[1].Text[row], out[2].Text[row], fmt.Sprint(out[3].Int[row])}
		for i := range cells {
			if out[i].Null[row] {
				cells[i] = "-"
			}
		}
		described[row] = strings.Join(cells, "|")
	}
	return described
}

const (
	blink   = " AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0"
	windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + blink + " Safari/537.36"
	android = "Mozilla/5.0 (Linux; Android 13; V2309A)" + blink + " Mobile Safari/537.36"
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148"
)

func TestClassify(t *testing.T) {
	check := func(agent, want string) {
		t.Helper()
		if got := describe(NewClassifier(), agent, agent); got[0] != want || got[1] != want {
			t.Errorf("%s: %q, want %s", agent, got, want)
		}
	}
	check("", "-|-|-|-")
	check(windows, "Chrome|Windows|desktop|0")
	check(windows+" Edg/120.0", "Edge|Windows|desktop|0")
	check(windows+" SE 2.X MetaSr 1.0", "Sogou Browser|Windows|desktop|0")
	check(android+" SogouMobileBrowser/5.28.12", "Sogou Browser|Android|mobile|0")
	check(android+" MQQBrowser/6.2 MicroMessenger/8.0.40", "WeChat|Android|mobile|0")
	check(android+" MQQBrowser/6.2 QQ/8.9.50", "QQ|Android|mobile|0")
	check(android+" MQQBrowser/15.6", "QQ Browser|Android|mobile|0")
	check(android+" UCBrowser/17.2", "UC Browser|Android|mobile|0")
	check(android+" Quark/7.8", "Quark|Android|mobile|0")
	check(strings.Replace(android, "V2309A", "CUBOT_X30", 1), "Chrome|Android|mobile|0")
	check(strings.Replace(android, " Mobile", "", 1), "Chrome|Android|tablet|0")
	check("Mozilla/5.0 (Phone; OpenHarmony 5.0)"+blink+" ArkWeb/4.1.6.1 Mobile HuaweiBrowser/5.0", "Huawei Browser|HarmonyOS|mobile|0")
	check(iPhone+" Version/17.1 Safari/604.1", "Safari|iOS|mobile|0")
	check(strings.ReplaceAll(iPhone, "iPhone", "iPad")+" CriOS/120.0 Safari/604.1", "Chrome|iOS|tablet|0")
	check("Mozilla/4.0+(compatible;+MSIE+8.0;+Windows+NT+6.1;+Tablet+PC+2.0)", "Internet Explorer|Windows|desktop|0")
	check("Mozilla/5.0 (X11; Linux x86_64; rv:122.0) Gecko/20100101 Firefox/122.0", "Firefox|Linux|desktop|0")
	check("Mozilla/5.0 (SMART-TV; Linux; Tizen 6.0) SamsungBrowser/4.0", "Samsung Internet|Tizen|tv|0")
	check("UCWEB/2.0 (Java; U; MIDP-2.0; zh-CN) UCBrowser/9.5", "UC Browser|-|mobile|0")
	check("Lynx/2.9.0 libwww-FM/2.14", "Text browser|-|-|0")
	check("Dalvik/2.1.0 (Linux; U; Android 12; PJD110)", "App|Android|mobile|0")
	check(android+" (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)", "Baiduspider|-|bot|1")
	check("Sogou web spider/4.0", "Sogou Spider|-|bot|1")
	check(windows+"; compatible; GPTBot/1.2", "GPTBot|-|bot|1")
	check(strings.Replace(windows, "Chrome", "HeadlessChrome", 1), "Headless browser|-|bot|1")
	check("python-requests/2.31.0", "Python|-|bot|1")
	check("curl/8.5.0", "curl|-|bot|1")
	check(windows+" NewThingBot/1.0", "Other bot|-|bot|1")
	check("x", "Other bot|-|bot|1")
}

func TestAnswersOutliveAFullCache(t *testing.T) {
	c := NewClassifier()
	for i := range 3 * cacheBytes / len(windows) {
		got := describe(c, fmt.Sprint(windows, i), fmt.Sprint("curl/", i%100))
		if got[0] != "Chrome|Windows|desktop|0" || got[1] != "curl|-|bot|1" {
			t.Fatalf("after %d agents: %q", i, got)
		}
	}
	if len(c.cache) > cacheBytes/entryBytes {
		t.Errorf("the cache grew to %d agents", len(c.cache))
	}
}

func TestEveryLineOfTheTableCanWin(t *testing.T) {
	table, wins := tokens(), map[[2]int]bool{}
	for _, bucket := range table.byStart {
		for _, k := range bucket {
			if k.text != strings.ToLower(k.text) {
				t.Errorf("%q is not in lower case", k.text)
			}
			if k.question != ignore {
				line := [2]int{k.question, int(k.answer)}
				wins[line] = wins[line] || table.classify(k.text + " gecko")[k.question] == k.answer || table.classify(k.text)[k.question] == k.answer
			}
		}
	}
	for line, ok := range wins {
		if !ok {
			t.Errorf("earlier lines hide %s", table.values[line[0]].Values[line[1]])
		}
	}
}

func FuzzClassify(f *testing.F) {
	f.Add(android + " cubot")
	f.Fuzz(func(t *testing.T, agent string) {
		if got := describe(NewClassifier(), agent)[0]; strings.HasSuffix(got, "|1") != strings.Contains(got, "|-|bot|") {
			t.Fatalf("%q: %s", agent, got)
		}
	})
}
