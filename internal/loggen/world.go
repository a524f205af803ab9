package loggen

import (
	"math/rand/v2"
	"time"
)

// world is the state behind a log: the clock, and the visits under way.
type world struct {
	dice
	options Options
	now     time.Time
	serial  int // counts the lines

	population int
	visits     []visit

	// A visitor's traits come from dice seeded with their number, so that none need be stored.
	traitSource *rand.PCG
	traits      dice
}

// visit is one visitor's run of requests.
type visit struct {
	visitor
	id       uint64
	views    int
	left     int
	page     string // the last page seen: the referer of what follows
	landing  string // the referer of the first page
	shopStep int
}

func newWorld(options Options, expectedLines int64) *world {
	traitSource := rand.NewPCG(0, 0)
	return &world{
		dice:    dice{rand.New(rand.NewPCG(options.Seed, 1))},
		options: options,
		now:     options.Start,
		// A longer log has more visitors, and more of them at once.
		population:  int(min(max(expectedLines/2, 50), 4_000_000)),
		visits:      make([]visit, min(1+expectedLines/2000, 500)),
		traitSource: traitSource,
		traits:      dice{rand.New(traitSource)},
	}
}

// hourlyLoad is the percentage of a day's lines that falls in each hour.
var hourlyLoad = [24]int64{3, 2, 1, 1, 1, 1, 1, 2, 4, 6, 7, 6, 4, 5, 6, 6, 6, 5, 4, 5, 7, 7, 6, 4}

// moveClock sets the time for the line that follows done parts in size of the log.
func (w *world) moveClock(done, size int64) {
	w.serial++
	if w.options.Shuffled {
		done = w.Int64N(size)
	}
	elapsed := done * int64(w.options.Days) * 100 // in percents of a day, times size
	day, load, rest := elapsed/size/100, elapsed/size%100, elapsed%size
	hour := 0
	for ; load >= hourlyLoad[hour]; hour++ {
		load -= hourlyLoad[hour]
	}
	millis := (load*size + rest) * 3_600_000 / (hourlyLoad[hour] * size)
	offset := time.Duration(day*24+int64(hour))*time.Hour + time.Duration(millis)*time.Millisecond
	if w.percent(15) { // servers stamp a request when it starts, and log it when it ends
		offset = max(0, offset-time.Duration(w.spread(500, 6))*time.Millisecond)
	}
	w.now = w.options.Start.Add(offset + time.Duration(w.IntN(1000))*time.Microsecond)
}

// nextVisit returns the visit that the next line belongs to.
func (w *world) nextVisit() *visit {
	v := &w.visits[w.IntN(len(w.visits))]
	if v.left == 0 {
		number := w.skewed(1+w.population/400, w.population)
		*v = visit{visitor: w.visitor(number), id: w.Uint64(), left: w.spread(1, 4)}
	}
	v.left--
	v.views++
	if w.options.UniqueAddresses {
		v.address = uniqueAddress(w.serial)
	}
	return v
}

// decorate lengthens a URL as the options ask. The URL keeps to characters that no format escapes.
func (w *world) decorate(path, query string) (string, string) {
	if w.options.NonASCII {
		path = "/" + favour(w.dice, foreignWords) + path
	}
	if w.options.LongURLs {
		if query != "" {
			query += "&"
		}
		query += "utm_source=partner&click=" + w.token(base64, 64) + "&state=" + w.token(base64, w.spread(120, 4))
	}
	return path, query
}

func joinURL(path, query string) string {
	if query == "" {
		return path
	}
	return path + "?" + query
}

var foreignWords = []string{"课程", "新闻中心", "商品详情", "帮助", "каталог", "übersicht", "お知らせ", "검색", "促销🎉"}
