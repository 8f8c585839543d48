package hookspec

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestOnlyAConfigThatWouldDoNothingIsEmpty(t *testing.T) {
	for _, test := range []struct{ group, config, option, want string }{
		{"script", `""`, "", "the script is empty"},
		{"script", `"\ufeff \r\n\t"`, "", "the script is empty"},
		{"script", `"true"`, "", ""},
		{"script", `{"get_input":"code"}`, "", ""},
		{"ansible", `"\n"`, "", "the playbook is empty"},
		{"ansible", `[]`, "", "the playbook is empty"},
		{"ansible", `[{"hosts":"all"}]`, "", ""},
		{"puppet", `" "`, "", "the manifest is empty"},
		{"puppet", `{"manifests":["", "\n"]}`, "", "the manifest is empty"},
		{"puppet", `{"components":[]}`, "", "the manifest is empty"},
		{"puppet", `{"manifests":["", "include a"]}`, "", ""},
		{"puppet", `{"manifests":{"get_input":"all"}}`, "", ""},
		{"puppet", `{"get_input":"code"}`, "", ""},
		{"puppet", `""`, "modules", ""},
		{"puppet", `""`, "exports", ""},
		{"component", `{"configs":[{"actions":["CREATE"],"tool":"script","config":"true"}]}`, "", ""},
		{"component", `{"configs":[{"actions":["CREATE"],"tool":"script","config":""}]}`, "", "config.configs[0].config: the script is empty"},
		{"my-hook", `""`, "", ""},
	} {
		config := wire.Config{Group: test.group, Config: json.RawMessage(test.config)}
		if test.option != "" {
			config.Options = map[string]json.RawMessage{test.option: json.RawMessage(`{"a":{}}`)}
		}
		err := CheckNotEmpty(config, false)
		if (err == nil) != (test.want == "") || err != nil && !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%+v gives %v", test, err)
		}
		if err := CheckNotEmpty(config, true); err != nil {
			t.Errorf("%+v with files gives %v", test, err)
		}
	}
}
