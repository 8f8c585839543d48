package policy

import (
	"context"
	"errors"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

func TestAStopNamesTheLastFault(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	c := &change{Manager: &Manager{shared: &Coordinator{}}}
	for want, cause := range map[string]error{
		"interrupted": errors.New("context canceled; a cluster's own words"),
		"interrupted; the last check failed: busy": &openstack.TroubledWaitError{Err: ctx.Err(), LastFault: errors.New("busy")},
	} {
		if err := c.explainStop(ctx, cause); err.Error() != want || !errors.Is(err, context.Canceled) {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}
