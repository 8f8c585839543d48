package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// OptionExtras holds a config's Extras, unless they are all unset.
const OptionExtras = ProviderOptionPrefix + "extras"

// ExtrasSuffix ends the group of a config that only an agent with Features may run. Any other finds no hook for the
// group, so it runs nothing, and its error shows these words.
const ExtrasSuffix = " (needs heat-agent 0.3)"

// DefaultCheckInterval is how often a check runs unless Extras say otherwise.
const DefaultCheckInterval = 5 * time.Minute

// Extras are what a config can ask of the agent beyond Heat's own fields. They are part of a deployment's digest,
// so an unset field must stay out of the JSON.
type Extras struct {
	// Files is the SHA-256, in hex, of a Manifest.
	Files      string `json:"files,omitempty"`
	RunAs      string `json:"run_as,omitempty"`
	WorkingDir string `json:"working_dir,omitempty"`
	// Check is a script that the agent runs between runs. It fails if the machine has drifted.
	Check        string `json:"check,omitempty"`
	CheckSeconds int64  `json:"check_seconds,omitempty"`
	// HealthySeconds is how long a run waits for Check to pass.
	HealthySeconds int64 `json:"healthy_seconds,omitempty"`
	// AnyOutputs makes an output of each output file that a script writes, declared or not.
	AnyOutputs bool `json:"any_outputs,omitempty"`
	// Purge says that the Manifest has a directory to purge, and Links that it has a link which may lead anywhere.
	Purge bool `json:"purge,omitempty"`
	Links bool `json:"links,omitempty"`
	// OnChange says that the Manifest has a Watch, and Substitute that it has a file with placeholders.
	OnChange   bool `json:"on_change,omitempty"`
	Substitute bool `json:"substitute,omitempty"`
	// PackedFiles says that the run's FilesURL answers with PackedDownloads. Only a run has it, and it is in no digest.
	PackedFiles bool `json:"packed_files,omitempty"`
	// Command makes a one-off run a command of heatctl. No config has it.
	Command CommandOffer `json:"command,omitzero"`
}

// HealthyTimeout is HealthySeconds as a duration.
func (e Extras) HealthyTimeout() time.Duration { return time.Duration(e.HealthySeconds) * time.Second }

// ErrNewerExtras is a config with a setting that this release does not know, and so must not run without.
var ErrNewerExtras = errors.New("the config has a setting from a newer release")

// ReadExtras returns a config's Extras.
func ReadExtras(config Config) (extras Extras, err error) {
	raw, given := config.Options[OptionExtras]
	if !given {
		return Extras{}, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if decoder.DisallowUnknownFields(); decoder.Decode(&extras) != nil {
		return extras, ErrNewerExtras
	}
	return extras, nil
}

// Extras is ReadExtras for a config that is known to pass it.
func (c Config) Extras() Extras {
	extras, _ := ReadExtras(c)
	return extras
}

// Feature is something that not every agent can do. A Status lists those of its agent.
type Feature string

// Features. Users see these words in the error about an agent that lacks one.
const (
	FeatureFiles         Feature = "files"
	FeatureRunAs         Feature = "run_as"
	FeatureWorkingDir    Feature = "working_dir"
	FeatureCheck         Feature = "check"
	FeatureHealthy       Feature = "healthy_timeout"
	FeatureAnyOutputs    Feature = "undeclared outputs"
	FeatureOneOff        Feature = "heat_run"
	FeaturePacks         Feature = "support for many small files"
	FeatureDeleteSecrets Feature = "secret inputs for DELETE"
	FeatureFileRead      Feature = "heat_node_file"
	FeatureFetch         Feature = "heatctl get"
	FeatureCommands      Feature = "heatctl run"
	FeaturePurge         Feature = "purge"
	FeatureLinks         Feature = "link and absolute links"
	FeatureOnChange      Feature = "on_change"
	FeatureSubstitute    Feature = "substitute"
	FeatureProjects      Feature = "support for Ansible projects and Puppet control repositories"
)

// Features are those of this release's agent.
var Features = []Feature{
	FeatureFiles, FeaturePacks, FeaturePurge, FeatureLinks, FeatureOnChange, FeatureSubstitute,
	FeatureRunAs, FeatureWorkingDir, FeatureCheck, FeatureHealthy, FeatureAnyOutputs, FeatureOneOff, FeatureFileRead,
	FeatureProjects, FeatureFetch,
	FeatureCommands,
	FeatureDeleteSecrets,
}

// Needs returns what an agent must be able to do for a run.
func Needs(run Config) (needs []Feature) {
	extras := run.Extras()
	need := func(feature Feature, needed bool) {
		if needed {
			needs = append(needs, feature)
		}
	}
	need(FeatureFiles, extras.Files != "")
	need(FeaturePacks, extras.PackedFiles)
	need(FeaturePurge, extras.Purge)
	need(FeatureLinks, extras.Links)
	need(FeatureOnChange, extras.OnChange)
	need(FeatureSubstitute, extras.Substitute)
	need(FeatureProjects, hasProjectOptions(run))
	need(FeatureCommands, extras.Command != CommandOffer{})
	need(FeatureRunAs, extras.RunAs != "")
	need(FeatureWorkingDir, extras.WorkingDir != "")
	need(FeatureCheck, extras.Check != "")
	need(FeatureHealthy, extras.HealthySeconds != 0)
	need(FeatureAnyOutputs, extras.AnyOutputs && !NamesAllOutputs(Text(run.Config)))
	need(FeatureOneOff, run.Delivery.OneOff && run.Delivery.Read == nil)
	need(FeatureFileRead, run.Delivery.Read != nil)
	need(FeatureFetch, run.Delivery.IsFetch())
	return needs
}

// hasProjectOptions reports whether a config has options for Ansible that an older agent would only warn of.
func hasProjectOptions(run Config) bool {
	group := strings.TrimSuffix(strings.TrimSuffix(run.Group, ExtrasSuffix), UnresolvedSuffix)
	if group != GroupAnsible && group != GroupComponent {
		return false
	}
	return slices.ContainsFunc([]string{"host", "groups", "vault_password"}, func(name string) bool { return Text(run.Options[name]) != "" })
}
