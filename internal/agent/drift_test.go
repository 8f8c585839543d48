//go:build linux

package agent

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestACheckKeepsNoSecretAndNoCredential(t *testing.T) {
	job := hook.Job{Secrets: []string{"token"}, Config: wire.Config{
		Options: map[string]json.RawMessage{wire.OptionExtras: wire.Encode(wire.Extras{Files: "digest", Check: "true", RunAs: "shop", WorkingDir: "/sub"})},
	}}
	for _, name := range []string{"port", "token", wire.InputServerID, wire.InputSignalID, wire.InputPassword, wire.InputCancelURL, wire.InputProgressURL, wire.InputSealed} {
		job.Config.Inputs = append(job.Config.Inputs, wire.TextInput(name, "value"))
	}
	check := checkOf(job)
	var names []string
	for _, input := range check.Inputs {
		names = append(names, input.Name)
	}
	if !slices.Equal(names, []string{"port", wire.InputServerID}) || check.Extras() != (wire.Extras{RunAs: "shop", WorkingDir: "/sub"}) {
		t.Errorf("the check has the inputs %v and %+v", names, check.Extras())
	}
}

func TestACheckThatHangsIsStoppedAndFails(t *testing.T) {
	dir := t.TempDir()
	options := Options{StateDir: dir, Root: dir, Log: slog.New(slog.DiscardHandler), Parts: Parts{Hooks: hook.Table{wire.GroupScript: hook.Script}}}
	a := &agent{Options: options, poller: &poller{}, recorder: newActivityRecorder(options, ""), journal: &journal.Journal{}, files: &install.Store{}}
	check := &install.Check{Config: wire.Config{Group: wire.GroupScript, Config: wire.Quote("trap 'exit 0' TERM; sleep 600 & wait")}}
	if code, failure := a.runCheck(t.Context(), check, time.Second); code == 0 || !strings.HasPrefix(failure, "check did not end within 1 seconds") {
		t.Errorf("the check ended with %d and %q", code, failure)
	}
}

func TestDriftLeavesAStatusWithinItsLimit(t *testing.T) {
	status := wire.Status{Hostname: strings.Repeat("h", 30_000), Drift: map[string]wire.Drift{}}
	for i := range 100 {
		status.Drift[fmt.Sprint(i)] = wire.Drift{RunID: "run", Text: strings.Repeat("/etc/shop.conf: content changed\n", 20)}
	}
	fitted := fitStatus(status)
	if size := len(wire.Encode(fitted)); size > wire.MaxStatusBytes || len(fitted.Drift) != 100 {
		t.Errorf("the status has %d bytes and %d deployments", size, len(fitted.Drift))
	}
}
