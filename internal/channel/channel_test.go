package channel

import (
	"testing"
	"time"
)

func TestARunOfAnotherRegionIsKeptForAsLongAsItCouldBePending(t *testing.T) {
	tags := runTags{region: "HERE", deployment: "HEREMINE"}
	for token, want := range map[string]time.Duration{"HEREOTHER": longestStart, "AWAYOTHER": longestRun} {
		if got := tags.abandonedAfter(token); got != want {
			t.Errorf("%s: %s, want %s", token, got, want)
		}
	}
}
