//go:build linux

package jobs

import (
	"slices"
	"testing"
)

func TestLoginsAreFoundInURLsAlone(t *testing.T) {
	got := logins(map[string]string{"a": "http://u:p@ss@proxy:1/", "b": "v:q@proxy", "c": "me@example.com", "d": "http://proxy:1/a@b", "e": "/bin:/a@b"})
	if slices.Sort(got); !slices.Equal(got, []string{"u:p@ss", "v:q"}) {
		t.Errorf("got %q", got)
	}
}
