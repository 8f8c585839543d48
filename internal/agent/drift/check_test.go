//go:build linux

package drift

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/jobs"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/workdir"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestACheckKeepsNoSecretAndNoCredential(t *testing.T) {
	job := hook.Job{Secrets: []string{"token"}, Config: wire.Config{
		Options: map[string]json.RawMessage{wire.OptionExtras: wire.Encode(wire.Extras{Files: "digest", Check: "true", RunAs: "shop", WorkingDir: "/sub"})},
	}}
	for _, name := range []string{"port", "token", wire.InputServerID, wire.InputSignalID, wire.InputPassword, wire.InputCancelURL, wire.InputProgressURL, wire.InputSealed} {
		job.Config.Inputs = append(job.Config.Inputs, wire.TextInput(name, "value"))
	}
	check := CheckOf(job)
	var names []string
	for _, input := range check.Inputs {
		names = append(names, input.Name)
	}
	if !slices.Equal(names, []string{"port", wire.InputServerID}) || check.Extras() != (wire.Extras{RunAs: "shop", WorkingDir: "/sub"}) {
		t.Errorf("the check has the inputs %v and %+v", names, check.Extras())
	}
}

func newWatcher(t *testing.T) *Watcher {
	dir := t.TempDir()
	recorder := activity.NewRecorder(dir, slog.New(slog.DiscardHandler), activity.Agent{})
	maker := jobs.Maker{StateDir: dir, Machine: machine.Machine{Root: dir}, Dirs: workdir.Dirs{StateDir: dir, Recorder: recorder}}
	return &Watcher{Options: Options{Files: &install.Installer{}, Jobs: maker, Hooks: hook.Table{wire.GroupScript: hook.Script}}}
}

func TestACheckThatHangsIsStoppedAndFails(t *testing.T) {
	check := &install.Check{Config: wire.Config{Group: wire.GroupScript, Config: wire.Quote("trap 'exit 0' TERM; sleep 600 & wait")}}
	if code, failure := newWatcher(t).runCheck(t.Context(), check, time.Second); code == 0 || !strings.HasPrefix(failure, "check did not end within 1 seconds") {
		t.Errorf("the check ended with %d and %q", code, failure)
	}
}
