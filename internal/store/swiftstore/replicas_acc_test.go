//go:build acceptance

package swiftstore_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccReplicaWritesOutlastASkewedClock(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	replicas := project.OwnReplicas()
	objects, shared := openShared(t, project)
	putAhead := func() {
		replicas.SkewClock(3 * time.Second)
		acctest.Must(t, objects.Put(ctx, shared, "document", []byte("first")))
		replicas.SkewClock(0)
	}
	putAhead()
	acctest.Must(t, objects.Put(ctx, shared, "document", []byte("second")))
	expectBody(t, objects, shared, "document", "second")
	putAhead()
	acctest.Must(t, objects.Delete(ctx, shared, "document"))
	expectGone(t, objects, shared, "document")
}

func TestAccReplicaThatIsOlderIsNotRead(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	replicas := project.OwnReplicas()
	objects, shared := openShared(t, project)
	acctest.Must(t, errors.Join(objects.Put(ctx, shared, "changed", []byte("old")), objects.Put(ctx, shared, "deleted", nil)))
	replicas.Stop(0)
	acctest.Must(t, errors.Join(objects.Put(ctx, shared, "changed", []byte("new")), objects.Delete(ctx, shared, "deleted")))
	replicas.Start(0)
	for range 20 {
		expectBody(t, objects, shared, "changed", "new")
		expectGone(t, objects, shared, "deleted")
	}
}

// Each write takes longer than a lock's first lifetime.
func TestAccReplicaThatHangsKeepsNobodyFromALock(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	replicas := project.OwnReplicas()
	objects, shared := openShared(t, project)
	replicas.Hang(0)
	acctest.Must(t, project.Swift.WithLock(t.Context(), shared, "name", func(ctx context.Context) error {
		replicas.Start(0)
		return objects.Put(ctx, shared, "name", []byte("made"))
	}))
	expectBody(t, objects, shared, "name", "made")
}
