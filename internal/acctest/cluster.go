package acctest

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
)

// Cluster is a Senlin cluster whose nodes are Heat stacks. It starts with no node.
type Cluster struct {
	project  *Project
	ID, Name string
}

type clusterJSON = map[string]any

// Senlin returns a client for the project.
func (p *Project) Senlin() *senlin.Client {
	Needs(p.t, Senlin)
	return senlin.New(p.Cloud)
}

// senlinDo makes a raw request that must succeed, and decodes the reply if into is not nil.
func (p *Project) senlinDo(method string, body, into any, segments ...string) openstack.Response {
	p.t.Helper()
	Needs(p.t, Senlin)
	service := openstack.Service{Cloud: p.Cloud, Type: openstack.Clustering, Name: "Senlin", Version: "v1"}
	response, err := service.Do(context.Background(), openstack.Request{Method: method, Path: segments, JSON: body, Into: into})
	Must(p.t, err)
	return response
}

// NewClusters makes a cluster for each name, and waits until all are ready.
func (p *Project) NewClusters(names ...string) []*Cluster {
	p.t.Helper()
	profile := p.newStackProfile(clusterJSON{})
	var clusters []*Cluster
	var actions []string
	for _, name := range names {
		var made struct{ Cluster struct{ ID string } }
		fields := clusterJSON{"name": name, "profile_id": profile, "desired_capacity": 0, "min_size": 0, "max_size": 10}
		response := p.senlinDo(http.MethodPost, clusterJSON{"cluster": fields}, &made, "clusters")
		clusters, actions = append(clusters, &Cluster{p, made.Cluster.ID, name}), append(actions, actionIn(response))
	}
	for _, action := range actions {
		p.mustSucceed(action)
	}
	return clusters
}

func (p *Project) newStackProfile(resources clusterJSON) string {
	p.t.Helper()
	var made struct{ Profile struct{ ID string } }
	template := clusterJSON{"heat_template_version": "2018-08-31", "resources": resources}
	spec := clusterJSON{"type": "os.heat.stack", "version": "1.0", "properties": clusterJSON{"template": template, "timeout": 10}}
	p.senlinDo(http.MethodPost, clusterJSON{"profile": clusterJSON{"name": Name("profile"), "spec": spec}}, &made, "profiles")
	return made.Profile.ID
}

func actionIn(response openstack.Response) string { return path.Base(response.Header.Get("Location")) }

func (p *Project) endOf(actionID string) (action senlin.Action) {
	p.t.Helper()
	Eventually(p.t, "action "+actionID+" ends", func() bool {
		var err error
		action, err = p.Senlin().Action(context.Background(), actionID)
		Must(p.t, err)
		return action.Ended()
	})
	return action
}

func (p *Project) mustSucceed(actionID string) {
	p.t.Helper()
	if action := p.endOf(actionID); action.Status != senlin.Succeeded {
		p.t.Fatalf("%s ended as %s: %s", action.Kind, action.Status, action.StatusReason)
	}
}

// Policies lists the project's policies.
func (p *Project) Policies() []senlin.Policy {
	p.t.Helper()
	var reply struct{ Policies []senlin.Policy }
	p.senlinDo(http.MethodGet, nil, &reply, "policies")
	return reply.Policies
}

// NewPolicy makes a policy behind Terraform's back, even a twin, and returns its id.
func (p *Project) NewPolicy(name, policyType string, properties map[string]any) string {
	p.t.Helper()
	spec, err := senlin.NewSpec(policyType, properties)
	Must(p.t, err)
	made, err := p.Senlin().CreatePolicy(context.Background(), name, spec, nil)
	Must(p.t, err)
	return made.ID
}

// Bindings maps the name of each attached policy to whether it is enabled.
func (c *Cluster) Bindings() map[string]bool {
	c.project.t.Helper()
	bindings, err := c.project.Senlin().Bindings(context.Background(), c.ID)
	Must(c.project.t, err)
	enabled := map[string]bool{}
	for _, binding := range bindings {
		if _, twin := enabled[binding.PolicyName]; twin {
			c.project.t.Fatalf("cluster %s has two policies named %s", c.Name, binding.PolicyName)
		}
		enabled[binding.PolicyName] = binding.Enabled
	}
	return enabled
}

// History lists the cluster's actions, in no order.
func (c *Cluster) History() []senlin.Action {
	c.project.t.Helper()
	var reply struct{ Actions []senlin.Action }
	service := openstack.Service{Cloud: c.project.Cloud, Type: openstack.Clustering, Name: "Senlin", Version: "v1"}
	_, err := service.Do(context.Background(), openstack.Request{
		Method: http.MethodGet, Path: []string{"actions"}, Query: url.Values{"target": {c.ID}}, Into: &reply,
	})
	Must(c.project.t, err)
	return reply.Actions
}

// Change changes a binding behind Terraform's back, and waits until that is done.
func (c *Cluster) Change(verb senlin.Verb, policyID string, enabled bool) {
	c.project.t.Helper()
	action, err := c.project.Senlin().ChangeBinding(context.Background(), senlin.BindingChange{Verb: verb, ClusterID: c.ID, PolicyID: policyID, Enabled: enabled})
	Must(c.project.t, err)
	if action != "" {
		c.project.mustSucceed(action)
	}
}

func (c *Cluster) startScaleOut() string {
	c.project.t.Helper()
	return actionIn(c.project.senlinDo(http.MethodPost, clusterJSON{"scale_out": clusterJSON{}}, nil, "clusters", c.ID, "actions"))
}

// ScaleOut adds as many nodes as the cluster's policies say, or else one, and waits for them.
func (c *Cluster) ScaleOut() {
	c.project.t.Helper()
	c.project.mustSucceed(c.startScaleOut())
}

// Delete deletes the cluster, and waits until it is gone.
func (c *Cluster) Delete() {
	c.project.t.Helper()
	c.project.senlinDo(http.MethodDelete, nil, nil, "clusters", c.ID)
	Eventually(c.project.t, "cluster "+c.Name+" is gone", func() bool {
		_, err := c.project.Senlin().Bindings(context.Background(), c.ID)
		return openstack.IsNotFound(err)
	})
}

// Lock keeps the cluster busy with a scale-out whose node never comes up, until unlock or the end of the test.
// It returns that action's id. The project may have no other stack in progress. The lock goes a few seconds after unlock.
func (c *Cluster) Lock() (actionID string, unlock func()) {
	p := c.project
	p.t.Helper()
	profile := p.newStackProfile(clusterJSON{"slow": clusterJSON{
		"type": "OS::Heat::TestResource", "properties": clusterJSON{"action_wait_secs": clusterJSON{"create": 600}},
	}})
	p.mustSucceed(actionIn(p.senlinDo(http.MethodPatch, clusterJSON{"cluster": clusterJSON{"profile_id": profile}}, nil, "clusters", c.ID)))
	actionID = c.startScaleOut()
	var stack []string
	Eventually(p.t, "the node of cluster "+c.Name+" has a stack", func() bool {
		var reply struct {
			Stacks []struct {
				ID   string
				Name string `json:"stack_name"`
			}
		}
		p.Do(openstack.Orchestration, openstack.Request{Method: http.MethodGet, Path: []string{"stacks"}, Query: url.Values{"status": {"IN_PROGRESS"}}, Into: &reply})
		if len(reply.Stacks) == 1 {
			stack = []string{"stacks", reply.Stacks[0].Name, reply.Stacks[0].ID}
		}
		return stack != nil
	})
	var once sync.Once
	unlock = func() {
		once.Do(func() { p.Do(openstack.Orchestration, openstack.Request{Method: http.MethodDelete, Path: stack}) })
	}
	p.t.Cleanup(unlock)
	return actionID, unlock
}
