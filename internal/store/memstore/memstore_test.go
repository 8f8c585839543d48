package memstore_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/storetest"
)

func TestContract(t *testing.T) {
	memory := memstore.New()
	storetest.Run(t, storetest.Subject{Open: func() store.Store { return memory }, Machine: memory.Client()})
}

func TestATestControlsWritesListingsAndTheClock(t *testing.T) {
	memory, ctx := memstore.New(), t.Context()
	shared, err := memory.OpenShared(ctx)
	if err != nil {
		t.Fatal(err)
	}
	killed := errors.New("killed")
	dead := memory.Watched(func(memstore.Write) error { return killed })
	if err := dead.Put(ctx, shared, "lost", nil); !errors.Is(err, killed) {
		t.Fatalf("a refused write gives %v", err)
	}
	thaw := memory.FreezeListings()
	if err := errors.Join(memory.Put(ctx, shared, "kept", nil), memory.PutTemporary(ctx, shared, "brief", nil, time.Minute)); err != nil {
		t.Fatal(err)
	}
	frozen, _ := memory.List(ctx, shared, "")
	thaw()
	memory.Advance(time.Hour)
	thawed, _ := memory.List(ctx, shared, "")
	if len(frozen) > 0 || !slices.Equal(thawed, []string{"kept"}) {
		t.Fatalf("the listing was %q, and is %q", frozen, thawed)
	}
}
