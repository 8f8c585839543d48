package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// A group's members share one copy of its files in the store, so only the group can tell when a set is no longer needed.

// removalTime bounds the removal of files, of which there may be thousands.
const removalTime = 10 * time.Minute

// removeUnusedFiles keeps only the sets that the members need after a rollout.
func removeUnusedFiles(ctx context.Context, deployer *deployment.Deployer, report *Report) error {
	ctx, cancel := context.WithTimeout(ctx, removalTime)
	defer cancel()
	ctx, cancel = openstack.Overtime(ctx)
	defer cancel()
	owner := filestore.GroupOwner(report.Group.ID)
	manifests, err := usedFiles(ctx, deployer, report.Members, owner)
	if err != nil {
		return err
	}

	// A turn that ended in an error may have stored more than the report knows, and the next apply needs this set anyway.
	unfinished := slices.ContainsFunc(report.Members, func(member Member) bool {
		return member.Deployment != nil && !member.Leaving && member.Remaining != ""
	})
	if unfinished {
		wanted, _, err := deployer.ConfigFiles(ctx, report.Group.Spec)
		if err != nil {
			return err
		}
		manifests = append(manifests, wanted)
	}
	return deployer.Files.Keep(ctx, owner, manifests...)
}

// usedFiles returns the digests of the owner's sets that the members need.
func usedFiles(ctx context.Context, deployer *deployment.Deployer, members []Member, owner filestore.Owner) ([]string, error) {
	used := make([][]string, len(members))
	err := forEach(ctx, len(members), func(ctx context.Context, i int) (err error) {
		member := members[i]
		if member.Deployment == nil || member.Unaffected && member.Deployment.Files == "" {
			return nil
		}
		used[i], err = deployer.UsedFiles(ctx, member.Deployment, owner)
		return channel.IgnoreGone(err)
	})
	return slices.Concat(used...), err
}

// removeFilesOfEmptiedGroups is for a first rollout that has taken over the members of groups that no state may have any more.
// A member whose UPDATE has failed still needs its old group's set, which then goes with the last of that group's nodes.
func removeFilesOfEmptiedGroups(ctx context.Context, deployer *deployment.Deployer, before []*deployment.Deployment, report *Report) {
	ctx, cancel := context.WithTimeout(ctx, removalTime)
	defer cancel()
	for _, id := range emptiedGroups(before, report) {
		owner := filestore.GroupOwner(id)
		manifests, err := usedFiles(ctx, deployer, report.Members, owner)
		if err == nil {
			err = deployer.Files.Keep(ctx, owner, manifests...)
		}
		run.LogFailure(ctx, "remove the files of the group that was taken over", err)
	}
}

// emptiedGroups returns the other groups of which every member has passed to the report's, and has no run that may still fetch their files.
func emptiedGroups(before []*deployment.Deployment, report *Report) (ids []string) {
	settled := map[string]bool{}
	for _, member := range report.Members {
		if member.Deployment != nil && member.Deployment.Status != heat.DeploymentInProgress {
			settled[member.Deployment.ID] = true
		}
	}
	inUse := map[string]bool{report.Group.ID: true}
	for _, deployed := range before {
		if !settled[deployed.ID] {
			inUse[deployed.Group.ID] = true
		}
	}
	for _, deployed := range before {
		id := deployed.Group.ID
		if !inUse[id] && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
