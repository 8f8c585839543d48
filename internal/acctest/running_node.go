package acctest

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/nova"
)

// Nodes returns the project's nodes as a newly started provider with no owner sees them.
func (p *Project) Nodes() *node.Nodes {
	return node.New(node.Config{Store: p.NewStore(), Heat: p.Heat, Nova: nova.New(p.Cloud), Cloud: p.Cloud})
}

// NewNode makes a node outside Terraform, for tests that are about something else. It has no agent yet.
func (p *Project) NewNode(name string) *node.Node {
	p.t.Helper()
	made, err := p.Nodes().Create(context.Background(), node.Spec{Name: name, PollInterval: "500ms"})
	Must(p.t, err)
	return made
}

// ConfigNames returns the names of the project's software configs, derived ones too, sorted and joined by spaces.
func (p *Project) ConfigNames() string {
	p.t.Helper()
	configs, err := p.Heat.ListConfigs(context.Background())
	Must(p.t, err)
	var names []string
	for _, config := range configs {
		names = append(names, config.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// SwiftNames returns the objects of a container that start with prefix, or with no container the containers that do.
func (p *Project) SwiftNames(container, prefix string) []string {
	p.t.Helper()
	if p.S3 != nil {
		return p.namesInBucket(container, prefix)
	}
	response := p.Do(openstack.ObjectStore, openstack.Request{
		Method: http.MethodGet, Path: strings.Fields(container), Query: url.Values{"format": {"plain"}, "prefix": {prefix}},
		Header: map[string]string{"Accept": "text/plain"},
	})
	return strings.Fields(string(response.Body))
}

// AgentNames returns the agents that are stored for machines to download.
func (p *Project) AgentNames() []string {
	p.t.Helper()
	if renewals, hasTickets := p.Objects.Renewals(); hasTickets {
		return p.SwiftNames(renewals.Public(), "agent-")
	}
	return p.SwiftNames(p.Store(), "agent-")
}

func (p *Project) namesInBucket(container, prefix string) []string {
	p.t.Helper()
	if container == "" {
		names, err := p.Objects.ListContainers(context.Background(), prefix)
		Must(p.t, err)
		return names
	}
	names, err := p.Objects.List(context.Background(), container, prefix)
	Must(p.t, err)
	return names
}
