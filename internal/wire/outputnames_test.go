package wire_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// spell writes out the variable that @ stands for.
func spell(script string) string { return strings.ReplaceAll(script, "@", wire.InputOutputsPath) }

func TestOutputsThatAScriptSpellsOut(t *testing.T) {
	for script, want := range map[string][]string{
		`systemctl restart shop`:                      nil,
		`hostname >$@.host`:                           {"host"},
		`hostname > "$@.host"; id >> "${@}.a-b.c_1"`:  {"a-b.c_1", "host"},
		"(id >\"$@\".b)\nid >${@}.a 2>&1\nid >$@.b\n": {"a", "b"},
		`id | tee -a "$@.id" && true`:                 {"id"},
		"cat >\"$@.text\"<<EOF\nhello\nEOF":           {"text"},
		`date >"$@.deploy_time"`:                      {"deploy_time"},
	} {
		script = spell(script)
		if got := wire.OutputsNamedIn(script); !slices.Equal(got, want) || !wire.NamesAllOutputs(script) {
			t.Errorf("%q names %q, want %q; all of them: %t", script, got, want, wire.NamesAllOutputs(script))
		}
	}
}

func TestOutputsThatOnlyTheRunCanName(t *testing.T) {
	for _, script := range []string{
		`id >"$@.$name"`, `id >$@.disk$i`, `id >"$@.disk"$i`, `id >"$@.disk""$i"`, `id >$@.disk"$i"`, "id >$@.disk`date`",
		`id >"$@.disk $i"`, `id >"$@.a;$i"`, `id >"$@.a)"`, `id >$@.a\ b`, "id >$@.a\\\nb", "id >$@.a\r\n", `id >$@.café`,
		`base="$@.disk"; id >"$base$i"`, `save "$@.disk" 1`, `id >$(echo $@.disk)$i`, `touch $@.{a,b}`, `id | tee $@.a{1,2}`,
		`eval "id >$@.disk"$i`, `id >"${@%x}.a"`, `cd "$(dirname "$@")"`, `open(os.environ["@"] + ".a", "w")`,
		`id >"$@.deploy_stdout"`, `id >$@.deploy_run`, `id >$@.` + strings.Repeat("a", 300),
	} {
		script = spell("id >$@.known\n" + script)
		if got := wire.OutputsNamedIn(script); wire.NamesAllOutputs(script) || !slices.Equal(got, []string{"known"}) {
			t.Errorf("%q names %q; all of them: %t", script, got, wire.NamesAllOutputs(script))
		}
	}
}
