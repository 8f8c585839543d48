package senlin

import (
	"strings"
	"testing"
)

func TestCheckName(t *testing.T) {
	for name, valid := range map[string]bool{
		"a-Z_0.9~": true, "集群": true, strings.Repeat("集", 255): true,
		"": false, "a b": false, "é": false, "a/b": false, "a\n": false, strings.Repeat("a", 256): false,
	} {
		if err := CheckName(name); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestNewSpecSplitsAtTheVersion(t *testing.T) {
	spec, err := NewSpec("acme.blue-green-1.10", nil)
	if err != nil || spec.Type != "acme.blue-green" || spec.Version != "1.10" || spec.Properties == nil {
		t.Fatalf("got %+v, %v", spec, err)
	}
	for _, policyType := range []string{"", "senlin.policy.scaling", "acme.blue-green", "-1.0", "a/b-1.0"} {
		if _, err := NewSpec(policyType, nil); err == nil {
			t.Errorf("%q passed", policyType)
		}
	}
}
