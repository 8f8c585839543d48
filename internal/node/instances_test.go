package node_test

import (
	"context"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/nova"
)

// novaSays gives one answer about every server.
type novaSays nova.State

func (n novaSays) StateOf(context.Context, string) (nova.State, error) { return nova.State(n), nil }

func TestAServerIsDeletedOnlyIfNovaHadIt(t *testing.T) {
	const id = "6F1C0D0E-0000-4000-8000-000000000000"
	for name, c := range map[string]struct {
		before, now nova.State
		deleted     bool
	}{
		"still there":                    {nova.Exists, nova.Exists, false},
		"never in Nova":                  {nova.NotFound, nova.NotFound, false},
		"deleted and purged":             {nova.Exists, nova.NotFound, true},
		"deleted before it was noted":    {nova.CannotAsk, nova.Deleted, true},
		"this user may not ask any more": {nova.Exists, nova.CannotAsk, false},
	} {
		s := newSite(t)
		before := node.New(node.Config{Store: s.memory, Nova: novaSays(c.before)}).Channel(s.node.ID)
		s.must(before.NoteInstance(t.Context(), id))
		now := node.New(node.Config{Store: s.memory, Nova: novaSays(c.now)}).Channel(s.node.ID)
		deleted, err := now.InstanceWasDeleted(t.Context(), id)
		if deleted != c.deleted || err != nil {
			t.Errorf("%s: deleted is %t (%v)", name, deleted, err)
		}
	}
}
