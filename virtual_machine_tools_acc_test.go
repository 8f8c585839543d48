//go:build acceptance

package main

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// vmTools has Puppet and Ansible run programs that SELinux confines when an init script starts them.
const vmTools = `
locals {
  configs = {
    puppet = <<-EOT
      $out = $facts['heat_outputs_path']
      exec { ["hostname >$${out}.name", "ip -o link show lo >$${out}.link", "getenforce >$${out}.mode", "id -Z >$${out}.context"]:
        provider => shell,
        path     => '/usr/sbin:/usr/bin',
      }
      user { 'by-puppet': ensure => present }
    EOT
    ansible = <<-EOT
      - hosts: localhost
        gather_facts: false
        tasks:
          - shell: |
              hostname >{{ heat_outputs_path }}.name
              ip -o link show lo >{{ heat_outputs_path }}.link
              getenforce >{{ heat_outputs_path }}.mode
              id -Z >{{ heat_outputs_path }}.context
          - user: {name: by-ansible}
    EOT
  }
}
resource "heat_software_config" "tool" {
  for_each = local.configs
  name     = each.key
  group    = each.key
  config   = each.value
  outputs  = { name = {}, link = {}, mode = {}, context = {} }
}
resource "heat_software_deployment" "tool" {
  for_each  = heat_software_config.tool
  name      = each.key
  server_id = heat_node.web.id
  config_id = each.value.id
}`

func TestAccVirtualMachineLeavesPuppetAndAnsibleUnconfined(t *testing.T) {
	n := bootVMNode(t, acctest.BootVMWithTools, currentAgent(t))
	// Loading Facter resolves no fact.
	acctest.Contains(t, n.vm.Shell(`ruby -r facter -e 'puts Facter::Options[:blocked_facts]'`), "ec2_metadata", "ec2_userdata", "cloud")

	n.write(vmTools)
	n.Apply()
	for _, tool := range []string{"puppet", "ansible"} {
		address := `heat_software_deployment.tool["` + tool + `"]`
		t.Logf("%s ran as %s", tool, n.Attr(address, "outputs", "context"))
		n.Expect(address, "outputs.mode", "Enforcing\n")
		n.Expect(address, "outputs.name", n.vm.Name+"\n")
		acctest.Contains(t, n.Attr(address, "outputs", "link"), "LOOPBACK")
		n.expect("id -un by-"+tool, "by-"+tool)
	}
	n.PlanIsEmpty()
}
