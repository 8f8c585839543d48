package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// clustersAtOnce bounds the clusters that one policy works on side by side.
const clustersAtOnce = 16

// Binding is a binding in the user's words.
type Binding struct {
	// Cluster is a name or an id.
	Cluster string
	Enabled bool
}

// Attachment is a binding whose cluster has been found.
type Attachment struct {
	Cluster senlin.Cluster
	Enabled bool
	// label is the cluster's name, or its id if the name would not find it.
	label string
}

func indexOf(attachments []Attachment, clusterID string) int {
	return slices.IndexFunc(attachments, func(a Attachment) bool { return a.Cluster.ID == clusterID })
}

// Bindings gives the attachments in the user's words: each cluster is called what the first of known calls it.
func (p *Policy) Bindings(known []Binding) []Binding {
	bindings := make([]Binding, len(p.Attachments))
	taken := map[string]bool{}
	for _, attachment := range p.Attachments {
		taken[attachment.label] = true
	}
	for i, attachment := range p.Attachments {
		cluster := attachment.Cluster
		byID := func(b Binding) bool { return strings.EqualFold(b.Cluster, cluster.ID) }
		// A name that several clusters share stands for the one that has no binding by id.
		nameIsFree := attachment.label == cluster.Name || !taken[cluster.Name] && !slices.ContainsFunc(known, byID)
		bindings[i] = Binding{attachment.label, attachment.Enabled}
		for _, binding := range known {
			if byID(binding) || binding.Cluster == cluster.Name && nameIsFree {
				bindings[i].Cluster = binding.Cluster
				break
			}
		}
		taken[bindings[i].Cluster] = true
	}
	return bindings
}

// directory finds clusters. Senlin's own look-up would take a name such as "db" for the start of another cluster's id.
type directory struct{ all []senlin.Cluster }

func (m *Manager) clusters(ctx context.Context) (directory, error) {
	all, err := m.senlin.Clusters(ctx)
	return directory{all}, err
}

// matching returns the cluster with that id, or else the clusters with that name.
func (d directory) matching(nameOrID string) (found []senlin.Cluster) {
	for _, cluster := range d.all {
		if strings.EqualFold(cluster.ID, nameOrID) {
			return []senlin.Cluster{cluster}
		}
		if cluster.Name == nameOrID {
			found = append(found, cluster)
		}
	}
	return found
}

func (d directory) find(nameOrID string) (senlin.Cluster, error) {
	found := d.matching(nameOrID)
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		var ids []string
		for _, cluster := range found {
			ids = append(ids, cluster.ID)
		}
		return senlin.Cluster{}, fmt.Errorf("%d clusters are named %q; give one of their ids: %s", len(ids), nameOrID, strings.Join(ids, ", "))
	}
	var names []string
	for _, cluster := range d.all {
		names = append(names, cluster.Name)
	}
	return senlin.Cluster{}, fmt.Errorf("the project has no cluster with the name or id %q%s", nameOrID, suggest.Suffix(nameOrID, names))
}

func (d directory) attachment(cluster senlin.Cluster, enabled bool) Attachment {
	if found := d.matching(cluster.Name); len(found) == 1 && found[0].ID == cluster.ID {
		return Attachment{cluster, enabled, cluster.Name}
	}
	return Attachment{cluster, enabled, cluster.ID}
}

// resolve finds the cluster of each binding. A name that a newer cluster shares still means the one that is attached.
func (d directory) resolve(bindings []Binding, attached []Attachment) ([]Attachment, error) {
	var targets []Attachment
	var problems []error
	for _, binding := range bindings {
		cluster, err := d.find(binding.Cluster)
		if err != nil {
			candidates := slices.DeleteFunc(d.matching(binding.Cluster), func(c senlin.Cluster) bool {
				return indexOf(attached, c.ID) < 0 || slices.ContainsFunc(bindings, func(b Binding) bool { return strings.EqualFold(b.Cluster, c.ID) })
			})
			if len(candidates) != 1 {
				problems = append(problems, err)
				continue
			}
			cluster = candidates[0]
		}
		if indexOf(targets, cluster.ID) >= 0 {
			problems = append(problems, fmt.Errorf("%s has two bindings, one by name and one by id; keep one", cluster))
		}
		targets = append(targets, d.attachment(cluster, binding.Enabled))
	}
	return targets, errors.Join(problems...)
}

// attachments searches the clusters for a policy, since no route lists clusters by policy.
func (m *Manager) attachments(ctx context.Context, policyID string, clusters directory) ([]Attachment, error) {
	found := make([]*senlin.Binding, len(clusters.all))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(clustersAtOnce)
	for i, cluster := range clusters.all {
		group.Go(func() (err error) {
			found[i], err = m.scan(ctx, cluster, policyID)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var attachments []Attachment
	for i, binding := range found {
		if binding != nil {
			attachments = append(attachments, clusters.attachment(clusters.all[i], binding.Enabled))
		}
	}
	return attachments, nil
}

// scan skips a cluster whose bindings are all known to be other policies'. Refreshing many policies so asks about each
// cluster once and each binding once, not about each cluster for each policy.
func (m *Manager) scan(ctx context.Context, cluster senlin.Cluster, policyID string) (*senlin.Binding, error) {
	unlock, err := m.shared.scanning.Lock(ctx, cluster.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !slices.ContainsFunc(cluster.BindingIDs, func(id string) bool {
		owner, known := m.shared.policyOf.Load(id)
		return !known || owner == policyID
	}) {
		return nil, nil
	}
	bindings, err := m.senlin.Bindings(ctx, cluster.ID)
	for _, binding := range bindings {
		m.shared.policyOf.Store(binding.ID, binding.PolicyID)
	}
	return bindingOf(bindings, policyID), openstack.IgnoreNotFound(err)
}

func bindingOf(bindings []senlin.Binding, policyID string) *senlin.Binding {
	for _, binding := range bindings {
		if binding.PolicyID == policyID {
			return &binding
		}
	}
	return nil
}

// Cluster gets the cluster with that whole id or exact name, and its bindings in order of policy name.
func (m *Manager) Cluster(ctx context.Context, nameOrID string) (senlin.Cluster, []senlin.Binding, error) {
	clusters, err := m.clusters(ctx)
	if err != nil {
		return senlin.Cluster{}, nil, err
	}
	cluster, err := clusters.find(nameOrID)
	if err != nil {
		return senlin.Cluster{}, nil, err
	}
	bindings, err := m.senlin.Bindings(ctx, cluster.ID)
	slices.SortFunc(bindings, func(a, b senlin.Binding) int {
		return cmp.Or(cmp.Compare(a.PolicyName, b.PolicyName), cmp.Compare(a.PolicyID, b.PolicyID))
	})
	return cluster, bindings, err
}
