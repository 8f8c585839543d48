//go:build linux

package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// newJob opens a run's secrets and makes its directories. With an error it still returns the job's Mask, to apply to that error.
func (a *agent) newJob(run wire.Config, attempt int) (hook.Job, error) {
	secrets, err := wire.Open(a.journal.PrivateKey, run)
	if err != nil {
		return hook.Job{}, err
	}
	job := hook.Job{Config: run, Secrets: slices.Sorted(maps.Keys(secrets)), CacheDir: a.statePath("cache"), Variables: a.variablesFor(run)}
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
		if job.Config, err = hookspec.ResolveSecrets(job.Config, secrets); err != nil {
			return job, fmt.Errorf("putting the secret inputs in the config: %w", err)
		}
	}
	if err := hookspec.CheckExtras(job.Config); err != nil {
		return job, err
	}
	if err := journal.MakeDir(job.CacheDir); err != nil {
		return job, err
	}
	job.WorkDir, err = a.makeRunDir(job.Config, len(secrets) > 0)
	return job, err
}

// setInput overrides an input's value and keeps its declared type, or adds the input as Heat adds an undeclared one.
func setInput(config *wire.Config, name string, value json.RawMessage) {
	declared := false
	for i := range config.Inputs {
		if config.Inputs[i].Name == name {
			config.Inputs[i].Value, declared = value, true
		}
	}
	if !declared {
		config.Inputs = append(config.Inputs, wire.Input{Name: name, Type: wire.TypeString, Value: value})
	}
}

// credentials returns the secrets with which anyone could report the run's result. They need masking: hooks get them
// among the inputs, as from Heat's agents, so a script that runs `env` prints them.
func credentials(run wire.Config) []string {
	all := []string{run.InputText(wire.InputPassword)}
	if signal, err := url.Parse(run.InputText(wire.InputSignalID)); err == nil {
		all = append(all, signal.Query().Get("temp_url_sig"), signal.Query().Get("Signature"))
	}
	return all
}
