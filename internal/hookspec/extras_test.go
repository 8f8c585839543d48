package hookspec_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestCheckExtras(t *testing.T) {
	const entry = `{"actions": "CREATE", "config": "x", "tool": `
	for _, c := range []struct {
		group, body string
		extras      wire.Extras
		want        string
	}{
		{"script", `""`, wire.Extras{RunAs: `CORP\web admin`, WorkingDir: "/opt/shop", Check: "\ufefftrue\r\n"}, ""},
		{"ansible", `""`, wire.Extras{RunAs: "1000", WorkingDir: "a/../..b", Files: "digest"}, ""},
		{"puppet", `""`, wire.Extras{Check: "true", Files: "digest"}, ""},
		{"component", `{"configs": [` + entry + `"script"}, ` + entry + `{"get_input": "tool"}}]}`, wire.Extras{RunAs: "shop"}, ""},
		{"component", `{"configs": [` + entry + `"script"}, ` + entry + `"puppet"}]}`, wire.Extras{RunAs: "shop"}, `run_as works only for scripts and Ansible, and this config uses the hook "puppet"`},
		{"docker-compose", `""`, wire.Extras{WorkingDir: "/"}, `working_dir works only for scripts and Ansible, and this config uses the hook "docker-compose"`},
		{"script", `""`, wire.Extras{RunAs: "shop:shop"}, "run_as must be one name"},
		{"script", `""`, wire.Extras{RunAs: strings.Repeat("a", 256)}, "limit of 255 bytes"},
		{"script", `""`, wire.Extras{WorkingDir: "app"}, "has no files"},
		{"script", `""`, wire.Extras{WorkingDir: "a/../..", Files: "digest"}, "leads out of"},
		{"script", `""`, wire.Extras{WorkingDir: "~/app", Files: "digest"}, "not expanded"},
		{"script", `""`, wire.Extras{WorkingDir: "/opt\n"}, "control character"},
		{"script", `""`, wire.Extras{WorkingDir: strings.Repeat("/a", 2048)}, "limit of 4095 bytes"},
		{"script", `""`, wire.Extras{Check: "\ufeff\r\n"}, "check is blank"},
		{"script", `""`, wire.Extras{Check: "a\x00"}, "no NUL"},
		{"script", `""`, wire.Extras{Check: strings.Repeat("a", 64<<10+1)}, "limit of 64 KiB"},
	} {
		options := map[string]json.RawMessage{wire.OptionExtras: wire.Encode(c.extras)}
		err := hookspec.CheckExtras(wire.Config{Group: c.group, Config: json.RawMessage(c.body), Options: options})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %.80s: got %v, want %q", c.group, options[wire.OptionExtras], err, c.want)
		}
	}
}
