package deployment

import (
	"context"
	"slices"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// configSweep removes the derived configs that a killed apply stored for a deployment but never used. It takes two
// listings of the project, so it is done only for a provider with an owner, which expects to be killed.
type configSweep struct {
	ctx      context.Context
	deployer *Deployer
	name     string

	begun   bool
	listing sync.WaitGroup
	// unused is by server.
	unused map[string][]string
}

func (d *Deployer) configSweep(ctx context.Context, name string) *configSweep {
	return &configSweep{ctx: ctx, deployer: d, name: name}
}

// begin lists the unused configs beside the run.
func (s *configSweep) begin() {
	d := s.deployer
	if s.begun || d.owner == "" {
		return
	}
	s.begun = true
	s.listing.Go(func() {
		unused, err := d.unusedByServer.Get(s.ctx, s.name, s.list)
		run.LogFailure(s.ctx, "list the unused configs", err)
		s.unused = unused
	})
}

// list is done once for all of a group's members, as it takes a call for each config that it has not seen.
func (s *configSweep) list() (map[string][]string, error) {
	d := s.deployer
	unused, err := d.unusedConfigs.Get(s.ctx, "", func() ([]heat.ConfigSummary, error) { return d.project.Heat.UnusedConfigs(s.ctx) })
	if err != nil {
		return nil, err
	}
	named := slices.DeleteFunc(slices.Clone(unused), func(config heat.ConfigSummary) bool { return config.Name != s.name })
	return heat.ConfigsByServer(s.ctx, named, d.project.Configs.Get)
}

// finish comes after the operation's last write, so that it takes no config that is about to be used.
func (s *configSweep) finish(stored records.Stored) {
	s.listing.Wait()
	ctx, cancel := openstack.Overtime(s.ctx)
	defer cancel()
	for _, id := range s.unused[stored.Row.ServerID] {
		inUse := id == stored.Row.ConfigID || id == stored.Record.SpareID
		if !inUse {
			run.LogFailure(ctx, "remove a config that a killed apply left", s.deployer.project.Configs.DeleteOwn(ctx, id))
		}
	}
}

// sweepMailboxes removes the mailboxes that killed applies left.
func (d *Deployer) sweepMailboxes(ctx context.Context, op *operation) {
	ctx, cancel := op.limit(ctx)
	defer cancel()
	run.LogFailure(ctx, "remove what earlier runs left", op.keeper.Channel().Sweep(ctx, op.spec.Name, d.knownRuns))
}

// knownRuns returns, for the token of each deployment's latest run, whether its result has been recorded.
func (d *Deployer) knownRuns(ctx context.Context) (map[string]bool, error) {
	rows, err := d.project.Heat.ScanDeployments(ctx, "", func(row heat.Deployment) (heat.Deployment, bool) {
		return records.WithoutResult(row), true
	})
	if err != nil {
		return nil, err
	}
	recorded := map[string]bool{}
	for _, row := range rows {
		record, err := records.Parse(row)
		if err != nil {
			return nil, err
		}
		if record != nil && record.Run != nil {
			recorded[record.Run.Token] = records.Stored{Row: row, Record: *record}.ResultRecorded()
		}
	}
	return recorded, nil
}
