package node

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/nova"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Config is what a project's nodes work with.
type Config struct {
	Store store.Store
	Heat  Heat
	Nova  Nova
	Cloud Cloud
	// Owner is the provider block's name for its state, if it has one.
	Owner string
	// AllowHTTP lets new nodes use a store without TLS.
	AllowHTTP bool
	// KeepAddresses signs a run's URLs for the address that its node was made with. It is for a front end that cannot know
	// how machines reach the store.
	KeepAddresses bool
	// Reason goes into the history with each run.
	Reason string
}

// Heat is what nodes need of *heat.Client.
type Heat interface {
	channel.Servers
	ListDeployments(ctx context.Context, serverID string) ([]heat.Deployment, error)
	DeleteDeployment(ctx context.Context, id string) error
	GetConfig(ctx context.Context, id string) (wire.Config, error)
	UnusedConfigs(ctx context.Context) ([]heat.ConfigSummary, error)
	DeleteDerivedConfig(ctx context.Context, id, serverID string) error
}

// Nova is what nodes need of the Compute API.
type Nova interface {
	StateOf(ctx context.Context, serverID string) (nova.State, error)
}

// Cloud is what nodes need of *openstack.Cloud.
type Cloud interface {
	channel.Project
	AuthURL(ctx context.Context) (string, error)
	// Authorities returns the certificate authorities that the provider was told to trust, as PEM.
	Authorities(ctx context.Context) (string, error)
}
