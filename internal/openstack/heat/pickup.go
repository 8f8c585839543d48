package heat

import (
	"context"
	"net/http"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// PickUpSignal has Heat take in a result that waits in Swift, by its own rules, and returns the deployment.
// It is for runs that another tool started.
func (c *Client) PickUpSignal(ctx context.Context, id string) (Deployment, error) {
	var reply deploymentReply
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{deploymentsPath, id}, Into: &reply})
	return reply.Deployment, err
}
