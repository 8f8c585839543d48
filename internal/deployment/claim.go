package deployment

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// claim opens the deployment that a Create is to take over, or else a new one. It also returns the server's rows.
func (d *Deployer) claim(ctx context.Context, spec Spec) (records.Keeper, []heat.Deployment, error) {
	rows, err := d.rows.ofServer(ctx, spec.ServerID)
	if err != nil {
		return nil, nil, err
	}
	namesakes, err := d.named(ctx, spec.Name, rows)
	if err != nil {
		return nil, nil, err
	}
	for _, namesake := range namesakes {
		stored := namesake.Stored()
		if !d.mayTakeOver(stored.Record, spec.Group) {
			return nil, nil, &openstack.ExistsError{Kind: "deployment", Name: spec.Name, ID: stored.Row.ID, Owner: stored.Record.Owner}
		}
	}
	if len(namesakes) > 0 {
		return namesakes[len(namesakes)-1], rows, nil
	}
	keeper, err := d.project.New(ctx, spec.ServerID)
	return keeper, rows, err
}

// withClaim returns a goal that also makes the deployment this create's.
func (g goal) withClaim(owner, claim string) goal {
	unclaimed := g.record
	g.record = func(record records.Record) records.Record {
		record = unclaimed(record)
		record.Owner = owner
		record.Claim = claim
		return record
	}
	return g
}

// MayTakeOver reports whether a Create for a member of a group would take over a deployment with its server and name.
func (d *Deployer) MayTakeOver(existing *Deployment, member Membership) bool {
	return d.mayTakeOver(records.Record{Owner: existing.Owner, Claim: existing.Claim, Group: existing.Group}, &member)
}

func (d *Deployer) mayTakeOver(existing records.Record, member *Membership) bool {
	if d.claims.MayTakeOver(d.owner, existing.Owner, existing.Claim) {
		return true
	}
	if member == nil || existing.Group == nil || !d.isFromEarlierApply(existing) {
		return false
	}
	return existing.Group.Unsaved || existing.Group.ID == member.ID
}

// isFromEarlierApply reports whether a deployment has this provider's owner, which may be none, and another process made it.
func (d *Deployer) isFromEarlierApply(record records.Record) bool {
	return record.Owner == d.owner && !d.claims.Issued(record.Claim)
}

// leftoversAmong returns those of a server's deployments, apart from one, that a failed first rollout has left.
func (d *Deployer) leftoversAmong(rows []heat.Deployment, ownID string) (leftovers []Leftover) {
	for _, row := range rows {
		record, _ := records.Parse(row)
		if row.ID == ownID || record == nil || record.Group == nil {
			continue
		}
		if record.Group.Unsaved && d.isFromEarlierApply(*record) {
			leftovers = append(leftovers, Leftover{ID: row.ID, Name: record.Name, GroupID: record.Group.ID})
		}
	}
	return leftovers
}

// giveBack undoes a take-over's claim, for the state that may still have the deployment.
func giveBack(ctx context.Context, keeper records.Keeper, previousClaim string) error {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	record := keeper.Stored().Record
	record.Claim = previousClaim
	return keeper.Relabel(ctx, record)
}

func (d *Deployer) lockName(ctx context.Context, serverID, name string) (unlock func(), err error) {
	return d.naming.Lock(ctx, serverID+"/"+name)
}
