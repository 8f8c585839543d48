//go:build linux

// Package jobs turns a run or a check into a hook.Job, and decides which of its outputs may leave the machine.
package jobs

import (
	"crypto/ecdh"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/workdir"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// urlLogin is the user:password of a URL, which may lack its scheme.
var urlLogin = regexp.MustCompile(`^(?:\w+://)?([^\s/:]*:[^\s/]+)@`)

// Maker has what every job on a machine needs.
type Maker struct {
	StateDir string
	// Key opens sealed inputs.
	Key     *ecdh.PrivateKey
	Machine machine.Machine
	Dirs    workdir.Dirs
	// NodeEnvironment has the variables that the agent's configuration file sets.
	NodeEnvironment map[string]string
	Log             *slog.Logger
}

// New opens a run's secrets and makes its directories. With an error it still returns the job's Mask, to apply to that error.
// Without one, Release must follow.
func (m Maker) New(run wire.Config, attempt int) (hook.Job, error) {
	secrets, err := wire.Open(m.Key, run)
	if err != nil {
		return hook.Job{}, err
	}
	job := hook.Job{
		Config: run, Secrets: slices.Sorted(maps.Keys(secrets)), CacheDir: filepath.Join(m.StateDir, "cache"),
		Variables: m.variablesFor(run.Extras().RunAs), Started: m.rememberProcess,
	}
	for _, login := range logins(job.BaseEnvironment()) {
		job.Mask.AddLiteral(login)
	}
	for _, credential := range credentials(run) {
		job.Mask.AddLiteral(credential)
		job.Mask.AddLiteral(url.QueryEscape(credential))
	}
	job.Config.Inputs = slices.Clone(run.Inputs)
	setInput(&job.Config, wire.InputAttempt, wire.Quote(strconv.Itoa(attempt)))
	for _, name := range job.Secrets {
		job.Mask.Add(secrets[name])
		setInput(&job.Config, name, secrets[name])
	}
	if len(secrets) > 0 {
		job.Config, err = hookspec.ResolveSecrets(job.Config, secrets)
		if err != nil {
			return job, fmt.Errorf("putting the secret inputs in the config: %w", err)
		}
	}
	if err := hookspec.CheckExtras(job.Config); err != nil {
		return job, err
	}
	if err := journal.MakeDir(job.CacheDir); err != nil {
		return job, err
	}
	job.WorkDir, err = m.Dirs.Make(job.Config, len(secrets) > 0)
	return job, err
}

// Release removes what New and the job's start left on the machine.
func (m Maker) Release(job hook.Job) {
	m.forgetProcess()
	m.Dirs.Remove(job.WorkDir)
}

// variablesFor returns a job's Variables. Another user does not inherit the agent's, and so is given
// all of /etc/environment, and the node's own environment over it.
func (m Maker) variablesFor(user string) map[string]string {
	if user == "" {
		return m.Machine.AddedVariables()
	}
	variables := m.Machine.LoginVariables(hook.DefaultPath)
	maps.Copy(variables, m.NodeEnvironment)
	return variables
}

// setInput overrides an input's value and keeps its declared type, or adds the input as Heat adds an undeclared one.
func setInput(config *wire.Config, name string, value json.RawMessage) {
	declared := false
	for i := range config.Inputs {
		if config.Inputs[i].Name == name {
			config.Inputs[i].Value = value
			declared = true
		}
	}
	if !declared {
		config.Inputs = append(config.Inputs, wire.Input{Name: name, Type: wire.TypeString, Value: value})
	}
}

// credentials returns the secrets with which anyone could report the run's result. They need masking: hooks get them
// among the inputs, as from Heat's agents, so a script that runs `env` prints them.
func credentials(run wire.Config) []string {
	password := run.InputText(wire.InputPassword)
	signal, err := url.Parse(run.InputText(wire.InputSignalID))
	if err != nil {
		return []string{password}
	}
	ahead, _ := wire.ParseSignedAhead(run.InputText(wire.InputSignalID))
	return append(ahead.Signatures, password, signal.Query().Get("temp_url_sig"), signal.Query().Get("Signature"))
}

// logins returns the user:password of each variable that is a URL with one, such as a proxy's.
func logins(variables map[string]string) (found []string) {
	for _, value := range variables {
		match := urlLogin.FindStringSubmatch(value)
		if match != nil {
			found = append(found, match[1])
		}
	}
	return found
}
