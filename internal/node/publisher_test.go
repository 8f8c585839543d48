package node_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// site is a node with two idle deployments, a and b, in a store whose listings never catch up.
type site struct {
	emptyCloud
	t      *testing.T
	memory *memstore.Store
	node   *node.Node

	mutex    sync.Mutex
	rows     []heat.Deployment
	listings atomic.Int32
	// pause is called before and after each request.
	pause func()
}

func newSite(t *testing.T) *site {
	s := &site{t: t, memory: memstore.New(), pause: func() {}}
	made, err := nodesIn(s.memory).Create(t.Context(), node.Spec{Name: "web"})
	s.must(err)
	s.node = made
	s.memory.FreezeListings()
	s.setRow("a", heat.DeploymentComplete)
	s.setRow("b", heat.DeploymentComplete)
	s.must(s.pipeline(s.memory).Publish(t.Context()))
	s.listings.Store(0)
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Error(err)
	}
}

func (s *site) ListDeployments(context.Context, string) ([]heat.Deployment, error) {
	s.listings.Add(1)
	s.pause()
	defer s.pause()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.rows), nil
}

func (s *site) removeRow(id string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.rows = slices.DeleteFunc(s.rows, func(row heat.Deployment) bool { return row.ID == id })
}

func (s *site) setRow(id, status string) heat.Deployment {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	row := heat.Deployment{ID: id, ServerID: s.node.ID, ConfigID: "config-" + id, Status: status}
	s.rows = append(slices.DeleteFunc(s.rows, func(old heat.Deployment) bool { return old.ID == id }), row)
	return row
}

// pipeline returns the node's channel in a new process.
func (s *site) pipeline(objects store.Store) channel.Channel {
	return node.New(node.Config{Store: slowStore{objects, s}, Heat: s, Cloud: s}).Channel(s.node.ID)
}

type slowStore struct {
	store.Store
	site *site
}

func (s slowStore) Get(ctx context.Context, container, name string, limit int64) (store.Object, error) {
	s.site.pause()
	defer s.site.pause()
	return s.Store.Get(ctx, container, name, limit)
}

func (s slowStore) Put(ctx context.Context, container, name string, body []byte) error {
	s.site.pause()
	defer s.site.pause()
	return s.Store.Put(ctx, container, name, body)
}

// start stores and delivers a run of a deployment. The run has the deployment's id.
func (s *site) start(way channel.Channel, id string) error {
	row := s.setRow(id, heat.DeploymentInProgress)
	run := wire.Config{ID: id, Name: id, Delivery: wire.Delivery{DeploymentID: id}}
	archive, _ := way.Archive()
	if err := archive.WriteEntry(s.t.Context(), row, channel.Entry{ConfigID: row.ConfigID, Config: &run, Pending: true}); err != nil {
		return err
	}
	return way.Deliver(s.t.Context(), id)
}

func (s *site) end(way channel.Channel, id string) error {
	row := s.setRow(id, heat.DeploymentComplete)
	archive, _ := way.Archive()
	if err := archive.WriteEntry(s.t.Context(), row, channel.Entry{ConfigID: row.ConfigID}); err != nil {
		return err
	}
	return way.Withdraw(s.t.Context(), id)
}

func (s *site) remove(way channel.Channel, id string) error {
	s.removeRow(id)
	archive, _ := way.Archive()
	return archive.RemoveEntry(s.t.Context(), heat.Deployment{ID: id, ServerID: s.node.ID})
}

func (s *site) startOneOff(way channel.Channel, id string) channel.Mailbox {
	box, inputs, err := way.Open(s.t.Context(), id, time.Now().Add(time.Hour))
	s.must(err)
	s.must(way.AddOneOff(s.t.Context(), box, wire.Config{ID: id, Inputs: inputs, Delivery: wire.Delivery{OneOff: true}}))
	s.must(way.Deliver(s.t.Context(), id))
	return box
}

// expect compares the document's runs and deployments with "RUNS / DEPLOYMENTS".
func (s *site) expect(want string) {
	s.t.Helper()
	object, err := s.memory.Get(s.t.Context(), s.node.Container(), "document", wire.MaxDocumentBytes)
	s.must(err)
	var document wire.Document
	s.must(json.Unmarshal(object.Body, &document))
	var words []string
	for _, run := range document.Deployments {
		words = append(words, run.ID)
	}
	got := strings.Join(slices.Concat(words, []string{"/"}, document.Settings.Deployments), " ")
	if got != want || document.Deployments == nil {
		s.t.Fatalf("the document has %q, want %q: %s", got, want, object.Body)
	}
}

func TestAPipelineThatIsAloneAsksHeatNothing(t *testing.T) {
	s := newSite(t)
	way := s.pipeline(s.memory)
	s.must(way.Announce(t.Context()))
	s.must(way.AskForStatus(t.Context()))
	s.must(s.start(way, "b"))
	s.must(s.start(way, "a"))
	box := s.startOneOff(way, "0nce")
	s.expect("a b 0nce / a b")
	s.must(s.end(way, "a"))
	s.must(s.end(way, "b"))
	s.must(s.remove(way, "b"))
	s.must(way.RemoveOneOff(t.Context(), box))
	s.must(way.Withdraw(t.Context(), "0nce"))
	s.expect("/ a")
	if s.listings.Load() != 0 {
		t.Errorf("Heat was asked %d times", s.listings.Load())
	}
}

func TestWhatOthersLeftInTheDocumentGoesWithTheNextRun(t *testing.T) {
	s := newSite(t)
	s.must(s.start(s.pipeline(s.memory), "a"))
	s.setRow("a", heat.DeploymentFailed) // by hand
	way := s.pipeline(s.memory)
	s.must(s.start(way, "b"))
	s.expect("b / a b")
	s.must(s.end(way, "b"))

	s.removeRow("a")
	s.must(s.start(s.pipeline(s.memory), "c"))
	s.expect("c / b c")
}

func TestAnothersOneOffStaysForAsLongAsItsObject(t *testing.T) {
	s := newSite(t)
	other := s.pipeline(s.memory)
	box := s.startOneOff(other, "theirs")
	s.must(s.start(s.pipeline(s.memory), "a"))
	s.expect("a theirs / a b")
	s.must(other.RemoveOneOff(t.Context(), box))
	s.must(s.start(s.pipeline(s.memory), "b"))
	s.expect("a b / a b")
}

func TestARunNeitherRemovesNorFailsForWhatAnotherAbandoned(t *testing.T) {
	s := newSite(t)
	s.startOneOff(s.pipeline(s.memory), "abandoned")
	s.must(s.memory.Put(t.Context(), s.node.Container(), "run-X-one-off", []byte("damaged")))
	s.memory.FreezeListings()
	noDeletes := s.memory.Watched(func(write memstore.Write) error {
		if write.Kind == memstore.Delete {
			return errors.New("refused")
		}
		return nil
	})
	s.must(s.start(s.pipeline(noDeletes), "a"))
	s.expect("a abandoned / a b")

	err := s.pipeline(s.memory).Sweep(t.Context(), "", nil)
	if err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("the sweep gives %v", err)
	}
	s.expect("a / a b")
}

// Nobody waits here, so nobody puts a run back that another's write has dropped.
func TestPipelinesThatOverlapLoseNothing(t *testing.T) {
	for seed := range uint64(300) {
		synctest.Test(t, func(t *testing.T) {
			defer func() {
				if t.Failed() {
					t.Log("the seed was", seed)
				}
			}()
			s := newSite(t)
			var drawing sync.Mutex
			random := rand.New(rand.NewPCG(seed, 0))
			s.pause = func() {
				drawing.Lock()
				pause := time.Duration(1+random.IntN(1000)) * time.Microsecond << random.IntN(11)
				drawing.Unlock()
				time.Sleep(pause)
			}
			var pipelines sync.WaitGroup
			pipelines.Go(func() { s.must(s.start(s.pipeline(s.memory), "a")) })
			pipelines.Go(func() {
				way := s.pipeline(s.memory)
				s.must(s.start(way, "b"))
				s.must(s.end(way, "b"))
				s.must(s.remove(way, "b"))
			})
			want := "a / a"
			if seed%2 == 0 {
				pipelines.Go(func() { s.must(s.start(s.pipeline(s.memory), "c")) })
				want = "a c / a c"
			}
			pipelines.Wait()
			s.expect(want)
		})
	}
}

func TestRunsThatStartTogetherShareTheirWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.pause = func() { time.Sleep(time.Millisecond) }
		var writes atomic.Int32
		counted := s.memory.Watched(func(write memstore.Write) error {
			if write.Object == "document" {
				writes.Add(1)
			}
			return nil
		})
		nodes := node.New(node.Config{Store: slowStore{counted, s}, Heat: s, Cloud: s})
		var runs sync.WaitGroup
		for i := range 10 {
			runs.Go(func() { s.must(s.start(nodes.Channel(s.node.ID), fmt.Sprint(i))) })
		}
		runs.Wait()
		s.expect("0 1 2 3 4 5 6 7 8 9 / 0 1 2 3 4 5 6 7 8 9 a b")
		if writes.Load() > 2 || s.listings.Load() != 1 {
			t.Errorf("%d writes and %d listings", writes.Load(), s.listings.Load())
		}
	})
}

func TestADocumentThatNeverSettlesIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		rivals := 0
		contested := s.memory.Watched(func(write memstore.Write) error {
			if write.Object != "document" {
				return nil
			}
			rivals++
			return s.start(s.pipeline(s.memory), fmt.Sprint("rival-", rivals))
		})
		err := s.start(s.pipeline(contested), "a")
		if err == nil || !strings.Contains(err.Error(), "a run may be missing") {
			t.Errorf("with every write undoing another's, the delivery gives %v", err)
		}
	})
}

func TestAWriteThatFailedIsMadeGoodByTheNext(t *testing.T) {
	s := newSite(t)
	var failing atomic.Bool
	way := s.pipeline(s.memory.Watched(func(write memstore.Write) error {
		if write.Object == "document" && failing.Swap(false) {
			return errKilled
		}
		return nil
	}))
	s.must(s.start(way, "a"))
	failing.Store(true)
	if err := s.end(way, "a"); !errors.Is(err, errKilled) {
		t.Fatal(err)
	}
	s.must(s.start(way, "b"))
	s.expect("b / a b")
}
