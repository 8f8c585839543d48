package fleet_test

import (
	"strings"
	"testing"
	"testing/synctest"
)

func TestALeavingServersSecretsGoOnlyToTheKeyThatStatePins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a")
		group := s.release("1")
		group.Spec.Actions, group.Spec.Secrets, group.Spec.SecretsVersion = []string{"CREATE"}, map[string]any{"token": "hunter2"}, "1"
		s.expect(group, "drain a, a CREATE 1 with secrets, enable a")

		s.state.Targets[0].PinnedKey = "another" // Heat and the status now agree on a key that is not state's
		group.Spec.Actions, group.Targets = []string{"CREATE", "DELETE"}, nil
		report := s.expect(group, "")
		if failures := report.Failures(error.Error); !strings.Contains(failures, "are pinned to another") {
			t.Fatal(failures)
		}
	})
}
