package fleet

import (
	"context"
	"slices"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
)

// A call to a recent Heat takes half a second. So the calls with which a turn begins are made one batch early, and those
// of the first batch while the members are still being listed.

// headStarts has those that no turn has taken yet, by server.
type headStarts struct {
	deployer *deployment.Deployer
	mutex    sync.Mutex
	byServer map[string]*deployment.HeadStart
}

func newHeadStarts(deployer *deployment.Deployer) *headStarts {
	return &headStarts{deployer: deployer, byServer: map[string]*deployment.HeadStart{}}
}

func (h *headStarts) begin(ctx context.Context, spec deployment.Spec) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.byServer[spec.ServerID] == nil {
		h.byServer[spec.ServerID] = h.deployer.HeadStart(ctx, spec)
	}
}

// take returns nil if the server has none. The caller discards it.
func (h *headStarts) take(serverID string) *deployment.HeadStart {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	head := h.byServer[serverID]
	delete(h.byServer, serverID)
	return head
}

// discard is for the end of a rollout, which may have stopped before their turns.
func (h *headStarts) discard(ctx context.Context) {
	var discarding sync.WaitGroup
	for _, head := range h.byServer {
		discarding.Go(func() { head.Discard(ctx) })
	}
	discarding.Wait()
}

// likelyFirst guesses the servers whose turns come first, before anything has been read.
func (g Group) likelyFirst() []Target {
	changed := slices.DeleteFunc(slices.Clone(g.Targets), func(target Target) bool { return !target.changed })
	return changed[:min(len(changed), g.atOnce())]
}

// getGoing gives the likely first servers a head start, and tells them and the steps' nodes that a run is coming.
// Call end when the rollout is over.
func (r *rollout) getGoing(ctx context.Context) (end func()) {
	var serverIDs []string
	for _, target := range r.likelyFirst() {
		r.headStarts.begin(ctx, r.SpecFor(target))
		serverIDs = append(serverIDs, target.ServerID)
	}
	if len(serverIDs) > 0 && r.BeforeEach != nil && r.BeforeEach.ServerID != "" {
		serverIDs = append(serverIDs, r.BeforeEach.ServerID)
	}
	var announcing sync.WaitGroup
	for _, id := range serverIDs {
		announcing.Go(func() { r.deployer.Announce(ctx, id) })
	}
	return func() {
		r.headStarts.discard(ctx)
		announcing.Wait()
	}
}

// lookAhead gives a head start to the turn that is to take the place of turn i.
func (r *rollout) lookAhead(ctx context.Context, paced []turn, i int) {
	next := i + r.atOnce()
	if next < len(paced) && r.Pause == 0 && paced[next].updates { // after a pause, its listing could be too old
		r.headStarts.begin(ctx, r.SpecFor(paced[next].Target))
	}
}

// isUpdate reports whether a turn is expected to be one Update that stores new content.
func (r *rollout) isUpdate(t turn) bool {
	storesContent := t.expected.Kind == deployment.Run || t.expected.Kind == deployment.Skip
	return storesContent && t.Deployment != nil && !t.Leaving && !r.unsaved
}
