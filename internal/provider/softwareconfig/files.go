package softwareconfig

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// uploading has configs of one name take turns, as they share the owner of their uploads.
var uploading keyed.Locks

func (m resourceModel) filesOwner() filestore.Owner { return filestore.ConfigOwner(m.ID.ValueString()) }

func (m resourceModel) hasFiles() bool { return !m.FilesSHA256.IsNull() }

// create stores a config and its files, if it has any. It may return both an id and an error.
//
// The upload is the long part, so it comes before Heat has a config that a killed apply would orphan. Until there is
// an id, the files are stored under the config's name: the next create goes on from there, and removes what is left.
func (r *Resource) create(ctx context.Context, config wire.Config, set *fileset.Set, diags *diag.Diagnostics) (string, error) {
	if set == nil {
		return r.Heat.CreateConfig(ctx, config)
	}
	upload := filestore.UploadOwner(config.Name)
	unlock, err := uploading.Lock(ctx, string(upload))
	if err != nil {
		return "", err
	}
	defer unlock()
	ending, cancel := openstack.Overtime(ctx)
	defer cancel()
	defer r.removeOrWarn(ending, upload, diags)
	if err := r.Files.Upload(ctx, upload, set); err != nil {
		return "", err
	}
	id, err := r.Heat.CreateConfig(ctx, config)
	if err != nil {
		return "", err
	}
	return id, r.storeFiles(ending, filestore.ConfigOwner(id), set)
}

// storeFiles gives a config its own copy of its files. What the store has already is copied there, not sent again.
func (r *Resource) storeFiles(ctx context.Context, owner filestore.Owner, set *fileset.Set) error {
	if err := r.Files.Upload(ctx, owner, set); err != nil {
		return err
	}
	return r.Files.Keep(ctx, owner, set.Digest)
}

func (r *Resource) removeOrWarn(ctx context.Context, owner filestore.Owner, diags *diag.Diagnostics) {
	err := r.Files.Keep(ctx, owner)
	if err != nil && !r.Reader.Withheld(ctx, err) {
		diags.AddWarning("Unused files may be left in the object store", tf.Describe(err))
	}
}

// refreshFiles empties file_digests if the store has lost any content, so that the plan has an update to upload it.
func (r *Resource) refreshFiles(ctx context.Context, model *resourceModel, digest string, diags *diag.Diagnostics) {
	complete, err := r.Files.Complete(ctx, filestore.Ref{Owner: model.filesOwner(), Manifest: digest})
	if r.Reader.Withheld(ctx, err) {
		return
	}
	if tf.Failed(diags, "Cannot read the config's files", err) || complete {
		return
	}
	warnLost(model.Name.ValueString(), diags)
	model.FileDigests = types.MapNull(types.StringType)
}

func warnLost(name string, diags *diag.Diagnostics) {
	diags.AddWarning("The object store has lost a config's files", fmt.Sprintf(
		"Some content of the config %q is no longer in the object store. The next apply of its resource uploads it again.", name))
}
