package channel

import (
	"strings"
	"testing"
	"time"
)

func TestChooseStore(t *testing.T) {
	const old, named = storePrefix, storePrefix + "-p1"
	for containers, want := range map[string]string{
		"": "", old + "-backup": "", old: old, named: named,
		old + " " + named:            named,
		old + " " + old + "-backup":  old,
		named + "-a " + named + "-b": named + "-a",
	} {
		if got := chooseStore(strings.Fields(containers), named); got != want {
			t.Errorf("%q gives %q, want %q", containers, got, want)
		}
	}
}

func TestARunOfAnotherRegionIsKeptForAsLongAsItCouldBePending(t *testing.T) {
	tags := runTags{region: "HERE", deployment: "HEREMINE"}
	for token, want := range map[string]time.Duration{"HEREOTHER": longestStart, "AWAYOTHER": longestRun} {
		if got := tags.abandonedAfter(token); got != want {
			t.Errorf("%s: %s, want %s", token, got, want)
		}
	}
}
