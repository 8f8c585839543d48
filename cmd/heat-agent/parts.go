//go:build linux

package main

import (
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/puppet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/stock"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var parts = agent.Parts{
	ConfigPaths: append([]string{agent.DefaultConfigPath}, stock.ConfigPaths...),
	OpenSource:  stock.Open,
	Reporter:    stock.Signals{},
	Hooks: hook.Table{
		wire.GroupScript:   hook.Script,
		wire.GroupPuppet:   puppet.Hook{HieraLevel: stock.Hiera{}}.Run,
		wire.GroupAnsible:  hook.Ansible,
		wire.GroupJSONFile: hook.JSONFile,
	},
}
