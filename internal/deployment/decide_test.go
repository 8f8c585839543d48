package deployment

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var allActions = []string{wire.ActionCreate, wire.ActionUpdate, wire.ActionDelete}

// situation starts as a deployment whose CREATE has succeeded, and a configuration that matches it.
type situation struct {
	records.Stored
	spec    Spec
	config  wire.Config
	status  *channel.Status
	destroy bool
	// tried means that the latest run is this apply's own, and drained that it has done the step before.
	tried, steps, drained, reverted bool
}

func newSituation(t *testing.T) *situation {
	s := &situation{
		spec: Spec{Arguments: Arguments{
			Name: "site", ServerID: "node", InstanceID: "i-1", ConfigID: "config", Actions: allActions, InputValues: map[string]any{"port": "80", "disk": "a"},
		}, Wait: true},
		config: wire.Config{Group: wire.GroupScript, Config: wire.Quote("true"), Inputs: []wire.Input{{Name: "port"}, {Name: "disk", ReplaceOnChange: true}}},
		Stored: records.Stored{
			Row:        heat.Deployment{ID: "id", ServerID: "node", Action: wire.ActionCreate, Status: heat.DeploymentComplete},
			Record:     records.Record{Run: &channel.Mailbox{}},
			FullResult: &wire.Result{InstallID: "disk-1"},
		},
	}
	s.Record = recordFor(s.Record, s.spec, s.content(t))
	s.Row.InputValues = s.Record.InputValues(s.spec.InputValues)
	return s
}

func (s *situation) content(t *testing.T) softwareconfig.Content {
	source := softwareconfig.SourceOf(s.config)
	if s.spec.Inline != nil {
		source, _ = new(Deployer).source(t.Context(), s.spec)
	}
	content, err := softwareconfig.Fill(source, s.spec.InputValues)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func (s *situation) wantScript() {
	s.spec.Inline = &Inline{Script: "true\n", Extras: wire.Extras{Files: "manifest", Check: "true"}}
	s.spec.ConfigID, s.spec.InlineDigest = "", s.spec.Inline.Digest()
}

// withScript returns a case in which the CREATE, "run-1", was of a script with files and a check.
func withScript(arrange func(*situation)) func(*situation) {
	return func(s *situation) {
		s.wantScript()
		content, _ := softwareconfig.Fill(softwareconfig.Inline("site", s.spec.Inline.Script, s.spec.Inline.Extras), s.spec.InputValues)
		s.Record = recordFor(s.Record, s.spec, content)
		s.Record.RunID = "run-1"
		arrange(s)
	}
}

func (s *situation) reportDrift(instanceID, runID string) {
	s.status = &channel.Status{Status: wire.Status{InstanceID: instanceID, Drift: map[string]wire.Drift{"id": {RunID: runID, Text: "/etc/motd is missing"}}}}
}

// latest makes another run the latest, after the CREATE if it is not one itself.
func (s *situation) latest(action, status string) {
	if action != wire.ActionCreate {
		s.Record.Before = s.History()
	}
	s.Row.Action, s.Row.Status, s.FullResult = action, status, nil
}

// whatRuns puts the decision in the guide's words.
func (s *situation) whatRuns(t *testing.T) string {
	has := observed(s.Stored).withStatus(s.Stored, s.status, s.spec.InstanceID)
	wants := wanted(s.Stored, s.spec, s.content(t))
	if s.destroy {
		wants = removal(s.content(t), s.spec.Actions)
	}
	has.Tried, has.Drained = s.tried, s.drained
	wants.RollBack, wants.Steps, wants.Reverted = s.spec.RollBack, s.steps, s.reverted
	switch step := Decide(has, wants); step.Kind {
	case Nothing, Skip, Amend:
		return "Nothing"
	case RollBack:
		return "UPDATE, with the old content"
	case After:
		return "`after_each`"
	case Before:
		s.drained = true
		return "`before_each`, then " + s.whatRuns(t)
	case Follow:
		return "Nothing new"
	case Replace:
		return Decide(has, removal(s.content(t), s.spec.Actions)).Action + ", then " + Decide(Observed{}, wants).Action
	case Supersede, Cancel:
		s.Row.Status = heat.DeploymentFailed
		return s.whatRuns(t)
	default:
		return step.Action
	}
}

// situations has the rows of the guide's table, each with the ways in which it can come about.
var situations = map[string][]func(*situation){
	"The deployment is new": {func(s *situation) { s.Stored = records.Stored{} }},
	"Nothing has changed": {
		func(*situation) {},
		withScript(func(*situation) {}),
		withScript(func(s *situation) { s.reportDrift("i-1", "run-0") }),
		withScript(func(s *situation) { s.reportDrift("i-2", "run-1") }),
		func(s *situation) { s.spec.InputValues["port"] = json.Number("80") },
		func(s *situation) { s.spec.InstanceID = "I-1" },
		func(s *situation) {
			s.status = &channel.Status{Status: wire.Status{InstallID: "disk-2", InstanceID: "i-2"}}
		},
	},
	"The config's text, group, options or outputs change": {
		func(s *situation) { s.config.Config = wire.Quote("false") },
		func(s *situation) { s.config.Group = "custom" },
		func(s *situation) { s.config.Options = map[string]json.RawMessage{"a": wire.Quote("b")} },
		func(s *situation) { s.config.Outputs = []wire.Output{{Name: "url"}} },
	},
	"`script`, `run_as`, `working_dir`, `check`, `check_interval` or `healthy_timeout` changes": {
		withScript(func(s *situation) { s.spec.Inline.Script = "false" }),
		withScript(func(s *situation) { s.spec.Inline.Extras.RunAs = "shop" }),
		withScript(func(s *situation) { s.spec.Inline.Extras.WorkingDir = "/opt" }),
		withScript(func(s *situation) { s.spec.Inline.Extras.Check = "false" }),
		withScript(func(s *situation) { s.spec.Inline.Extras.CheckSeconds = 1 }),
		withScript(func(s *situation) { s.spec.Inline.Extras.HealthySeconds = 1 }),
	},
	"A file's path, content, mode or owner changes": {withScript(func(s *situation) { s.spec.Inline.Extras.Files = "another" })},
	"`script` takes the place of `config_id`, or the reverse": {
		(*situation).wantScript,
		withScript(func(s *situation) { s.spec.Inline = nil }),
	},
	"Only a script's line endings, or a source's place or time, change": {withScript(func(s *situation) { s.spec.Inline.Script = "\ufefftrue\r\n" })},
	"The machine has [drifted](#drift)": {
		withScript(func(s *situation) { s.reportDrift("i-1", "run-1") }),
		withScript(func(s *situation) { // after an action that was not listed
			s.Record.Run, s.Record.RunID, s.Record.LastRunID = nil, "", s.WatchedRun()
			s.reportDrift("i-1", "run-1")
		}),
	},
	"It has drifted during another deployment's run": {
		withScript(func(s *situation) {
			s.status = &channel.Status{Status: wire.Status{Drift: map[string]wire.Drift{"id": {RunID: "run-1", Text: "/etc/motd is missing", NoRepair: true}}}}
		}),
	},
	"It has drifted, and UPDATE is not in `actions`": {
		withScript(func(s *situation) { s.spec.Actions = []string{wire.ActionCreate}; s.reportDrift("i-1", "run-1") }),
	},
	"An input's value changes":                               {func(s *situation) { s.spec.InputValues["port"] = "81" }},
	"`triggers` changes":                                     {func(s *situation) { s.spec.Triggers = "2" }},
	"`secret_inputs_wo_version` changes":                     {func(s *situation) { s.spec.SecretsVersion = "2" }},
	"`config_id` names another config with the same content": {func(s *situation) { s.spec.ConfigID, s.config.Name = "twin", "twin" }},
	"`name`, `actions`, `wait`, `on_delete_failure` or `timeouts` changes": {
		func(s *situation) { s.spec.Name, s.spec.Actions, s.spec.Wait = "other", nil, false },
	},
	"The action that is due is not in `actions`": {
		func(s *situation) { s.spec.Triggers, s.spec.Actions = "2", []string{wire.ActionCreate} },
		func(s *situation) { s.Stored, s.spec.Actions = records.Stored{}, []string{wire.ActionUpdate} },
		func(s *situation) { s.destroy, s.spec.Actions = true, nil },
	},
	"A `replace_on_change` input changes": {func(s *situation) { s.spec.InputValues["disk"] = "b" }},
	"`server_id` changes":                 {func(s *situation) { s.spec.ServerID = "other" }},
	"`instance_id` changes":               {func(s *situation) { s.spec.InstanceID = "i-2" }, withScript(func(s *situation) { s.spec.InstanceID = "i-2" })},
	"`instance_id` is added or removed": {
		func(s *situation) { s.spec.InstanceID = "" },
		func(s *situation) { s.Record.InstanceID = "" },
	},
	"The server is rebuilt under the same id": {
		func(s *situation) {
			s.Record.InstanceID, s.status = "", &channel.Status{Status: wire.Status{InstallID: "disk-1", InstanceID: "i-0"}}
		},
		func(s *situation) {
			s.status = &channel.Status{Status: wire.Status{InstallID: "disk-2", InstanceID: "i-1"}}
		},
		func(s *situation) {
			s.spec.Triggers, s.status = "2", &channel.Status{Status: wire.Status{InstallID: "disk-2"}}
		},
	},
	"The last CREATE failed":                       {func(s *situation) { s.latest(wire.ActionCreate, heat.DeploymentFailed) }},
	"The last UPDATE failed":                       {func(s *situation) { s.latest(wire.ActionUpdate, heat.DeploymentFailed) }},
	"A run with the same content is still pending": {func(s *situation) { s.latest(wire.ActionUpdate, heat.DeploymentInProgress) }},
	"A destroy started DELETE, and you apply instead": {
		func(s *situation) { s.latest(wire.ActionDelete, heat.DeploymentInProgress) },
		func(s *situation) { s.latest(wire.ActionDelete, heat.DeploymentFailed) },
		func(s *situation) { s.latest(wire.ActionDelete, heat.DeploymentComplete) },
	},
	"It is destroyed after a run has succeeded": {
		func(s *situation) { s.destroy = true },
		func(s *situation) { s.destroy = true; s.latest(wire.ActionUpdate, heat.DeploymentFailed) },
		func(s *situation) { s.destroy = true; s.latest(wire.ActionDelete, heat.DeploymentFailed) },
	},
	"It is destroyed, and CREATE was not in `actions`": {
		func(s *situation) {
			s.destroy, s.Record.Run, s.FullResult, s.spec.Actions = true, nil, nil, []string{wire.ActionDelete}
		},
	},
	"UPDATE fails or times out, with `on_failure = \"rollback\"`": {
		func(s *situation) {
			s.latest(wire.ActionUpdate, heat.DeploymentFailed)
			s.tried, s.spec.RollBack = true, true
		},
	},
	"CREATE fails, or the rollback itself does": {
		func(s *situation) {
			s.latest(wire.ActionCreate, heat.DeploymentFailed)
			s.tried, s.spec.RollBack = true, true
		},
		func(s *situation) {
			s.latest(wire.ActionUpdate, heat.DeploymentFailed)
			s.tried, s.spec.RollBack, s.Record.RolledBack = true, true, true
		},
	},
	"The last UPDATE was rolled back":                             {func(s *situation) { s.Record.RolledBack, s.spec.Triggers = true, "2" }},
	"It was rolled back, and the configuration has gone back too": {func(s *situation) { s.Record.RolledBack = true }},
	"A group with steps has an UPDATE for a server":               {func(s *situation) { s.steps, s.spec.Triggers = true, "2" }},
	"A group with steps takes back an UPDATE that succeeded":      {func(s *situation) { s.steps, s.reverted = true, true }},
	"A group with steps removes a server":                         {func(s *situation) { s.steps, s.destroy = true, true }},
	"A server has had `before_each`, and its last run succeeded": {
		func(s *situation) { s.steps, s.Record.OwesAfter = true, true },
		func(s *situation) { s.steps, s.Record.OwesAfter, s.Record.RolledBack, s.tried = true, true, true, true },
	},
	"A server has had `before_each`, and its run fails": {
		func(s *situation) {
			s.latest(wire.ActionUpdate, heat.DeploymentFailed)
			s.steps, s.Record.OwesAfter, s.tried = true, true, true
		},
		func(s *situation) { s.steps, s.Record.OwesAfter, s.Record.StillBroken = true, true, true },
	},
	"`before_each`, `after_each` or `on_failure` changes": {func(s *situation) { s.steps, s.spec.RollBack = true, true }},
	"It is destroyed after CREATE has only failed":        {func(s *situation) { s.destroy = true; s.latest(wire.ActionCreate, heat.DeploymentFailed) }},
}

// The expected answers are the guide's own, so neither can change without the other.
func TestWhatRunsWhen(t *testing.T) {
	guide, err := os.ReadFile("../../templates/guides/deployments.md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(guide), "| Situation | What runs |\n|---|---|\n")
	table, _, _ := strings.Cut(section, "\n\n")
	rows := regexp.MustCompile(`(?m)^\| (.+) \| (.+) \|$`).FindAllStringSubmatch(table, -1)
	if len(rows) != len(situations) {
		t.Errorf("the guide has %d rows, and the test %d", len(rows), len(situations))
	}
	for _, row := range rows {
		if len(situations[row[1]]) == 0 {
			t.Errorf("no case for %q", row[1])
		}
		for i, arrange := range situations[row[1]] {
			s := newSituation(t)
			if arrange(s); s.whatRuns(t) != row[2] {
				t.Errorf("%s (case %d): %s, but the guide says %s", row[1], i, s.whatRuns(t), row[2])
			}
		}
	}
}

func TestDecideAboutPendingRunsAndRebuilds(t *testing.T) {
	const pending, complete = heat.DeploymentInProgress, heat.DeploymentComplete
	onlyUpdate := []string{wire.ActionUpdate}
	for name, c := range map[string]struct {
		has   Observed
		wants Wanted
		want  Step
	}{
		"not waited for":          {Observed{Status: pending}, Wanted{}, Step{}},
		"out of date":             {Observed{Status: pending}, Wanted{Changed: true}, Step{Kind: Supersede}},
		"dropped from a document": {Observed{Status: pending, Unpublished: true}, Wanted{}, Step{Kind: Publish, Due: DueUnpublished}},
		"for another instance":    {Observed{Status: pending}, Wanted{Readdressed: true}, Step{Kind: Supersede}},
		"destroyed again":         {Observed{Status: pending, Deleting: true}, Wanted{Removed: true}, Step{Kind: Follow}},
		"only in Heat":            {Observed{Status: pending, Undeliverable: true}, Wanted{Wait: true}, Step{Kind: Supersede}},
		"destroyed in its CREATE": {Observed{Status: pending}, Wanted{Removed: true, Actions: allActions}, Step{Kind: Cancel}},
		"a DELETE only in Heat":   {Observed{Status: pending, Deleting: true, Undeliverable: true}, Wanted{Removed: true}, Step{Kind: Supersede}},
		"stored halfway":          {Observed{Status: complete, Created: true, Unfinished: true}, Wanted{}, Step{Kind: Amend, Due: DueUnfinished}},
		"failed in this apply":    {Observed{Status: heat.DeploymentFailed, Tried: true}, Wanted{Actions: allActions}, Step{}},
		"failed in this destroy":  {Observed{Status: heat.DeploymentFailed, Succeeded: true, Tried: true}, Wanted{Removed: true, Actions: allActions}, Step{}},
		"declined in this apply":  {Observed{Status: heat.DeploymentFailed, Tried: true, Rebuilt: true}, Wanted{Actions: allActions}, Step{Run, wire.ActionCreate, DueRebuilt}},
		"drifted":                 {Observed{Status: complete, Created: true, Drifted: true}, Wanted{Actions: onlyUpdate}, Step{Run, wire.ActionUpdate, DueDrifted}},
		"drifted, with no UPDATE": {Observed{Status: complete, Created: true, Drifted: true}, Wanted{Actions: []string{wire.ActionCreate}}, Step{}},
		"rebuilt, with no CREATE": {Observed{Status: complete, Created: true, Rebuilt: true}, Wanted{Actions: onlyUpdate}, Step{Skip, wire.ActionCreate, DueRebuilt}},
		"the same, and changed":   {Observed{Status: complete, Created: true, Rebuilt: true}, Wanted{Changed: true, Actions: onlyUpdate}, Step{Run, wire.ActionUpdate, DueRebuilt}},
	} {
		if got := Decide(c.has, c.wants); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}

// A plan has only the status and the reason that the refresh left in state, and must still agree with the apply.
func TestAPlanDecidesAsTheApplyDoes(t *testing.T) {
	for _, has := range []Observed{
		{Status: heat.DeploymentComplete, Created: true},
		{Status: heat.DeploymentComplete, Created: true, Rebuilt: true},
		{Status: heat.DeploymentComplete, Created: true, Drifted: true},
		{Status: heat.DeploymentComplete, Created: true, Unfinished: true},
		{Status: heat.DeploymentComplete, Created: true, RolledBack: true},
		{Status: heat.DeploymentComplete, Created: true, OwesAfter: true},
		{Status: heat.DeploymentComplete, Deleting: true},
		{Status: heat.DeploymentFailed},
		{Status: heat.DeploymentFailed, Created: true},
		{Status: heat.DeploymentFailed, Deleting: true},
		{Status: heat.DeploymentInProgress},
		{Status: heat.DeploymentInProgress, Unpublished: true},
		{Status: heat.DeploymentInProgress, Deleting: true},
	} {
		inState := FromState(has.Status, Decide(has, Wanted{Actions: allActions}).Due)
		for flags := range 8 {
			wants := Wanted{Changed: flags&1 != 0, Moved: flags&2 != 0, Wait: flags&4 != 0, Actions: allActions}
			if planned, applied := Decide(inState, wants), Decide(has, wants); planned.Kind != applied.Kind {
				t.Errorf("%+v and %+v: the plan has %+v, and the apply %+v", has, wants, planned, applied)
			}
		}
	}
}
