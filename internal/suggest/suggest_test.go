package suggest

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"course-nginx", "course", "status", "source_ip"}
	for name, want := range map[string]string{"cours": "course", "STAUTS": "status", "ip": "source_ip", "weather": ""} {
		if got := Nearest(name, known); got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
}
