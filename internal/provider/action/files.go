package action

import (
	"context"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// filesLifetime is the longest that an action can need its files: it stores them, and then takes one server at a time.
// A minute is added to each for cancelling a run that has timed out.
func filesLifetime(timeout time.Duration, servers int) time.Duration {
	const year = 365 * 24 * time.Hour
	each, times := min(timeout, year)+time.Minute, time.Duration(servers+1)
	if each > year/times {
		return year
	}
	return each * times
}

// storeFiles gives the action one copy of its files for all servers: of inline, or else of the config's.
func (r *Run) storeFiles(ctx context.Context, request oneoff.Request, inline *fileset.Set, configID string, turns []*turn) (err error) {
	manifest := request.Content.Extras().Files
	if manifest == "" {
		return nil
	}
	var nodeIDs []string
	for _, turn := range turns {
		nodeIDs = append(nodeIDs, turn.serverID)
	}
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	if inline != nil {
		err = r.Files.Upload(ctx, request.FilesOwner, inline, nodeIDs...)
	} else {
		err = r.Files.Copy(ctx, request.FilesOwner, filestore.Ref{Owner: filestore.ConfigOwner(configID), Manifest: manifest}, nodeIDs...)
	}
	if err != nil {
		return fmt.Errorf("storing the files: %w", err)
	}
	return nil
}

// checkAgentsKnowFiles refuses agents that would take no notice of a project among a config's files, once those are stored.
func (r *Run) checkAgentsKnowFiles(ctx context.Context, request oneoff.Request, turns []*turn) error {
	digest := request.Content.Extras().Files
	if digest == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	manifest, err := r.Files.ManifestOf(ctx, filestore.Ref{Owner: request.FilesOwner, Manifest: digest})
	if err != nil {
		return err
	}
	needs := hookspec.NeedsOfFiles(request.Content.Config, manifest)
	if len(needs) == 0 {
		return nil
	}
	for _, turn := range turns {
		server, err := oneoff.Find(ctx, r.Nodes.Channels(), turn.serverID)
		if err != nil {
			return err
		}
		if err := server.Require(ctx, needs); err != nil {
			return err
		}
	}
	return nil
}

// removeFiles also removes those of earlier actions whose Terraform was killed.
func (r *Run) removeFiles(ctx context.Context, request oneoff.Request) {
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	ctx, cancel = openstack.Overtime(ctx)
	defer cancel()
	if request.Content.Extras().Files != "" {
		run.LogFailure(ctx, "remove the action's files from the store", r.Files.Keep(ctx, request.FilesOwner))
	}
	r.Files.RemoveExpiredDrafts(ctx)
}
