package policy

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// Schema describes the properties of one policy type.
type Schema struct {
	policyType string
	root       senlin.Property
}

// UnknownTypeError is a policy type that the cloud lacks.
type UnknownTypeError struct {
	Type  string
	known []string
}

func (e *UnknownTypeError) Error() string {
	return fmt.Sprintf("the cloud has no policy type %q; %s", e.Type, suggest.Hint(e.Type, e.known))
}

// alsoRequired lists what Senlin's schemas call optional, but without which it fails with a bare Python error.
var alsoRequired = map[string][]string{
	"senlin.policy.scaling":          {"adjustment"},
	"senlin.policy.health":           {"detection.detection_modes", "recovery.actions"},
	"senlin.policy.loadbalance":      {"pool", "vip"},
	"senlin.policy.region_placement": {"regions"},
	"senlin.policy.zone_placement":   {"zones"},
}

// Schema gets the cloud's own schema of a type.
func (m *Manager) Schema(ctx context.Context, policyType string) (Schema, error) {
	properties, err := m.senlin.PolicySchema(ctx, policyType)
	if openstack.IsNotFound(err) {
		known, err := m.senlin.PolicyTypes(ctx)
		if err != nil {
			return Schema{}, err
		}
		return Schema{}, &UnknownTypeError{policyType, known}
	}
	if err != nil {
		return Schema{}, err
	}
	return newSchema(policyType, properties), nil
}

func newSchema(policyType string, properties map[string]senlin.Property) Schema {
	family, _, _ := strings.Cut(policyType, "-")
	for _, path := range alsoRequired[family] {
		require(properties, path)
	}
	if properties == nil {
		properties = map[string]senlin.Property{}
	}
	return Schema{policyType, senlin.Property{Type: "Map", Schema: properties}}
}

func require(properties map[string]senlin.Property, path string) {
	key, rest, nested := strings.Cut(path, ".")
	if property, found := properties[key]; nested {
		require(property.Schema, rest)
	} else if found {
		property.Required = true
		properties[key] = property
	}
}

// Check refuses properties that do not fit. It passes over every Unknown in them.
func (s Schema) Check(properties any) error {
	_, err := s.read(properties, false)
	return err
}

// Same reports whether two sets of properties are valid and make the same policy.
func (s Schema) Same(a, b any) bool {
	left, leftErr := s.read(a, true)
	right, rightErr := s.read(b, true)
	return leftErr == nil && rightErr == nil && jsonvalue.Equal(left, right)
}

func (s Schema) spec(properties any) (senlin.Spec, error) {
	cleaned, err := s.read(properties, false)
	if err != nil {
		return senlin.Spec{}, err
	}
	object, _ := cleaned.(map[string]any)
	return senlin.NewSpec(s.policyType, object)
}

func (s Schema) read(properties any, withDefaults bool) (any, error) {
	if properties == nil {
		properties = map[string]any{}
	}
	return reader{withDefaults}.value("properties", s.root, properties)
}

// Validate has Senlin apply the rules that its schema cannot state. The properties must hold no Unknown.
func (m *Manager) Validate(ctx context.Context, schema Schema, properties any) error {
	spec, err := schema.spec(properties)
	if err != nil {
		return err
	}
	err = m.senlin.ValidateSpec(ctx, spec)
	if openstack.HasStatus(err, http.StatusForbidden, http.StatusNotAcceptable) {
		return nil // read-only credentials may plan, and an old Senlin lacks the call; the create checks again
	}
	return err
}
