package deployment

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A deployment's files are in the store from before its record names them until after its record and its archive have
// stopped doing so. That way DELETE has them when the source config is gone. A group's members share the group's copy.

// removalTime bounds the removal of files, of which there may be thousands.
const removalTime = 10 * time.Minute

// newFilesKey stands for a deployment that has no id yet. A create that is tried again gets the same key, and so finds
// what a killed one left. A deployment keeps its key when it is renamed, so those of the server's rows are passed over.
func newFilesKey(name string, rows []heat.Deployment) string {
	taken := map[string]bool{}
	for _, row := range rows {
		record, _ := records.Parse(row)
		if record != nil {
			taken[record.FilesKey] = true
		}
	}
	for attempt := 0; ; attempt++ {
		key := strconv.Itoa(attempt) + "/" + name
		if !taken[key] {
			return key
		}
	}
}

// ownFiles returns the owner of the files that a deployment shares with no other.
func ownFiles(stored records.Stored) filestore.Owner {
	return filestore.DeploymentOwner(stored.Row.ServerID, cmp.Or(stored.Record.FilesKey, stored.Row.ID))
}

// filesOwnerFor returns whose a spec's files are to be, or "" if it has none.
func filesOwnerFor(stored records.Stored, spec Spec, content softwareconfig.Content) filestore.Owner {
	switch {
	case content.Extras().Files == "":
		return ""
	case spec.Group != nil:
		return filestore.GroupOwner(spec.Group.ID)
	}
	return ownFiles(stored)
}

func configFiles(spec Spec, digest string) filestore.Ref {
	return filestore.Ref{Owner: filestore.ConfigOwner(spec.ConfigID), Manifest: digest}
}

// storeFiles puts the goal's files in the store.
func (d *Deployer) storeFiles(ctx context.Context, op *operation) error {
	record := op.change().Record
	if record.Files == "" {
		return nil
	}
	limited, cancel := op.limit(ctx)
	defer cancel()
	err := op.checkServer(limited)
	if err == nil {
		err = d.checkAgentKnowsFiles(limited, op)
	}
	if err != nil {
		return err
	}
	return op.untimed(func() error {
		if op.spec.Inline != nil {
			return d.Files.Upload(ctx, record.FilesOwner, op.spec.Inline.Files, op.spec.ServerID)
		}
		return d.Files.Copy(ctx, record.FilesOwner, configFiles(op.spec, record.Files), op.spec.ServerID)
	})
}

// checkAgentKnowsFiles refuses new content for an agent that would take no notice of a project among its files.
func (d *Deployer) checkAgentKnowsFiles(ctx context.Context, op *operation) error {
	if op.spec.Inline != nil || !op.wanted().Changed {
		return nil
	}
	manifest, err := d.manifest(ctx, op.spec, op.content.Extras().Files)
	if err != nil {
		return err
	}
	server := op.latest.server()
	server.InstanceID = op.spec.InstanceID
	return server.Require(ctx, hookspec.NeedsOfFiles(op.content.Config, manifest))
}

// removeUnusedFiles removes those of a deployment's own files that neither its record nor its archive names. If that
// fails, the next change or the delete does it.
func (d *Deployer) removeUnusedFiles(ctx context.Context, op *operation, before records.Stored) {
	stored := op.keeper.Stored()
	stored.Record.FilesKey = op.change().Record.FilesKey // a create that has failed has stored none
	owner := ownFiles(stored)
	mayHaveFiles := before.Record.Watched || op.content.Extras().Files != ""
	alwaysShared := op.spec.Group != nil && (!before.Exists() || before.Record.FilesOwner.IsGroup())
	if !mayHaveFiles || alwaysShared || !op.keeper.Channel().Abilities().Files {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, removalTime)
	defer cancel()
	ctx, cancel = openstack.Overtime(ctx)
	defer cancel()
	mayBeReverted := op.spec.Group != nil && op.spec.RollBack // its rollout may yet fail on another server
	used, err := usedFiles(ctx, op.keeper, owner, mayBeReverted)
	if err == nil {
		err = d.Files.Keep(ctx, owner, used...)
	}
	run.LogFailure(ctx, "remove the files of earlier runs", err)
}

// UsedFiles returns the digests of the sets that a deployment from Members, Create or Update needs of an owner.
func (d *Deployer) UsedFiles(ctx context.Context, deployed *Deployment, owner filestore.Owner) ([]string, error) {
	return usedFiles(ctx, deployed.keeper, owner, false)
}

func usedFiles(ctx context.Context, keeper records.Keeper, owner filestore.Owner, mayBeReverted bool) (manifests []string, err error) {
	stored := keeper.Stored()
	if !stored.Exists() {
		return nil, nil
	}
	if cmp.Or(stored.Record.FilesOwner, ownFiles(stored)) == owner {
		manifests = append(manifests, stored.Record.Files)
	}
	deployed, err := keeper.Deployed(ctx) // after a kill, that may be other content than the record's
	if cmp.Or(deployed.FilesOwner, ownFiles(stored)) == owner {
		manifests = append(manifests, deployed.Content.Extras().Files)
	}
	good := deployed.LastGood
	mayGoBack := !deployed.Succeeded || mayBeReverted
	if good != nil && mayGoBack && cmp.Or(filestore.Owner(good.FilesOwner), ownFiles(stored)) == owner {
		manifests = append(manifests, good.Config.Extras().Files) // for a rollback
	}
	return manifests, err
}

// removeAllFiles does not go by the record, which knows nothing of an upload that was killed.
func (d *Deployer) removeAllFiles(ctx context.Context, keeper records.Keeper) error {
	if !keeper.Channel().Abilities().Files {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, removalTime)
	defer cancel()
	return d.Files.Keep(ctx, ownFiles(keeper.Stored()))
}

// ConfigFiles returns the manifest of a spec's source config and its digest, or neither if that has no files.
func (d *Deployer) ConfigFiles(ctx context.Context, spec Spec) (string, *wire.Manifest, error) {
	source, err := d.source(ctx, spec)
	digest := source.Extras().Files
	if err != nil || digest == "" {
		return "", nil, err
	}
	manifest, err := d.manifest(ctx, spec, digest)
	return digest, &manifest, err
}

func (d *Deployer) manifest(ctx context.Context, spec Spec, digest string) (wire.Manifest, error) {
	if spec.Inline != nil {
		return spec.Inline.Files.Manifest, nil
	}
	return d.Files.ManifestOf(ctx, configFiles(spec, digest))
}
