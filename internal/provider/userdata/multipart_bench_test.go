//go:build acceptance

package userdata_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

const benchBundleParts = `
locals {
  bundles = [for i in range(200) : [
    "#cloud-config\nhostname: web-${i}\npackages: [nginx, git, curl]\nwrite_files:\n- path: /etc/motd\n  content: server ${i}\n",
    "#cloud-config\nusers: [default, {name: ops, groups: [sudo]}]\nruncmd:\n- systemctl enable --now nginx\n",
    "#!/bin/sh\nset -eu\n${join("", [for n in range(20) : "echo step ${n} of server ${i}\n"])}",
  ]]
}`

const benchCloudInitBlock = `
terraform {
  required_providers {
    cloudinit = { source = "hashicorp/cloudinit" }
  }
}
%s "cloudinit_config" "b" {
  count = 200
  part { content = local.bundles[count.index][0] }
  part { content = local.bundles[count.index][1] }
  part { content = local.bundles[count.index][2] }
}
output "user_data" { value = sha1(join("", %scloudinit_config.b[*].rendered)) }`

// BenchmarkPlanBundles plans 200 compressed three-part bundles, from empty state, with each provider in turn.
func BenchmarkPlanBundles(b *testing.B) {
	prefix := os.Getenv("HEAT_BENCH_CLOUDINIT_PREFIX")
	found, _ := filepath.Glob(filepath.Join(prefix, "plugins", "*", "hashicorp", "cloudinit", "*", "*", "terraform-provider-cloudinit*"))
	if prefix == "" || len(found) == 0 {
		b.Fatal("HEAT_BENCH_CLOUDINIT_PREFIX must name a prefix with conda-forge's terraform-provider-cloudinit; `make bench` sets it")
	}
	ours := func(config string) *acctest.Workspace {
		w := acctest.NewWorkspace(b)
		w.Write(benchBundleParts, config)
		return w
	}
	baseline := func(mode, addressPrefix string) *acctest.Workspace {
		w := ours("")
		w.WriteFile("versions.tf", fmt.Sprintf(benchCloudInitBlock, mode, addressPrefix))
		w.WriteFile("cli.tfrc", fmt.Sprintf("provider_installation {\n  dev_overrides { \"hashicorp/cloudinit\" = %q }\n}\n", filepath.Dir(found[0])))
		w.Env = append(w.Env, "TF_CLI_CONFIG_FILE="+filepath.Join(w.Dir, "cli.tfrc"))
		return w
	}
	contenders := []struct {
		name      string
		workspace *acctest.Workspace
		total     time.Duration
	}{
		{name: "function", workspace: ours(`
output "user_data" { value = sha1(join("", [for parts in local.bundles : provider::heat::multipart(parts, { encoding = "gzip+base64" })])) }`)},
		{name: "resource", workspace: ours(`
resource "heat_multipart_mime" "b" {
  count = 200
  parts = local.bundles[count.index]
}
output "user_data" { value = nonsensitive(sha1(join("", heat_multipart_mime.b[*].rendered_gzip_base64))) }`)},
		{name: "cloudinit-data", workspace: baseline("data", "data.")},
		{name: "cloudinit-resource", workspace: baseline("resource", "")},
	}
	for b.Loop() {
		for i := range contenders {
			start := time.Now()
			contenders[i].workspace.PlanChanges("user_data =")
			contenders[i].total += time.Since(start)
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, contender := range contenders {
		b.ReportMetric(float64(contender.total.Milliseconds())/float64(b.N), contender.name+"-ms/plan")
	}
}
