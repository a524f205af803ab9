package clock

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestDaysInNoOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	zones := []*time.Location{time.UTC, time.UTC, time.FixedZone("", 8*3600)}
	reader := NewReader(time.UTC, "", 0)
	// Twice as many days as are remembered, each met again in either offset.
	for range 50_000 {
		want := time.Unix(1e9+random.Int64N(2*maxKnownDays*86400), 0).In(zones[random.IntN(len(zones))])
		text := want.Format("02/Jan/2006:15:04:05 -0700")
		if got, err := reader.Read(text); err != nil || got != want.UnixMicro() {
			t.Fatalf("%s is read as %v, %v", text, time.UnixMicro(got), err)
		}
	}
}
