package acctest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// RequiredProviders is the block that every configuration outside terraform-plugin-testing needs.
const RequiredProviders = `
terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}
`

// Workspace is a directory in which the real CLI runs the provider that `make build` wrote. Unlike
// terraform-plugin-testing it shows warnings, takes signals, and runs only the commands that a test asks for.
type Workspace struct {
	t   testing.TB
	Dir string
	// Env is added to the environment of each command.
	Env []string
}

// NewWorkspace returns an empty workspace that needs no `terraform init`.
func NewWorkspace(t testing.TB, env ...string) *Workspace {
	t.Helper()
	// Making keys for each start of the provider is nearly half the work of a small apply.
	w := &Workspace{t: t, Dir: t.TempDir(), Env: []string{"CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_DISABLE_PLUGIN_TLS=1"}}
	w.UseProviderIn(filepath.Dir(Binary(t, "terraform-provider-heat")))
	w.Env = append(w.Env, env...)
	w.WriteFile("versions.tf", RequiredProviders)
	return w
}

// UseProviderIn has later commands run the provider in a directory.
func (w *Workspace) UseProviderIn(dir string) {
	w.t.Helper()
	settings := filepath.Join(w.t.TempDir(), "cli.tfrc")
	Must(w.t, os.WriteFile(settings, fmt.Appendf(nil, "provider_installation {\n  dev_overrides { \"terraformproviderheat/heat\" = %q }\n}\n", dir), 0o600))
	w.Env = append(w.Env, "TF_CLI_CONFIG_FILE="+settings)
}

// Workspace returns a workspace that signs in to the project through OS_* variables.
func (p *Project) Workspace() *Workspace { return NewWorkspace(p.t, p.Env()...) }

// NewApplicationCredential makes one named "pipeline" for the project's user.
func (p *Project) NewApplicationCredential() (id, secret string) {
	p.t.Helper()
	var made struct {
		Credential struct{ ID, Secret string } `json:"application_credential"`
	}
	p.Do("identity", openstack.Request{
		Method: http.MethodPost, Path: []string{"users", p.UserID, "application_credentials"}, Into: &made,
		JSON: keystoneBody{"application_credential": {"name": "pipeline"}},
	})
	return made.Credential.ID, made.Credential.Secret
}

// ApplicationCredentialWorkspace returns a workspace that signs in with a new application credential.
func (p *Project) ApplicationCredentialWorkspace() *Workspace {
	p.t.Helper()
	id, secret := p.NewApplicationCredential()
	env := []string{"OS_AUTH_URL=" + p.AuthURL, "OS_REGION_NAME=" + Region(), "OS_APPLICATION_CREDENTIAL_ID=" + id, "OS_APPLICATION_CREDENTIAL_SECRET=" + secret}
	return NewWorkspace(p.t, append(env, p.StoreEnv()...)...)
}

// OpenStack runs the real `openstack` command with the workspace's environment and clouds.yaml.
func (w *Workspace) OpenStack(args ...string) string {
	w.t.Helper()
	return output(w.t, append([]string{"OS_CLIENT_CONFIG_FILE=" + filepath.Join(w.Dir, "clouds.yaml")}, w.Env...), "openstack", args...)
}

// Write replaces main.tf.
func (w *Workspace) Write(parts ...string) { w.WriteFile("main.tf", strings.Join(parts, "\n")) }

// WriteFile writes a file in the workspace, and makes its directory.
func (w *Workspace) WriteFile(name, content string) {
	w.t.Helper()
	path := filepath.Join(w.Dir, name)
	Must(w.t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(w.t, os.WriteFile(path, []byte(content), 0o644))
}

// Start runs the CLI in the background.
func (w *Workspace) Start(args ...string) *Process {
	w.t.Helper()
	command := exec.Command(CLI(w.t), args...)
	command.Dir, command.Env = w.Dir, append(append(baseEnv(), "TF_CLI_ARGS=-no-color"), w.Env...)
	return StartProcess(w.t, command)
}

// Run runs the CLI, expects an exit code, and returns all that it printed.
func (w *Workspace) Run(wantCode int, args ...string) string {
	w.t.Helper()
	printed, code := w.Start(args...).Wait()
	if code != wantCode {
		w.t.Fatalf("terraform %s exited with %d, want %d:\n%s", strings.Join(args, " "), code, wantCode, printed)
	}
	return printed
}

// Apply must succeed.
func (w *Workspace) Apply(args ...string) string {
	w.t.Helper()
	return w.Run(0, append([]string{"apply", "-auto-approve"}, args...)...)
}

// ApplyFails must fail, and say each phrase.
func (w *Workspace) ApplyFails(phrases ...string) string {
	w.t.Helper()
	printed := w.Run(1, "apply", "-auto-approve")
	Contains(w.t, printed, phrases...)
	return printed
}

// PlanIsEmpty fails if a plan has any change.
func (w *Workspace) PlanIsEmpty() {
	w.t.Helper()
	w.Run(0, "plan", "-detailed-exitcode")
}

// PlanChanges must plan a change, and say each phrase.
func (w *Workspace) PlanChanges(phrases ...string) string {
	w.t.Helper()
	printed := w.Run(2, "plan", "-detailed-exitcode")
	Contains(w.t, printed, phrases...)
	return printed
}

// PlanFails must fail, and say each phrase.
func (w *Workspace) PlanFails(phrases ...string) string {
	w.t.Helper()
	printed := w.Run(1, "plan")
	Contains(w.t, printed, phrases...)
	return printed
}

// Destroy must succeed.
func (w *Workspace) Destroy() string {
	w.t.Helper()
	return w.Run(0, "destroy", "-auto-approve")
}

// Instance is one resource in state.
type Instance struct {
	// Status is "tainted" or empty.
	Status     string
	IndexKey   json.RawMessage `json:"index_key"`
	Attributes json.RawMessage
}

// State returns the local state's resources by address, such as `heat_node.web`, `heat_node.web[0]` or `data.heat_agent.a`.
func (w *Workspace) State() map[string]Instance {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.Dir, "terraform.tfstate"))
	instances := map[string]Instance{}
	if os.IsNotExist(err) || err == nil && len(data) == 0 {
		return instances
	}
	var state struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []Instance
		}
	}
	Must(w.t, json.Unmarshal(data, &state))
	for _, resource := range state.Resources {
		address := resource.Type + "." + resource.Name
		if resource.Mode == "data" {
			address = "data." + address
		}
		address = strings.TrimPrefix(resource.Module+"."+address, ".")
		for _, instance := range resource.Instances {
			if instance.IndexKey == nil {
				instances[address] = instance
			} else {
				instances[fmt.Sprintf("%s[%s]", address, instance.IndexKey)] = instance
			}
		}
	}
	return instances
}

// Attr returns an attribute from state as wire.Text does. The path goes down through keys and list indexes;
// a dynamic attribute has its content under "value".
func (w *Workspace) Attr(address string, path ...string) string {
	w.t.Helper()
	instance, found := w.State()[address]
	if !found {
		w.t.Fatalf("%s is not in state", address)
	}
	value := instance.Attributes
	for _, step := range path {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if index, err := strconv.Atoi(step); err == nil && json.Unmarshal(value, &list) == nil && index < len(list) {
			value = list[index]
		} else if json.Unmarshal(value, &object) == nil && object[step] != nil {
			value = object[step]
		} else {
			w.t.Fatalf("%s has no %s: %s", address, strings.Join(path, "."), value)
		}
	}
	return wire.Text(value)
}

// Expect fails unless Attr, with a dotted path, gives want.
func (w *Workspace) Expect(address, path, want string) {
	w.t.Helper()
	if got := w.Attr(address, strings.Split(path, ".")...); got != want {
		w.t.Fatalf("%s.%s = %q, want %q", address, path, got, want)
	}
}
