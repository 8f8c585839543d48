package hot

import (
	"slices"
	"strings"
	"testing"
)

func TestKeepEndings(t *testing.T) {
	const (
		script   = "a: |\n  run\n"
		held     = version + "x: {type: 'file:///last.yaml'}\nw: {type: 'file:///inner.yaml'}\nb: |\n  run\nc:\n- |\n  run"
		top      = version + "x: {type: last.yaml}\nw: {type: inner.yaml}\nb: |\n  run\nc:\n- |+\n  run \n\n"
		followed = version + script + "z: 1\n"
	)
	have := mustBundle(t, held, "resource_registry: {resources: {r: {A::B: 'file:///mapped.yaml'}}}", map[string]string{
		"file:///last.yaml": version + strings.TrimSpace(script), "file:///mapped.yaml": version + "m: run", "file:///inner.yaml": followed,
	})
	endings := EndingsOf(held, have.Files)
	for name, c := range map[string]struct{ top, last, wantTop, wantLast string }{
		"same files":      {top, version + script, `"b":"run\n","c":["run"]}`, `"a":"run"}`},
		"no longer last":  {top + "d: 1", followed, `"c":["run"],"d":1}`, `"a":"run","z":1}`},
		"edited":          {top + "  more\n", version + script + "  more\n", "  more\n", "  more\n"},
		"not at an end":   {strings.Replace(top, "b: |\n  run\n", "b: |+\n  run\n\n", 1), followed, `"b":"run\n\n","c":["run"]}`, `"z":1}`},
		"already as held": {version + "c: [run] # note", version + "a: run # note", "# note", "# note"},
	} {
		want := mustBundle(t, c.top, "resource_registry: {resources: {r: {A::B: mapped.yaml}}}", map[string]string{
			"last.yaml": c.last, "mapped.yaml": version + "m: >\n  run\n", "inner.yaml": followed,
		})
		template, files := Held{Bundle: have, Text: held, Endings: endings}.Keep(c.top, want)
		if !strings.HasSuffix(template, c.wantTop) || !strings.HasSuffix(files["last.yaml"], c.wantLast) ||
			!strings.HasSuffix(files["mapped.yaml"], `"m":"run"}`) || files["inner.yaml"] != followed || want.Files["last.yaml"] != c.last {
			t.Errorf("%s: %s\n%q", name, template, files)
		}
	}
}

// State keeps the digests across releases.
func TestEndingMarks(t *testing.T) {
	got := EndingsOf(version+"a: [{b: run}]", map[string]string{"script": "run", "number.yaml": version + "a: 1", "whole.yaml": version + "a: |\n  run\n"})
	if !slices.Equal(got, Endings{"35c5d98f45f9351d"}) {
		t.Errorf("got %q", got)
	}
}
