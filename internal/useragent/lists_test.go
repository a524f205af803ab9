//go:build lists

package useragent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestAgainstPublicLists reads the npm packages that .ci/checks/user-agents installs.
func TestAgainstPublicLists(t *testing.T) {
	folder := os.Getenv("LOGKILN_TEST_USER_AGENTS")
	bots := func(file string) (found, all int) {
		var entries []struct {
			Instances []string
			UserAgent string
		}
		content, err := os.ReadFile(filepath.Join(folder, file))
		if err == nil {
			err = json.Unmarshal(content, &entries)
		}
		if err != nil {
			t.Fatal(err)
		}
		c, seen := NewClassifier(), map[string]bool{"": true}
		for _, entry := range entries {
			for _, agent := range append(entry.Instances, entry.UserAgent) {
				if !seen[agent] && strings.HasSuffix(describe(c, agent)[0], "1") {
					found++
				}
				seen[agent] = true
			}
		}
		t.Logf("%s: %d of %d agents are called robots", file, found, len(seen)-1)
		return found, len(seen) - 1
	}
	if found, all := bots("crawler-user-agents/crawler-user-agents.json"); all == 0 || found*100 < all*95 {
		t.Error("under 95% of the robots were caught")
	}
	if found, all := bots("user-agents/dist/user-agents.json"); all == 0 || found > 0 {
		t.Error("a browser was called a robot")
	}
}
