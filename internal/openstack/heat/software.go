package heat

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Software is the part of Heat that keeps a project's software configs and deployments. See Client for each method.
type Software interface {
	CreateConfig(ctx context.Context, config wire.Config) (string, error)
	GetConfig(ctx context.Context, id string) (wire.Config, error)
	UnusedConfigs(ctx context.Context) ([]ConfigSummary, error)
	DeleteConfig(ctx context.Context, id string) error
	DeleteDerivedConfig(ctx context.Context, id, serverID string) error

	CreateDeployment(ctx context.Context, deployment Deployment) (Deployment, error)
	ListDeployments(ctx context.Context, serverID string) ([]Deployment, error)
	ScanDeployments(ctx context.Context, serverID string, pick Picker) ([]Deployment, error)
	IsSmallerThan(ctx context.Context, count int) (bool, error)
	UpdateDeployment(ctx context.Context, id string, change Deployment) (Deployment, error)
	PickUpSignal(ctx context.Context, id string) (Deployment, error)
	DeleteDeployment(ctx context.Context, id string) error
}

var _ Software = (*Client)(nil)
