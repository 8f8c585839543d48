//go:build acceptance

package provider_test

import (
	"fmt"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccANewAddressDeletesAndThenCreates(t *testing.T) {
	t.Parallel()
	for kind, arguments := range map[string]string{
		"heat_stack":          `template = "heat_template_version: 2018-08-31\nresources: {thing: {type: 'OS::Heat::TestResource'}}"`,
		"heat_cluster_policy": `type = "senlin.policy.deletion-1.1"` + "\nbinding { cluster = each.key }",
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			project := acctest.NewProject(t)
			if kind == "heat_cluster_policy" {
				acctest.Needs(t, acctest.Senlin)
				project.NewClusters("app", "after-old", "after-new")
			}
			block := func(label, name, more string) string {
				return fmt.Sprintf("resource %q %q {\n  for_each = toset([%q])\n  name = each.key\n  %s\n  %s\n}", kind, label, name, arguments, more)
			}
			w := project.Workspace()
			apply := func(label string) (printed, id string) {
				// The old address is destroyed only after what depends on it, so the create is sure to come first.
				w.Write(block(label, "app", ""), block("after-"+label, "after-"+label, fmt.Sprintf("depends_on = [%s.%s]", kind, label)))
				return w.Apply(), w.Attr(fmt.Sprintf(`%s.%s["app"]`, kind, label), "id")
			}
			_, before := apply("old")
			printed, after := apply("new")
			acctest.Contains(t, printed, "2 added, 0 changed, 2 destroyed")
			if after == before {
				t.Fatalf("the new address has the old object, %s", before)
			}
			w.PlanIsEmpty()
		})
	}
}
