package senlin

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Policy is a stored policy. Only its name can change.
type Policy struct {
	ID, Name, Project string
	// Type includes the version, as in "senlin.policy.scaling-1.0".
	Type string
	// Spec is as it was sent, with no defaults filled in.
	Spec struct{ Properties map[string]any }
}

// Spec says what a policy does.
type Spec struct {
	Type       string         `json:"type"`
	Version    string         `json:"version"`
	Properties map[string]any `json:"properties"`
}

var versionedType = regexp.MustCompile(`^([\w.-]{1,200})-(\d[\w.]{0,20})$`)

// NewSpec takes a type that includes its version.
func NewSpec(policyType string, properties map[string]any) (Spec, error) {
	parts := versionedType.FindStringSubmatch(policyType)
	if parts == nil {
		return Spec{}, errors.New(`must be a policy type with its version, such as "senlin.policy.scaling-1.0"`)
	}
	if properties == nil {
		properties = map[string]any{}
	}
	return Spec{parts[1], parts[2], properties}, nil
}

type policyRequest struct {
	Policy policyFields `json:"policy"`
}

type policyFields struct {
	Name string `json:"name,omitempty"`
	Spec Spec   `json:"spec,omitzero"`
}

// CreatePolicy asks landed after a fault that leaves the outcome open. If that says yes, the policy is the zero value.
func (c *Client) CreatePolicy(ctx context.Context, name string, spec Spec, landed func(context.Context) (bool, error)) (Policy, error) {
	var reply struct{ Policy Policy }
	_, err := c.api.Do(ctx, openstack.Request{
		Method: http.MethodPost, Path: []string{"policies"}, JSON: policyRequest{policyFields{name, spec}}, Into: &reply, Landed: landed,
	})
	return reply.Policy, err
}

// ValidateSpec runs the checks of a create, except those that look up other services' objects.
func (c *Client) ValidateSpec(ctx context.Context, spec Spec) error {
	api := c.api
	api.Microversion = "1.2"
	_, err := api.Do(ctx, openstack.Request{
		Method: http.MethodPost, Path: []string{"policies", "validate"}, JSON: policyRequest{policyFields{Spec: spec}}, Repeatable: true,
	})
	return err
}

// Policy gets one policy. Another project's is not found, as for a user who is no administrator.
func (c *Client) Policy(ctx context.Context, id string) (Policy, error) {
	scope, err := c.api.Cloud.Scope(ctx)
	if err != nil {
		return Policy{}, err
	}
	var reply struct{ Policy Policy }
	err = c.get(ctx, &reply, nil, "policies", id)
	if err == nil && reply.Policy.Project != scope.ProjectID {
		return Policy{}, &openstack.APIError{
			Service: c.api.Name, Method: http.MethodGet, URL: "policies/" + id, Status: http.StatusNotFound,
			Type: "ResourceNotFound", Message: "the policy " + id + " belongs to another project",
		}
	}
	return reply.Policy, err
}

// PoliciesNamed lists the project's own policies of exactly that name.
func (c *Client) PoliciesNamed(ctx context.Context, name string) ([]Policy, error) {
	scope, err := c.api.Cloud.Scope(ctx)
	if err != nil {
		return nil, err
	}
	var reply struct{ Policies []Policy }
	err = c.get(ctx, &reply, url.Values{"name": {name}}, "policies")
	// The database ignores case.
	return slices.DeleteFunc(reply.Policies, func(p Policy) bool { return p.Name != name || p.Project != scope.ProjectID }), err
}

// RenamePolicy needs a name that differs from the present one.
func (c *Client) RenamePolicy(ctx context.Context, id, name string) error {
	_, err := c.api.Do(ctx, openstack.Request{
		Method: http.MethodPatch, Path: []string{"policies", id}, JSON: policyRequest{policyFields{Name: name}},
		Landed: func(ctx context.Context) (bool, error) {
			policy, err := c.Policy(ctx, id)
			return policy.Name == name, err
		},
	})
	return err
}

// DeletePolicy succeeds if the policy is already gone. See IsInUse.
func (c *Client) DeletePolicy(ctx context.Context, id string) error {
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodDelete, Path: []string{"policies", id}})
	return openstack.IgnoreNotFound(err)
}

// IsInUse reports whether a policy could not be deleted because it is attached.
func IsInUse(err error) bool { return openstack.HasType(err, "ResourceInUse") }

// Property is the schema of one of a policy type's properties.
type Property struct {
	// Type is Boolean, Integer, Number, String, List or Map.
	Type     string
	Required bool
	Default  any
	// Schema holds a Map's keys, or under "*" a List's items. A Map without one holds anything.
	Schema      map[string]Property
	Constraints []struct {
		Type       string
		Constraint any
	}
}

// PolicyTypes lists the types, each with its version.
func (c *Client) PolicyTypes(ctx context.Context) ([]string, error) {
	var reply struct {
		Types []struct{ Name string } `json:"policy_types"`
	}
	err := c.get(ctx, &reply, nil, "policy-types")
	names := make([]string, len(reply.Types))
	for i, policyType := range reply.Types {
		names[i] = policyType.Name
	}
	return names, err
}

// PolicySchema gets the properties of a type.
func (c *Client) PolicySchema(ctx context.Context, policyType string) (map[string]Property, error) {
	var reply struct {
		Type struct{ Schema map[string]Property } `json:"policy_type"`
	}
	err := c.get(ctx, &reply, nil, "policy-types", policyType)
	return reply.Type.Schema, err
}
