package node_test

import (
	"slices"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
)

func TestASweepRemovesCancellationsThatTheStoreHasKeptTooLong(t *testing.T) {
	const day = 24 * time.Hour
	memory, ctx := memstore.New(), t.Context()
	made, err := nodesIn(memory).Create(ctx, node.Spec{Name: "web"})
	if err != nil {
		t.Fatal(err)
	}
	put := func(name string) {
		if err := memory.Put(ctx, made.Container(), name, []byte("{}")); err != nil {
			t.Fatal(err)
		}
	}
	put("run-OLD-cancel")
	put("run-UNREAD-result")
	memory.Advance(2 * day)
	put("run-LIVE-cancel")
	memory.Advance(60 * day)
	if err := nodesIn(memory).Channel(made.ID).Sweep(ctx, "", nil); err != nil {
		t.Fatal(err)
	}
	left, err := memory.List(ctx, made.Container(), "run-")
	if !slices.Equal(left, []string{"run-LIVE-cancel", "run-UNREAD-result"}) {
		t.Errorf("%q are left (%v)", left, err)
	}
}
