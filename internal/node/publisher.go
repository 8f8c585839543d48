package node

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// publisher knows what belongs in one node's document, for all of this process's channels to the node.
//
// The document stands for the node's record, the deployments that Heat has in progress, and the one-off runs. To build
// it from those takes a call to Heat, which is slow. So a run is added or removed by an edit of the stored document,
// unless that holds something which this process cannot account for, such as what a killed apply has left.
type publisher struct {
	nodes  *Nodes
	id     string
	writer *documentWriter
	// pruned is spent once this process has set about pruning the node's history.
	pruned sync.Once

	mutex sync.Mutex
	// ownRuns are the pending runs that this process has stored, by id.
	ownRuns map[string]wire.Config
	// knownRuns has the id of each run that this process has stored, or has found to be pending.
	knownRuns map[string]bool
	// noted has the names of the history's objects that this process has written, which a listing may not have yet.
	noted []string
	// built is set once this process has built the document, and so has dropped the deployments that Heat no longer has.
	built bool
}

func (n *Nodes) publisher(id string) *publisher {
	if existing, found := n.publishers.Load(id); found {
		return existing.(*publisher)
	}
	p := &publisher{nodes: n, id: id, ownRuns: map[string]wire.Config{}, knownRuns: map[string]bool{}}
	p.writer = newDocumentWriter(n.store, container(id), p.rebuild)
	stored, _ := n.publishers.LoadOrStore(id, p)
	return stored.(*publisher)
}

// writeDocument is for a node whose record is still to be written.
func (n *Nodes) writeDocument(ctx context.Context, node *Node) error {
	p := n.publisher(node.ID)
	return p.writer.replace(ctx, func(ctx context.Context, stored wire.Document) (wire.Document, error) {
		return p.build(ctx, node, stored)
	})
}

func (p *publisher) publish(ctx context.Context) error {
	return p.writer.apply(ctx, func(*wire.Document) bool { return false })
}

func (p *publisher) rebuild(ctx context.Context, stored wire.Document) (wire.Document, error) {
	node, err := p.nodes.Get(ctx, p.id)
	if err != nil {
		return wire.Document{}, err
	}
	return p.build(ctx, node, stored)
}

func (p *publisher) build(ctx context.Context, node *Node, stored wire.Document) (wire.Document, error) {
	var rows []heat.Deployment
	var runs, oneOffs []wire.Config
	var reads errgroup.Group
	reads.Go(func() (err error) {
		rows, err = p.nodes.heat.ListDeployments(ctx, p.id)
		if err != nil {
			return err
		}
		runs, _, err = p.nodes.runsOf(ctx, rows)
		return err
	})
	reads.Go(func() (err error) {
		oneOffs, err = p.oneOffs(ctx, stored)
		return err
	})
	if err := reads.Wait(); err != nil {
		return wire.Document{}, err
	}
	document := wire.Document{Deployments: append(runs, oneOffs...), Settings: node.settings(stored.Settings)}
	sortRuns(document.Deployments)
	document.Settings.Deployments = []string{} // nil would say nothing about them
	for _, row := range rows {
		document.Settings.Deployments = append(document.Settings.Deployments, row.ID)
	}
	slices.Sort(document.Settings.Deployments)
	p.noteBuilt(document)
	return document, nil
}

func (p *publisher) noteBuilt(document wire.Document) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.built = true
	for _, run := range document.Deployments {
		p.knownRuns[run.ID] = true
	}
}

func (p *publisher) noteStored(run wire.Config) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.ownRuns[run.ID], p.knownRuns[run.ID] = run, true
}

// noteEnded forgets the runs of this process that match.
func (p *publisher) noteEnded(matches func(wire.Config) bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	maps.DeleteFunc(p.ownRuns, func(_ string, run wire.Config) bool { return matches(run) })
}

func (p *publisher) own() []wire.Config {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Collect(maps.Values(p.ownRuns))
}

// accountsFor reports whether a document holds only what this process would put in it.
func (p *publisher) accountsFor(node *Node, document *wire.Document) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	isUnknown := func(run wire.Config) bool { return !p.knownRuns[run.ID] }
	return node.agreesWith(document.Settings) && document.Settings.Deployments != nil && !slices.ContainsFunc(document.Deployments, isUnknown)
}

// addRun is an edit that adds a run of this process.
func (p *publisher) addRun(document *wire.Document, runID string) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	run, own := p.ownRuns[runID]
	if !own {
		return false
	}
	removeRun(document, runID)
	if !run.Delivery.OneOff && !p.makeRoom(document, run.Delivery.DeploymentID) {
		return false
	}
	document.Deployments = append(document.Deployments, run)
	sortRuns(document.Deployments)
	return true
}

// makeRoom has the settings name a deployment, and reports whether the document can then take a run of it.
func (p *publisher) makeRoom(document *wire.Document, deploymentID string) bool {
	hasAnotherRun := slices.ContainsFunc(document.Deployments, func(run wire.Config) bool { return run.Delivery.DeploymentID == deploymentID })
	if deploymentID == "" || hasAnotherRun {
		return false
	}
	settings := document.Settings
	place, named := slices.BinarySearch(settings.Deployments, deploymentID)
	if named {
		return true
	}
	// A new deployment may stand in for one that was deleted by hand, whose files the agent would go on guarding.
	mayNameDeleted := !p.built && len(settings.Deployments) > 0
	if mayNameDeleted || settings.Deployments == nil {
		return false
	}
	settings.Deployments = slices.Insert(settings.Deployments, place, deploymentID)
	return true
}
