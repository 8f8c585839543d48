package stack

import (
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func TestJustUpdated(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for updated, want := range map[string]bool{"": false, "2026-01-01T11:59:00Z": false, "2026-01-01T12:00:00Z": true, "2026-01-01T12:00:01Z": true, "noon": true} {
		if got := justUpdated(heat.Stack{UpdatedTime: updated, ShownAt: now}); got != want {
			t.Errorf("%q: got %t", updated, got)
		}
	}
}
