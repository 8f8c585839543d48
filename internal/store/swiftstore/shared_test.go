package swiftstore

import (
	"strings"
	"testing"
)

func TestChooseShared(t *testing.T) {
	const old, named = sharedPrefix, sharedPrefix + "-p1"
	for containers, want := range map[string]string{
		"": "", old + "-backup": "", old: old, named: named,
		old + " " + named:            named,
		old + " " + old + "-backup":  old,
		named + "-a " + named + "-b": named + "-a",
	} {
		got, found := chooseShared(strings.Fields(containers), named)
		if found != (want != "") || found && got != want {
			t.Errorf("%q gives %q (%t), want %q", containers, got, found, want)
		}
	}
}
