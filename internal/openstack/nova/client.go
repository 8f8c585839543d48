package nova

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Client calls the Compute API of one cloud.
type Client struct{ cloud *openstack.Cloud }

// New makes no request.
func New(cloud *openstack.Cloud) Client { return Client{cloud} }

// StateOf is the function of that name, for the client's cloud.
func (c Client) StateOf(ctx context.Context, id string) (State, error) {
	return StateOf(ctx, c.cloud, id)
}
