//go:build acceptance

package userdata_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

// awkwardParts are parts as people save and name them. Each adds its number to /order.
const awkwardParts = `
locals {
  before = [
    { filename = "z.sh", content = "#!/bin/sh\r\necho 2 >> /order\r\n" },
    "#cloud-boothook\n\ufeff#!/bin/sh\r\necho 1 > /order\r\n",
    "",
    provider::heat::multipart([{ filename = "ä.sh", content = "#!/bin/sh\necho 3 ✓ >> /order\n" }]),
    "\ufeff\r\n#cloud-config\r\nruncmd:\r\n  - echo 4 >> /order\r\n",
  ]
  after = [
    { filename = "a.sh", content = "\ufeff\n#!/bin/sh\ntest -s /srv/site/index.html && echo 6 >> /order\n" },
    "## template: jinja\n---\n#cloud-config\nruncmd:\n  - test ! -s /srv/site/index.html && echo 5 {{ v1.distro }} >> /order\n",
    "## template: jinja\n#!/bin/sh\necho {{ 3 + 4 }} >> /order\n",
  ]
}`

func TestAccMultipartBootsAMachine(t *testing.T) {
	t.Parallel()
	const modules, node = "local.before, module.account.parts, module.site.parts, local.after", "[heat_node.web.user_data]"
	for form, order := range map[string]string{"rendered": modules + ", " + node, "rendered_gzip_base64": node + ", " + modules} {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			w := acctest.NewProject(t).Workspace()
			w.Env = append(w.Env, "TF_VAR_arch="+runtime.GOARCH)
			acctest.Must(t, os.Remove(filepath.Join(w.Dir, "versions.tf")))
			acctest.Must(t, os.CopyFS(w.Dir, os.DirFS(filepath.Join(releasetest.Root(t), "examples", "composing-modules"))))
			w.WriteFile("awkward.tf", awkwardParts)
			w.WriteFile("override.tf", fmt.Sprintf("locals { parts = concat(%s) }", order))
			w.Run(0, "get")
			w.Apply("-target", "heat_multipart_mime.web")

			userData := []byte(w.Attr("heat_multipart_mime.web", form))
			if form == "rendered_gzip_base64" {
				var err error
				userData, err = base64.StdEncoding.DecodeString(string(userData)) // as Nova does
				acctest.Must(t, err)
			}
			machine := acctest.Boot(t, userData)
			const want = "1\n2\n3 ✓\n4\n5 debian\n6\n7\n" + "name=web\n" + "root 640\nweb 755\n"
			if got := machine.Shell("cat /order /etc/account.conf; stat -c '%U %a' /etc/account.conf /srv/site/index.html"); got != want {
				t.Errorf("the machine has:\n%s\nwant:\n%s", got, want)
			}

			w.Apply()
			w.Expect("heat_software_deployment.check", "outputs.page", "<h1>Grüße aus Terraform</h1>")
			w.PlanIsEmpty()
		})
	}
}
