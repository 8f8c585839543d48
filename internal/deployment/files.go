package deployment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A deployment holds its files in the store from before its record names them until after its record and its archive
// have stopped doing so. That way DELETE has them when the source config is gone.

// releaseTime bounds the removal of files, of which there may be thousands.
const releaseTime = 10 * time.Minute

// newHolder names the holder of a deployment that has no id yet. A create that is tried again gets the same name, and so
// finds what a killed one left. A deployment keeps its holder when it is renamed, so those of the server's rows are passed over.
func newHolder(name string, rows []heat.Deployment) string {
	for attempt := 0; ; attempt++ {
		holder := strconv.Itoa(attempt) + "/" + name
		if !slices.ContainsFunc(rows, func(row heat.Deployment) bool {
			stored, _ := recordOf(row)
			return stored != nil && stored.Holder == holder
		}) {
			return holder
		}
	}
}

func (t *tracked) holder() string { return filestore.DeploymentHolder(t.row.ServerID, t.record.Holder) }

// checkServer refuses a server that does not exist, or whose agent could not run the content.
func (t *tracked) checkServer(ctx context.Context, spec Spec, wanted softwareconfig.Content) error {
	if _, err := t.channel.Describe(ctx); errors.Is(err, channel.ErrGone) {
		return fmt.Errorf("server_id %q is neither a heat_node nor a server in one of the project's Heat stacks, so nothing would deliver the run. "+
			"For a server that Terraform made, server_id is the id of its heat_node, and the server's own id goes in instance_id", spec.ServerID)
	} else if err != nil {
		return err
	}
	server := t.server()
	server.InstanceID = spec.InstanceID
	return server.Require(ctx, wire.Needs(wanted.Config))
}

// holdFiles puts the wanted files in the store. ctx must not have the run's deadline, which moves on by the time that this takes.
func (t *tracked) holdFiles(ctx context.Context, spec Spec, wanted softwareconfig.Content) error {
	manifest := wanted.Extras().Files
	if manifest == "" {
		return nil
	}
	limited, cancel := spec.limit(ctx, t.began)
	defer cancel()
	if err := t.checkServer(limited, spec, wanted); err != nil {
		return err
	}
	if t.record.Holder == "" { // stored first, so that a destroy finds what a killed upload has left
		next := t.record
		next.Holder, next.Archived = t.row.ID, true
		if t.previousClaim != "" {
			next.Claim = t.previousClaim // a create that fails in its upload has taken nothing over
		}
		claim := t.record.Claim
		if err := t.storeRecord(limited, t.inputValues(), next, nil); err != nil {
			return err
		}
		t.record.Claim = claim
	}
	defer func(start time.Time) { t.began = t.began.Add(time.Since(start)) }(time.Now())
	if spec.Inline != nil {
		return t.Files.Put(ctx, t.holder(), spec.Inline.Files)
	}
	return t.Files.Hold(ctx, t.holder(), manifest)
}

// releaseUnused lets go of the files that neither the record nor the archive names. If that fails, the next change or the delete does it.
func (t *tracked) releaseUnused(ctx context.Context) {
	if t.record.Holder == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTime)
	defer cancel()
	ctx, cancel = openstack.Grace(ctx)
	defer cancel()
	keep := []string{t.record.Files}
	archived, err := t.archived(ctx)
	if archived.Config != nil {
		keep = append(keep, archived.Config.Extras().Files)
	}
	if err == nil {
		err = t.Files.Release(ctx, t.holder(), slices.DeleteFunc(keep, func(manifest string) bool { return manifest == "" })...)
	}
	run.LogFailure(ctx, "remove the files of earlier runs", err)
}

func (t *tracked) releaseAll(ctx context.Context) error {
	if t.record.Holder == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTime)
	defer cancel()
	return t.Files.Release(ctx, t.holder())
}

// ConfigFiles returns the manifest of a spec's source config and its digest, or neither if that has no files.
func (d *Deployer) ConfigFiles(ctx context.Context, spec Spec) (string, *wire.Manifest, error) {
	source, err := d.source(ctx, spec)
	digest := source.Extras().Files
	if err != nil || digest == "" {
		return "", nil, err
	}
	manifest, err := d.Files.Manifest(ctx, digest)
	return digest, &manifest, err
}
