package hookspec

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func withOptions(t *testing.T, group, options string) wire.Config {
	config := wire.Config{Group: group, Config: wire.Quote("code")}
	if err := json.Unmarshal([]byte(options), &config.Options); err != nil {
		t.Fatal(err)
	}
	return config
}

func TestOnlyAProjectNeedsANewerAgent(t *testing.T) {
	for _, c := range []struct {
		group, options, path string
		needed               bool
	}{
		{"ansible", `{}`, "roles/shop/tasks/main.yml", false},
		{"ansible", `{}`, "/etc/ansible/ansible.cfg", false},
		{"ansible", `{}`, "ansible.cfg", true},
		{"ansible", `{"inventory": "./prod"}`, "prod/hosts", true},
		{"ansible", `{"inventory": "prod"}`, "production", false},
		{"ansible", `{"groups": ["web"]}`, "roles", true},
		{"puppet", `{}`, "modules/shop/manifests/init.pp", false},
		{"puppet", `{}`, "hiera.yaml", true},
		{"puppet", `{"modulepath": ["/opt/modules", "site"]}`, "site/role", true},
		{"script", `{}`, "hiera.yaml", false},
	} {
		config := withOptions(t, c.group, c.options)
		needs := append(wire.Needs(config), NeedsOfFiles(config, wire.Manifest{Entries: []wire.FileEntry{{Path: c.path}}})...)
		if (len(needs) > 0) != c.needed {
			t.Errorf("%+v needs %q", c, needs)
		}
	}
}

func TestThePlanChecksAProjectsOptions(t *testing.T) {
	for options, want := range map[string]string{
		`{"host": {"get_input": "name"}, "vault_password": {"get_input": "vault"}, "groups": "web, db"}`: "",
		`{"vault_password": "hunter2"}`:            "options.vault_password must be { get_input",
		`{"host": "web*"}`:                         "options.host must be a name",
		`{"groups": ["web:db"]}`:                   "options.groups has a group that is not",
		`{"groups": ["web"], "inventory": "prod"}`: "options.groups cannot go with options.inventory",
	} {
		var got string
		if err := Check(withOptions(t, "ansible", options)); err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) || (got == "") != (want == "") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: %q, want %q", options, got, want)
		}
	}
}
