package filestore_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
)

var errKilled = errors.New("killed")

// killedAfter is a process that gets so many writes in.
func killedAfter(memory *memstore.Store, writes int) (p *filestore.Store, killed func() bool) {
	var count atomic.Int64
	killed = func() bool { return count.Load() > int64(writes) }
	return filestore.New(memory.Watched(func(memstore.Write) error {
		count.Add(1)
		if killed() {
			return errKilled
		}
		return nil
	})), killed
}

// lifeCycle is what applies do for a config, a deployment of it that then gets files of its own, and their destroy.
type lifeCycle []func(p *filestore.Store) error

func (r *rig) lifeCycle() lifeCycle {
	ctx, upload := r.Context(), filestore.UploadOwner("app")
	first, second := r.setOf(many("first")...), r.setOf(many("second")...)
	sign := func(p *filestore.Store, set filestore.Ref) error {
		signer, err := r.open().SharedSigner(ctx, r.signing)
		r.must(err)
		_, err = p.Sign(ctx, set, signer, time.Now())
		return err
	}
	return lifeCycle{
		func(p *filestore.Store) error { return p.Upload(ctx, upload, first) },
		func(p *filestore.Store) error { return p.Upload(ctx, config, first) },
		func(p *filestore.Store) error { return p.Keep(ctx, upload) },
		func(p *filestore.Store) error { return p.Keep(ctx, config, first.Digest) },
		func(p *filestore.Store) error { return p.Copy(ctx, site, ref(config, first), "web") },
		func(p *filestore.Store) error { return sign(p, ref(site, first)) },
		func(p *filestore.Store) error { return p.Keep(ctx, config) },
		func(p *filestore.Store) error { return p.Upload(ctx, site, second, "web") },
		func(p *filestore.Store) error { return sign(p, ref(site, second)) },
		func(p *filestore.Store) error { return p.Keep(ctx, site, second.Digest) },
		func(p *filestore.Store) error { return p.Keep(ctx, site) },
	}
}

// The steps of a lifeCycle that change what the tests may expect.
const (
	configIsSaved = 4
	siteHasFirst  = 5
	siteHasSecond = 8
	siteIsRemoved = 10
)

// run returns the step that failed, or the number of steps.
func (steps lifeCycle) run(r *rig, p *filestore.Store, from int) int {
	for i := from; i < len(steps); i++ {
		err := steps[i](p)
		if errors.Is(err, errKilled) {
			return i
		}
		r.must(err)
	}
	return len(steps)
}

// afterEachKill runs a life cycle again and again, and kills it one write later each time.
func afterEachKill(t *testing.T, frozen bool, then func(r *rig, memory *memstore.Store, steps lifeCycle, failed int)) {
	for writes := 0; ; writes++ {
		r, memory := inMemory(t)
		r.container()
		if frozen {
			memory.FreezeListings()
		}
		steps := r.lifeCycle()
		p, killed := killedAfter(memory, writes)
		failed := steps.run(r, p, 0)
		if !killed() {
			r.expectEmpty()
			return
		}
		t.Run(fmt.Sprint(writes, " writes"), func(t *testing.T) {
			r.T = t
			then(r, memory, steps, failed)
		})
	}
}

func TestTheNextApplyFinishesAKilledOneWithNoListing(t *testing.T) {
	afterEachKill(t, true, func(r *rig, _ *memstore.Store, steps lifeCycle, failed int) {
		switch {
		case failed >= siteIsRemoved:
		case failed >= siteHasSecond:
			r.expectServed(site, r.setOf(many("second")...))
		case failed >= siteHasFirst:
			r.expectServed(site, r.setOf(many("first")...))
		}
		steps.run(r, r.process().Store, failed)
		r.expectEmpty()
	})
}

func TestADestroyRemovesWhatAKillLeftWithNoListing(t *testing.T) {
	afterEachKill(t, true, func(r *rig, _ *memstore.Store, _ lifeCycle, _ int) {
		for _, owner := range []filestore.Owner{filestore.UploadOwner("app"), config, site} {
			r.must(r.process().Keep(r.Context(), owner))
		}
		r.expectEmpty()
	})
}

func TestWhatIsInNoStateGoesAfterADayOrWithItsNode(t *testing.T) {
	afterEachKill(t, false, func(r *rig, memory *memstore.Store, _ lifeCycle, failed int) {
		if failed >= configIsSaved {
			r.must(r.process().Keep(r.Context(), config))
		}
		memory.Advance(25 * time.Hour)
		r.must(r.process().RemoveNode(r.Context(), "web", onlyNodes()))
		r.expectEmpty()
	})
}

func TestOnlyExpiredDraftsAreRemoved(t *testing.T) {
	r, memory := inMemory(t)
	ctx, set := t.Context(), r.setOf("text")
	brief, long := filestore.ActionOwner(time.Hour), filestore.ActionOwner(72*time.Hour)
	for _, owner := range []filestore.Owner{brief, long, config, site, group} {
		r.must(r.process().Upload(ctx, owner, set))
	}
	r.must(r.process().Keep(ctx, config, set.Digest))
	r.expectServed(brief, set)

	memory.Advance(48 * time.Hour)
	refusing := memory.Watched(func(write memstore.Write) error {
		if strings.Contains(write.Object, string(brief)) {
			return errors.New("refused")
		}
		return nil
	})
	r.must(filestore.New(refusing).Keep(ctx, site, set.Digest)) // another's files fail nothing
	r.must(r.process().Keep(ctx, site, set.Digest))
	for _, owner := range []filestore.Owner{long, config, site, group} {
		r.expectServed(owner, set)
		r.must(r.process().Keep(ctx, owner))
	}
	r.expectEmpty()
}

func TestADestroyWhoseListingLagsLeavesAnotherStatesFiles(t *testing.T) {
	r, memory := inMemory(t)
	ctx, set := t.Context(), r.setOf(many(large("same"))...)
	r.must(r.process().Upload(ctx, site, set, "web"))
	memory.FreezeListings()
	p := r.process()
	r.must(p.Upload(ctx, theirs, set, "db"))
	if p.sent.uploads > 0 {
		t.Errorf("%d uploads of what the store had", p.sent.uploads)
	}
	r.must(r.process().Keep(ctx, site))
	r.must(r.process().RemoveNode(ctx, "web", onlyNodes("db")))
	r.expectServed(theirs, set)

	t.Log("a listing that still shows removed content costs only an upload")
	r.must(r.process().Keep(ctx, theirs))
	r.expectEmpty()
	r.must(r.process().Upload(ctx, group, set, "db"))
	r.expectServed(group, set)
}

func TestALaterNodesRemovalTakesWhatAListingHadLacked(t *testing.T) {
	r, memory := inMemory(t)
	ctx, set := t.Context(), r.setOf("text")
	r.must(r.process().Upload(ctx, theirs, set, "db"))
	thaw := memory.FreezeListings()
	r.must(r.process().Upload(ctx, site, set, "web"))
	r.must(r.process().RemoveNode(ctx, "web", onlyNodes("db", "other")))
	thaw()
	r.must(r.process().RemoveNode(ctx, "other", onlyNodes("db")))
	r.expectServed(theirs, set)
	r.must(r.process().Keep(ctx, theirs))
	r.expectEmpty()
}

// Two states may each create a config of one name, and so share the owner of their uploads.
func TestTwoCreatesOfOneNameBothGetTheirFiles(t *testing.T) {
	upload, other := filestore.UploadOwner("app"), filestore.ConfigOwner("other")
	for at := int64(1); ; at++ {
		r, memory := inMemory(t)
		r.container()
		memory.FreezeListings()
		ctx, set := t.Context(), r.setOf("one", "two")
		create := func(p *filestore.Store, owner filestore.Owner) error {
			return errors.Join(p.Upload(ctx, upload, set), p.Upload(ctx, owner, set), p.Keep(ctx, upload), p.Keep(ctx, owner, set.Digest))
		}
		var writes atomic.Int64
		r.must(create(filestore.New(memory.Watched(func(memstore.Write) error {
			if writes.Add(1) == at {
				return create(r.process().Store, other)
			}
			return nil
		})), config))
		if writes.Load() < at {
			return
		}
		for _, owner := range []filestore.Owner{config, other} {
			r.expectServed(owner, set)
			r.must(r.process().Keep(ctx, owner))
		}
		r.expectEmpty()
	}
}

func TestAChangeToOneOf2000FilesSendsUnderATenth(t *testing.T) {
	r, _ := inMemory(t)
	ctx, texts := t.Context(), make([]string, 2000)
	for i := range texts {
		texts[i] = fmt.Sprintf("%4000d", i)
	}
	first := r.setOf(texts...)
	p := r.process()
	r.must(p.Upload(ctx, site, first, "web"))
	if p.sent.uploads > 50 {
		t.Errorf("2000 files took %d uploads", p.sent.uploads)
	}
	texts = slices.Clone(texts)
	texts[1234] = "changed"
	second := r.setOf(texts...)
	// A config is replaced by a new owner, which finds the other packs in a deployment's copy.
	for _, owner := range []filestore.Owner{config, site} {
		p = r.process()
		r.must(p.Upload(ctx, owner, second))
		if p.sent.bytes >= 200*4000 {
			t.Errorf("%s sent %d bytes", owner, p.sent.bytes)
		}
		r.expectServed(owner, second)
		r.must(p.Keep(ctx, config))
	}
}
