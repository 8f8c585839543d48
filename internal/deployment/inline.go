package deployment

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Inline is a script and files that a deployment has in place of a source config.
type Inline struct {
	Script string
	Extras wire.Extras
	// Files are those that Extras name. They are nil where they were read back, as their sources are not stored.
	Files *fileset.Set
}

// Digest stands for the script in the record, which a refresh lists for the whole project. It is empty for nil.
func (i *Inline) Digest() string {
	if i == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(jsonvalue.Canonical([]any{charset.Clean(i.Script), i.Extras})))
}

// ReadInline returns the script that a deployment was given, or nil if it has a source config.
func (d *Deployer) ReadInline(ctx context.Context, deployed *Deployment) (*Inline, error) {
	if deployed.InlineDigest == "" {
		return nil, nil
	}
	t, err := d.load(ctx, deployed.Ref())
	if err != nil {
		return nil, err
	}
	archived, err := t.archived(ctx)
	var content softwareconfig.Content
	if archived.Config != nil {
		content = softwareconfig.Restore(*archived.Config)
	} else if err == nil {
		content, err = t.Content(ctx)
	}
	extras := content.Extras()
	extras.AnyOutputs = false
	return &Inline{Script: wire.Text(content.Config.Config), Extras: extras}, err
}
