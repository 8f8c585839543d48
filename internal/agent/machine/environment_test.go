//go:build linux

package machine

import (
	"maps"
	"testing"
)

func TestVariablesAreReadAsPeopleWriteThem(t *testing.T) {
	got := parseVariables("# NOT=this\nA=1\n  export B=\"two words\"\r\nC='#3' # why\nD=$HOME/a#b=c  # why\nE=\nno assignment\n9X=1\nF=a\x00b\nA=last")
	if want := map[string]string{"A": "last", "B": "two words", "C": "#3", "D": "$HOME/a#b=c", "E": ""}; !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheAgentsOwnVariablesWinButForAServicesDefaults(t *testing.T) {
	file := map[string]string{"PATH": "/opt/app:$PATH:/bin", "LANG": "de_DE", "https_proxy": "file", "TIER": "web"}
	own := map[string]string{"PATH": "/sbin:/bin", "LANG": "C", "https_proxy": "node"}
	lookup := func(name string) (string, bool) { return own[name], own[name] != "" }
	for isService, want := range map[bool]map[string]string{
		false: {"TIER": "web"},
		true:  {"TIER": "web", "LANG": "de_DE", "PATH": "/opt/app:/bin:/sbin"},
	} {
		if got := addedVariables(file, lookup, isService); !maps.Equal(got, want) {
			t.Errorf("as a service %t: got %q", isService, got)
		}
	}
}
