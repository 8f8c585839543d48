// Package policy manages Senlin's policies and their bindings to clusters.
package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
)

// Manager works on one project's policies.
type Manager struct {
	senlin *senlin.Client
	shared *Coordinator
}

// NewManager makes no request.
func NewManager(cloud *openstack.Cloud, shared *Coordinator) *Manager {
	return &Manager{senlin.New(cloud), shared}
}

// Wanted is a policy as the user describes it.
type Wanted struct {
	Name, Type string
	// Properties is a jsonvalue.
	Properties any
	Bindings   []Binding
}

// Policy is what exists.
type Policy struct {
	senlin.Policy
	Attachments []Attachment
}

// Create makes a policy and attaches it. If the result is not nil it says what exists, even beside an error.
func (m *Manager) Create(ctx context.Context, wanted Wanted) (*Policy, error) {
	schema, err := m.Schema(ctx, wanted.Type)
	if err != nil {
		return nil, err
	}
	spec, err := schema.spec(wanted.Properties)
	if err != nil {
		return nil, err
	}
	var targets []Attachment
	if len(wanted.Bindings) > 0 {
		clusters, err := m.clusters(ctx)
		if err != nil {
			return nil, err
		}
		targets, err = clusters.resolve(wanted.Bindings, nil)
		if err != nil {
			return nil, err
		}
	}
	stored, err := m.store(ctx, wanted.Name, spec)
	if stored.ID == "" {
		return nil, err
	}
	policy := &Policy{Policy: stored}
	if err != nil {
		return policy, err
	}
	return policy, m.attach(ctx, policy, targets)
}

// store makes the policy unless its name is taken. Senlin itself would allow two of one name.
func (m *Manager) store(ctx context.Context, name string, spec senlin.Spec) (senlin.Policy, error) {
	release, err := m.reserveName(ctx, name)
	if err != nil {
		return senlin.Policy{}, err
	}
	defer release()

	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	var copies []senlin.Policy
	replyLost := false
	findCopies := func(ctx context.Context) (bool, error) {
		replyLost = true
		named, err := m.senlin.PoliciesNamed(ctx, name)
		copies = slices.DeleteFunc(named, func(p senlin.Policy) bool {
			return p.Type != spec.Type+"-"+spec.Version || !jsonvalue.Equal(p.Spec.Properties, spec.Properties)
		})
		return len(copies) > 0, err
	}
	stored, err := m.senlin.CreatePolicy(ctx, name, spec, findCopies)
	if err != nil || !replyLost {
		return stored, err
	}
	if stored.ID == "" {
		stored = copies[0]
	} else if _, err := findCopies(ctx); err != nil {
		return stored, fmt.Errorf("checking that a repeated request made only one policy: %w", err)
	}
	// A request that was given up for lost can land after its repeat.
	for _, duplicate := range copies {
		if duplicate.ID != stored.ID {
			if err := m.senlin.DeletePolicy(ctx, duplicate.ID); err != nil {
				return stored, fmt.Errorf("deleting policy %s, which a repeated request made as well: %w", duplicate.ID, err)
			}
		}
	}
	return stored, nil
}

// reserveName fails if a policy has the name, and otherwise keeps other resources from taking it until release.
func (m *Manager) reserveName(ctx context.Context, name string) (release func(), err error) {
	release, err = m.shared.names.Lock(ctx, name)
	if err != nil {
		return nil, err
	}
	named, err := m.senlin.PoliciesNamed(ctx, name)
	if err == nil && len(named) > 0 {
		err = &openstack.ExistsError{Kind: "policy", Name: name, ID: named[0].ID}
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Read gets a policy with all its attachments. If it is gone, openstack.IsNotFound holds for the error.
func (m *Manager) Read(ctx context.Context, id string) (*Policy, error) {
	policy, _, err := m.read(ctx, id)
	return policy, err
}

func (m *Manager) read(ctx context.Context, id string) (*Policy, directory, error) {
	stored, err := m.senlin.Policy(ctx, id)
	if err != nil {
		return nil, directory{}, err
	}
	clusters, err := m.clusters(ctx)
	if err != nil {
		return nil, directory{}, err
	}
	attachments, err := m.attachments(ctx, id, clusters)
	if err != nil {
		return nil, directory{}, err
	}
	return &Policy{stored, attachments}, clusters, nil
}

// FindID returns the id of the policy with that whole id or exact name.
func (m *Manager) FindID(ctx context.Context, nameOrID string) (string, error) {
	if uuid.Validate(nameOrID) == nil {
		if stored, err := m.senlin.Policy(ctx, nameOrID); !openstack.IsNotFound(err) {
			return stored.ID, err
		}
	}
	named, err := m.senlin.PoliciesNamed(ctx, nameOrID)
	if err != nil {
		return "", err
	}
	ids := make([]string, len(named))
	for i, stored := range named {
		ids[i] = stored.ID
	}
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("the project has no policy with the name or id %q", nameOrID)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%d policies are named %q; give one of their ids: %s", len(ids), nameOrID, strings.Join(ids, ", "))
}

// Update gives a policy the name and exactly the bindings. It starts from what the cloud has, so it sends only what
// is missing. If the result is not nil it says what exists, even beside an error.
func (m *Manager) Update(ctx context.Context, id, name string, bindings []Binding) (*Policy, error) {
	detached := m.shared.announceDetaching(id)
	defer detached()
	policy, clusters, err := m.read(ctx, id)
	if err != nil {
		return nil, err
	}
	targets, err := clusters.resolve(bindings, policy.Attachments)
	if err != nil {
		return policy, err
	}
	if err := m.rename(ctx, policy, name); err != nil {
		return policy, err
	}
	if err := m.detachAllBut(ctx, policy, targets); err != nil {
		return policy, err
	}
	detached()
	return policy, m.attach(ctx, policy, targets)
}

func (m *Manager) rename(ctx context.Context, policy *Policy, name string) error {
	if policy.Name == name {
		return nil
	}
	release, err := m.reserveName(ctx, name)
	if err != nil {
		return err
	}
	defer release()
	if err := m.senlin.RenamePolicy(ctx, policy.ID, name); err != nil {
		return err
	}
	policy.Name = name
	return nil
}

// Delete detaches a policy from every cluster and deletes it. Beside an error, a result that is not nil says what is left.
func (m *Manager) Delete(ctx context.Context, id string) (left *Policy, err error) {
	defer m.shared.announceDetaching(id)()
	// An attach that was already queued, or someone else's, can land between the last detach and the delete.
	const rounds = 3
	for range rounds {
		policy, err := m.Read(ctx, id)
		if err != nil {
			return left, openstack.IgnoreNotFound(err)
		}
		left = policy
		if err := m.detachAllBut(ctx, left, nil); err != nil {
			return left, err
		}
		if err := m.senlin.DeletePolicy(ctx, id); !senlin.IsInUse(err) {
			return left, err
		}
	}
	return left, errors.New("the policy is still in use after it was detached from the project's clusters; an administrator may have attached it in another project")
}
