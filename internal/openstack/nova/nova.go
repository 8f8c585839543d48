// Package nova asks the Compute API the one thing that the provider needs of it.
package nova

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// MayHave reports whether the project has a server with this id, or Nova cannot say just now.
// It is false on a cloud with no Nova, and for a user who may not ask.
func MayHave(ctx context.Context, cloud *openstack.Cloud, id string) bool {
	if uuid.Validate(id) != nil {
		return false
	}
	var reply struct{ Server struct{ Status string } }
	api := openstack.Service{Cloud: cloud, Type: "compute", Name: "Nova"}
	if _, err := api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{"servers", id}, Into: &reply}); err != nil {
		return openstack.IsTransient(err) || ctx.Err() != nil
	}
	return !strings.HasSuffix(reply.Server.Status, "DELETED")
}
