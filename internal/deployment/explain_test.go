package deployment

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAFailureGivesAnExitCodeOnlyIfSomethingExited(t *testing.T) {
	const start, end = `CREATE of deployment "site" failed on web`, "\n\nDeployment ID: id"
	for _, c := range []struct {
		result       wire.Result
		reason, want string
	}{
		{wire.Result{ExitCode: 3, Stderr: "no"}, "Exited with code 3", " with exit code 3.\n\nLast lines of stderr:\n  no"},
		{wire.Result{ExitCode: 1, Stderr: "hi", Outcome: wire.Interrupted}, "cut", ".\n\n  cut\n\nLast lines of its output:\n  hi"},
		{wire.Result{ExitCode: 143, Stdout: "hi", Stderr: "no", Outcome: wire.Interrupted}, "stopped", ".\n\n  stopped\n\nLast lines of stderr:\n  no"},
	} {
		failed := records.Stored{
			Record: records.Record{Name: "site"},
			Row:    heat.Deployment{ID: "id", Action: wire.ActionCreate, Status: heat.DeploymentFailed, StatusReason: c.reason, OutputValues: wire.Encode(c.result)},
		}
		if got := explainFailure(failed, run.Failed, "web", strings.Clone); got != start+c.want+end {
			t.Errorf("got %q, want %q", got, start+c.want+end)
		}
	}
}

func TestATraceIsNotShownBeforeItsSensitiveOutputIsWritten(t *testing.T) {
	for name, c := range map[string]struct {
		result wire.Result
		want   string
	}{
		"unwritten": {wire.Result{Stderr: "+ key=plum\nno room"}, "Its output is not shown"},
		"written":   {wire.Result{Stderr: "+ key=plum\nno room", Outputs: map[string]json.RawMessage{"key": wire.Quote("plum")}}, "+ key=(sensitive)"},
		"no trace":  {wire.Result{Stderr: "no room"}, "no room"},
	} {
		failed := records.Stored{Record: records.Record{Sensitive: []string{"key"}}, Row: heat.Deployment{ID: "id"}, FullResult: &c.result}
		if got := explainFailure(failed, run.Failed, "web", strings.Clone); !strings.Contains(got, c.want) || strings.Contains(got, "plum") {
			t.Errorf("%s: %s", name, got)
		}
	}
}
