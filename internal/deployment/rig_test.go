package deployment_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat/heattest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/nova"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var errKilled = errors.New("killed")

// project is Heat and the store in memory, with one node. Use it inside synctest.Test.
type project struct {
	t      *testing.T
	heat   *heattest.Memory
	store  *memstore.Store
	node   *node.Node
	state  *deployment.Deployment
	online atomic.Bool

	mutex sync.Mutex
	runs  []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newProject(t *testing.T) *project {
	p := &project{t: t, heat: &heattest.Memory{}, store: memstore.New()}
	var err error
	p.node, err = p.newProcess(never).nodes.Create(t.Context(), node.Spec{Name: "web"})
	must(t, err)
	p.online.Store(true)
	go p.playMachine(t.Context())
	return p
}

// process is one provider process. It is killed at a write, and from then on all of its writes fail.
type process struct {
	*heattest.Memory
	nodes    *node.Nodes
	deployer *deployment.Deployer
	// writesLeft is negative once it has been killed.
	writesLeft atomic.Int64
	// delay is how long each of its calls to Heat takes.
	delay time.Duration
}

const never = 1 << 30

func (p *project) newProcess(writesBeforeKill int) *process {
	c := &process{Memory: p.heat}
	c.writesLeft.Store(int64(writesBeforeKill))
	watched := p.store.Watched(func(memstore.Write) error { return c.write() })
	c.nodes = node.New(node.Config{Store: watched, Heat: c, Nova: c, Cloud: c, Owner: "shop"})
	c.deployer = deployment.New(c, softwareconfig.New(c), c.nodes.Channels(), "shop")
	c.deployer.Files = c.nodes.Files()
	return c
}

func (c *process) write() error {
	if c.writesLeft.Add(-1) < 0 {
		return errKilled
	}
	return nil
}

func (c *process) killed() bool { return c.writesLeft.Load() < 0 }

func (c *process) Scope(context.Context) (openstack.Scope, error)           { return openstack.Scope{}, nil }
func (c *process) Authorities(context.Context) (string, error)              { return "", nil }
func (c *process) FindServer(context.Context, string) (*heat.Server, error) { return nil, nil }

func (c *process) StateOf(context.Context, string) (state nova.State, _ error) { return state, nil }

func (c *process) ListDeployments(ctx context.Context, serverID string) ([]heat.Deployment, error) {
	time.Sleep(c.delay)
	return c.Memory.ListDeployments(ctx, serverID)
}

func (c *process) ScanDeployments(ctx context.Context, serverID string, pick heat.Picker) ([]heat.Deployment, error) {
	time.Sleep(c.delay)
	return c.Memory.ScanDeployments(ctx, serverID, pick)
}

func (c *process) GetConfig(ctx context.Context, id string) (wire.Config, error) {
	time.Sleep(c.delay)
	return c.Memory.GetConfig(ctx, id)
}

func (c *process) writeHeat() error {
	time.Sleep(c.delay)
	return c.write()
}

func (c *process) CreateConfig(ctx context.Context, config wire.Config) (string, error) {
	if err := c.writeHeat(); err != nil {
		return "", err
	}
	return c.Memory.CreateConfig(ctx, config)
}

func (c *process) DeleteConfig(ctx context.Context, id string) error {
	if err := c.writeHeat(); err != nil {
		return err
	}
	return c.Memory.DeleteConfig(ctx, id)
}

func (c *process) DeleteDerivedConfig(ctx context.Context, id, serverID string) error {
	if err := c.writeHeat(); err != nil {
		return err
	}
	return c.Memory.DeleteDerivedConfig(ctx, id, serverID)
}

func (c *process) CreateDeployment(ctx context.Context, row heat.Deployment) (heat.Deployment, error) {
	if err := c.writeHeat(); err != nil {
		return heat.Deployment{}, err
	}
	return c.Memory.CreateDeployment(ctx, row)
}

func (c *process) UpdateDeployment(ctx context.Context, id string, change heat.Deployment) (heat.Deployment, error) {
	if err := c.writeHeat(); err != nil {
		return heat.Deployment{}, err
	}
	return c.Memory.UpdateDeployment(ctx, id, change)
}

func (c *process) DeleteDeployment(ctx context.Context, id string) error {
	if err := c.writeHeat(); err != nil {
		return err
	}
	return c.Memory.DeleteDeployment(ctx, id)
}

// release is a deployment whose input and one file both say the version.
func (p *project) release(version string, actions ...string) deployment.Spec {
	specs, err := fileset.Parse(map[string]any{"/etc/shop": map[string]any{"content": version}})
	must(p.t, err)
	files, err := fileset.Scan(p.t.Context(), specs)
	must(p.t, err)
	spec := deployment.Spec{Inline: &deployment.Inline{Script: "true", Extras: wire.Extras{Files: files.Digest}, Files: files}, Wait: true, Timeout: time.Minute}
	spec.Arguments = deployment.Arguments{
		Name: "shop", ServerID: p.node.ID, InlineDigest: spec.Inline.Digest(), Actions: actions, InputValues: map[string]any{"version": version},
	}
	return spec
}

func (p *project) ref() deployment.Ref {
	return deployment.Ref{ID: p.state.ID, ServerID: p.state.ServerID, Claim: p.state.Claim, InState: true}
}

// plan refreshes the state, and reports whether an apply has anything to do.
func (p *project) plan(c *process, spec deployment.Spec) (changes bool, err error) {
	if p.state == nil {
		return true, nil
	}
	refreshed, err := c.deployer.Read(p.t.Context(), p.ref())
	if errors.Is(err, deployment.ErrGone) {
		p.state = nil
		return true, nil
	}
	if err != nil {
		return false, err
	}
	diff := deployment.Diff(deployment.Current{Arguments: refreshed.Arguments}, deployment.Desired{Arguments: spec.Arguments})
	step := deployment.Decide(deployment.FromState(refreshed.Status, refreshed.Due), diff.Wanted(spec.Actions, true))
	return diff.Edited || step.Kind != deployment.Nothing, nil
}

// apply does as Terraform does. A process that is killed saves no state.
func (p *project) apply(c *process, spec deployment.Spec) error {
	changes, err := p.plan(c, spec)
	if err != nil || !changes {
		return err
	}
	var deployed *deployment.Deployment
	if p.state == nil {
		deployed, err = c.deployer.Create(p.t.Context(), spec)
	} else {
		spec.LikelyToRun = true
		deployed, err = c.deployer.Update(p.t.Context(), p.ref(), spec)
	}
	if deployed != nil && !c.killed() {
		p.state = deployed
	}
	return err
}

func (p *project) destroy(c *process) error {
	if _, err := p.plan(c, deployment.Spec{}); err != nil || p.state == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	removed, err := c.deployer.Delete(ctx, p.ref(), deployment.Removal{})
	if removed.Warning != "" {
		p.t.Errorf("the destroy warned: %s", removed.Warning)
	}
	if err == nil && !c.killed() {
		p.state = nil
	}
	return err
}

func (p *project) request(method, url string, body []byte) (reply []byte, ok bool) {
	request, _ := http.NewRequest(method, url, bytes.NewReader(body))
	response, err := p.store.Client().Do(request)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	reply, _ = io.ReadAll(response.Body)
	return reply, response.StatusCode < http.StatusMultipleChoices
}

// playMachine keeps to the agent's side of the protocol: it takes each run of the document once, unless that is cancelled.
func (p *project) playMachine(ctx context.Context) {
	var config wire.AgentConfig
	_ = json.Unmarshal([]byte(p.node.AgentConfig), &config)
	seen := map[string]bool{}
	for openstack.Sleep(ctx, 500*time.Millisecond) == nil {
		if !p.online.Load() {
			continue
		}
		body, _ := p.request(http.MethodGet, config.Collect.Request.MetadataURL, nil)
		var document wire.Document
		_ = json.Unmarshal(body, &document)
		for _, run := range document.Deployments {
			_, cancelled := p.request(http.MethodGet, run.InputText(wire.InputCancelURL), nil)
			if !seen[run.ID] && !cancelled {
				seen[run.ID] = true
				p.execute(run)
			}
		}
	}
}

// execute notes the action and the version, and whether the run's file could not be had.
func (p *project) execute(run wire.Config) {
	version := run.InputText("version")
	note := run.InputText(wire.InputAction) + " " + version
	if p.fetchFile(run) != version {
		note += " without its file"
	}
	p.mutex.Lock()
	p.runs = append(p.runs, note)
	p.mutex.Unlock()
	result := wire.Result{InstallID: "disk", Outputs: map[string]json.RawMessage{"version": wire.Quote(version)}}
	p.request(http.MethodPut, run.InputText(wire.InputSignalID), wire.Encode(result))
}

func (p *project) fetchFile(run wire.Config) string {
	var urls wire.Downloads
	var manifest wire.Manifest
	body, _ := p.request(http.MethodGet, run.Delivery.FilesURL, nil)
	_ = json.Unmarshal(body, &urls)
	body, _ = p.request(http.MethodGet, urls[run.Extras().Files], nil)
	if json.Unmarshal(body, &manifest) != nil {
		return ""
	}
	body, _ = p.request(http.MethodGet, urls[manifest.Entries[0].SHA256], nil)
	return string(body)
}

func (p *project) ran() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return fmt.Sprint(p.runs)
}
