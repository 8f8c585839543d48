// Package oncall says how a project's nodes are doing, and what their runs have printed, without Terraform's state.
// It only reads.
package oncall

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	statusReadsAtOnce = 16
	// silentAfter is well past the time in which a healthy agent reports.
	silentAfter = wire.StatusInterval + time.Minute
)

// Viewer looks at one project.
type Viewer struct {
	Nodes    *node.Nodes
	Deployer *deployment.Deployer
}

// Overview is how one node is doing. Its texts are the machine's own, and may hold anything.
type Overview struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	// LastReport is nil if the machine has never reported. Age is the time since, by the store's clock.
	LastReport *time.Time    `json:"last_report"`
	Age        time.Duration `json:"-"`
	Silent     bool          `json:"silent"`
	Hostname   string        `json:"hostname"`
	Agent      string        `json:"agent"`
	// AgentError says why the agent could not be installed or upgraded.
	AgentError string `json:"agent_error"`
	// FirstBoot is cloud-init's status.
	FirstBoot string `json:"first_boot"`

	// These name deployments. Running may name a one-off too.
	Running    []string `json:"running"`
	Waiting    []string `json:"waiting"`
	Failed     []string `json:"failed"`
	RolledBack []string `json:"rolled_back"`
	Drifted    []string `json:"drifted"`
}

// Overviews returns one for each node, in the same order.
func (v Viewer) Overviews(ctx context.Context, nodes []*node.Node) ([]Overview, error) {
	ids := make([]string, len(nodes))
	for i, node := range nodes {
		ids[i] = node.ID
	}
	var standings [][]deployment.Standing
	statuses := make([]*channel.Status, len(nodes))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(statusReadsAtOnce + 1)
	reads.Go(func() (err error) {
		standings, err = v.Deployer.Survey(ctx, ids)
		return err
	})
	for i, id := range ids {
		reads.Go(func() (err error) {
			statuses[i], err = v.Nodes.RecentStatus(ctx, id)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	overviews := make([]Overview, len(nodes))
	for i, node := range nodes {
		overviews[i] = overviewOf(node, statuses[i], standings[i])
	}
	return overviews, nil
}

func overviewOf(of *node.Node, status *channel.Status, standings []deployment.Standing) Overview {
	named := func(matches func(deployment.Standing) bool) []string {
		names := []string{} // a list in JSON, never null
		for _, standing := range standings {
			if matches(standing) {
				names = append(names, standing.Name)
			}
		}
		return names
	}
	overview := Overview{
		Name: of.Name, ID: of.ID, Silent: true,
		Running:    named(func(s deployment.Standing) bool { return s.Running }),
		Waiting:    named(func(s deployment.Standing) bool { return s.Waiting }),
		Failed:     named(func(s deployment.Standing) bool { return s.Failed }),
		RolledBack: named(func(s deployment.Standing) bool { return s.RolledBack }),
		Drifted:    named(func(s deployment.Standing) bool { return s.Drifted }),
	}
	if status == nil {
		return overview
	}
	overview.LastReport, overview.Age = new(status.Reported.UTC()), status.Age
	overview.Silent = status.Age > silentAfter
	overview.Hostname, overview.Agent = status.Hostname, status.AgentVersion
	overview.AgentError = cmp.Or(status.BootError, status.UpgradeError)
	if status.CloudInit != nil {
		overview.FirstBoot = string(status.CloudInit.Status)
	}
	// Only the status knows of a one-off. Of a deployment the mailbox knows better, as a status can lag.
	isDeployment := slices.ContainsFunc(standings, func(s deployment.Standing) bool { return s.Name == status.Running })
	if status.Running != "" && !isDeployment && !overview.Silent {
		overview.Running = append(overview.Running, status.Running)
	}
	return overview
}
