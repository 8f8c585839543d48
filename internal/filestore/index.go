package filestore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	indexFormat   = 1
	maxIndexBytes = 64 << 20
)

// index is the object that names all else that an owner may have.
type index struct {
	Format int `json:"format"`
	// Sets has the names of each set's parts, by the digest of its manifest.
	Sets map[string][]string `json:"sets"`
	// Nodes are those that the files were stored for. Once all of them are gone, the files are of no use.
	Nodes []string `json:"nodes,omitempty"`
}

// merge adds what another index has, and reports whether any of that was new.
func (x *index) merge(other index) (grew bool) {
	if x.Sets == nil {
		x.Sets = map[string][]string{}
	}
	for manifest, parts := range other.Sets {
		all := union(x.Sets[manifest], parts)
		grew = grew || len(all) > len(x.Sets[manifest])
		x.Sets[manifest] = all
	}
	nodes := union(x.Nodes, other.Nodes)
	grew = grew || len(nodes) > len(x.Nodes)
	x.Nodes = nodes
	return grew
}

// exists is false for the index of an owner that has none in the store.
func (x index) exists() bool { return x.Format > 0 || len(x.Sets) > 0 }

func (x index) parts() map[string]bool {
	names := map[string]bool{}
	for _, parts := range x.Sets {
		for _, name := range parts {
			names[name] = true
		}
	}
	return names
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// readIndex returns an empty index for an owner that has none.
func (s shared) readIndex(ctx context.Context, owner Owner) (index, error) {
	object, err := s.objects.Get(ctx, s.container, owner.index(), maxIndexBytes)
	if err != nil {
		return index{}, store.IgnoreNotFound(err)
	}
	var read index
	err = json.Unmarshal(object.Body, &read)
	if read.Format > indexFormat {
		return index{}, fmt.Errorf("the object %s/%s was written by a newer provider (format %d); upgrade this one", s.container, owner.index(), read.Format)
	}
	if err != nil {
		return index{}, fmt.Errorf("the object %s/%s is damaged; delete it, and apply again", s.container, owner.index())
	}
	return read, nil
}

func (s shared) writeIndex(ctx context.Context, owner Owner, written index) error {
	written.Format = indexFormat
	body := wire.Encode(written)
	if len(body) > maxIndexBytes {
		return fmt.Errorf("the object %s/%s would name %d sets of files in %d bytes, and the limit is %d",
			s.container, owner.index(), len(written.Sets), len(body), maxIndexBytes)
	}
	return s.objects.Put(ctx, s.container, owner.index(), body)
}

// extendIndex adds to an owner's index, and returns the parts that it named before. The owner must be locked.
func (s shared) extendIndex(ctx context.Context, owner Owner, more index) (before map[string]bool, err error) {
	stored, err := s.readIndex(ctx, owner)
	if err != nil {
		return nil, err
	}
	if len(stored.Sets) == 0 && owner.startsAsDraft() {
		if err := s.objects.Put(ctx, s.container, owner.draft(), nil); err != nil {
			return nil, err
		}
	}
	before = stored.parts()
	grew := stored.merge(more)
	if grew {
		if err := s.writeIndex(ctx, owner, stored); err != nil {
			return nil, err
		}
	}
	s.accountOf(owner).index.merge(stored)
	return before, nil
}

// account is what this process knows of an owner. It saves the members of a group from asking the store again.
type account struct {
	// These need the owner's lock. index is all that the stored one was seen to have, and complete is by manifest.
	// signed has each list of downloads that is stored, and whether it has packs.
	index            index
	complete, signed map[string]bool

	// wantedNodes gather while members wait for that lock, so that one write of the index serves them all.
	mutex       sync.Mutex
	wantedNodes []string
}

func (s *Store) accountOf(owner Owner) *account {
	found, _ := s.accounts.LoadOrStore(owner, &account{complete: map[string]bool{}, signed: map[string]bool{}})
	return found.(*account)
}

// wantNodes returns all that are wanted so far.
func (a *account) wantNodes(nodeIDs ...string) []string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.wantedNodes = union(a.wantedNodes, nodeIDs)
	return a.wantedNodes
}

func (a *account) knowsNodes(nodeIDs []string) bool {
	return len(union(a.index.Nodes, nodeIDs)) == len(a.index.Nodes)
}

func (a *account) forget() {
	a.index = index{}
	clear(a.complete)
	clear(a.signed)
}
