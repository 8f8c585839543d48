// Package nova asks the Compute API the one thing that the provider needs of it: whether a server still exists.
package nova

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// State is what Nova says of a server.
type State int

const (
	// CannotAsk is a cloud with no Nova, a user who may not ask it, or an id that cannot be one of Nova's.
	CannotAsk State = iota
	// Exists is a server in any status, even one that is shut off.
	Exists
	// Deleted is a server that Nova remembers deleting.
	Deleted
	// NotFound is a server that Nova never had, or has forgotten.
	NotFound
)

// deletedActions is the microversion from which a deleted server's actions can be listed.
const deletedActions = "2.21"

// StateOf fails only if Nova cannot say just now.
func StateOf(ctx context.Context, cloud *openstack.Cloud, id string) (State, error) {
	if uuid.Validate(id) != nil {
		return CannotAsk, nil
	}
	id = strings.ToLower(id)
	api := openstack.Service{Cloud: cloud, Type: "compute", Name: "Nova"}
	response, err := api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{"servers", id}, AlsoOK: []int{http.StatusNotFound}})
	if err != nil {
		return CannotAsk, passingFault(ctx, err)
	}
	var reply struct {
		Server       *struct{ Status string }
		ItemNotFound *struct{}
	}
	_ = json.Unmarshal(response.Body, &reply) // a proxy's page has neither field
	switch {
	case reply.Server != nil && strings.HasSuffix(reply.Server.Status, "DELETED"):
		return Deleted, nil
	case reply.Server != nil:
		return Exists, nil
	case reply.ItemNotFound == nil:
		return CannotAsk, nil
	}
	_, err = api.Do(ctx, openstack.Request{
		Method: http.MethodGet, Path: []string{"servers", id, "os-instance-actions"},
		Header: map[string]string{"X-OpenStack-Nova-API-Version": deletedActions},
	})
	if err != nil {
		return NotFound, passingFault(ctx, err)
	}
	return Deleted, nil
}

// passingFault returns err if asking again may give another answer.
func passingFault(ctx context.Context, err error) error {
	if openstack.IsTransient(err) || ctx.Err() != nil {
		return err
	}
	return nil
}
