package hook_test

import (
	"fmt"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestUndeclaredOutputs(t *testing.T) {
	run := func(script string) hooktest.Outcome {
		return hooktest.Run(t.Context(), hooks, scriptWith(t, wire.Extras{AnyOutputs: true}, "o=$heat_outputs_path\n"+script, "declared", "unwritten"))
	}
	got := run(`for name in declared "disk 1" deploy_time; do printf %s "$name" >"$o.$name"; done; : >"${o}_scratch"`).Want(t, 0)
	for _, name := range []string{"declared", "disk 1", "deploy_time"} {
		got.WantOutput(t, name, name)
	}
	if len(got.Outputs) != 3 {
		t.Errorf("the outputs are %s", got.Outputs)
	}

	got = run(`: >$o.deploy_status_code; : >$o.deploy_run; : >$o.; : >"$o.$(printf '\377')"`).
		Want(t, 1, `"deploy_status_code": the run's result uses this name`, `"deploy_run": the run's`, `"": a name must`, `"\xff": a name must`)
	if len(got.Outputs) != 0 {
		t.Errorf("the outputs are %s", got.Outputs)
	}

	const many = `for i in $(seq %d); do : >$o.$i; done`
	if got := run(fmt.Sprintf(many, wire.MaxUndeclaredOutputs)).Want(t, 0); len(got.Outputs) != wire.MaxUndeclaredOutputs {
		t.Errorf("got %d outputs", len(got.Outputs))
	}
	run(fmt.Sprintf(many, wire.MaxUndeclaredOutputs+1)).Want(t, 1, "more outputs than the limit of 1000")
	run(`yes | head -c 400000 >$o.a; cp $o.a $o.b`).Want(t, 1, `"b": the file is too large`)
}

func TestEmptyScriptStartsNothing(t *testing.T) {
	for _, script := range []string{"", "#!/bin/sh  -e\n"} {
		job := scriptWith(t, wire.Extras{AnyOutputs: true}, script)
		job.Started = func(int) { t.Errorf("%q started a process", script) }
		hooktest.Run(t.Context(), hooks, job).Want(t, 0)
	}
}
