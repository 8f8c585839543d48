package tf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func withSource(source string) Extras {
	return Extras{RunExtras: RunExtras{Files: DynamicValue(map[string]any{"/app": map[string]any{"source": source}})}}
}

func TestAPlanKnowsTheDigestsOnlyOfWhatIsThere(t *testing.T) {
	entry := types.ObjectValueMust(map[string]attr.Type{"content": types.StringType}, map[string]attr.Value{"content": types.StringUnknown()})
	partly := types.DynamicValue(types.MapValueMust(entry.Type(t.Context()), map[string]attr.Value{"/a": entry}))
	laterUser := withSource(t.TempDir())
	laterUser.RunAs = types.StringUnknown()
	for name, test := range map[string]struct {
		model    Extras
		digests  string
		known    bool
		warnings int
	}{
		"no files":           {Extras{}, "<null>", true, 0},
		"only null entries":  {Extras{RunExtras: RunExtras{Files: DynamicValue(map[string]any{"/a": nil})}}, "<null>", true, 0},
		"an empty directory": {withSource(t.TempDir()), "{}", true, 0},
		"an unknown user":    {laterUser, "{}", false, 0},
		"unknown files":      {Extras{RunExtras: RunExtras{Files: types.DynamicUnknown()}}, "<unknown>", false, 0},
		"unknown content":    {Extras{RunExtras: RunExtras{Files: partly}}, "<unknown>", false, 0},
		"a missing source":   {withSource(filepath.Join(t.TempDir(), "later")), "<unknown>", false, 1},
	} {
		var diags diag.Diagnostics
		scanned := test.model.PlanExtras(t.Context(), &diags)
		if diags.HasError() || len(diags) != test.warnings || scanned.Known != test.known || test.model.FileDigests.String() != test.digests {
			t.Errorf("%s: known is %t, the digests are %s, and %v", name, scanned.Known, test.model.FileDigests, diags)
		}
	}
}

func TestAnApplyRefusesASourceThatIsNotAsPlanned(t *testing.T) {
	for want, change := range map[string]func(dir string) error{
		`"/app/new"`:           func(dir string) error { return os.WriteFile(filepath.Join(dir, "new"), nil, 0o600) },
		"an empty directory":   func(dir string) error { return os.Mkdir(filepath.Join(dir, "new"), 0o700) },
		"which does not exist": os.Remove,
	} {
		var diags diag.Diagnostics
		dir := t.TempDir()
		model := withSource(dir)
		planned := model.PlanExtras(t.Context(), &diags).Extras
		if applied := model.ApplyExtras(t.Context(), &diags); !applied.Known || applied.Extras != planned {
			t.Fatalf("with no change: %+v, %v", applied, diags)
		}
		if err := change(dir); err != nil {
			t.Fatal(err)
		}
		if model.ApplyExtras(t.Context(), &diags).Known || !strings.Contains(fmt.Sprint(diags.Errors()), want) {
			t.Errorf("got %v, want %s", diags, want)
		}
	}
}

func TestSpellingOutTheDefaultIntervalChangesNothing(t *testing.T) {
	for interval, seconds := range map[string]int64{"5m": 0, "300s": 0, "1m30s": 90} {
		model := Extras{Check: types.StringValue("true"), CheckInterval: types.StringValue(interval)}
		var imported Extras
		imported.Import(model.Settings())
		if want := (wire.Extras{Check: "true", CheckSeconds: seconds}); model.Settings() != want || imported.Settings() != want {
			t.Errorf("%s gives %+v, and after an import %+v", interval, model.Settings(), imported.Settings())
		}
	}
}

func TestTheLineEndingsOfACheckChangeNothing(t *testing.T) {
	unix, windows := Extras{Check: types.StringValue("true\ntrue\n")}, Extras{Check: types.StringValue("\ufefftrue\r\ntrue\r\n")}
	if unix.Settings() != windows.Settings() {
		t.Errorf("got %+v and %+v", unix.Settings(), windows.Settings())
	}
}
