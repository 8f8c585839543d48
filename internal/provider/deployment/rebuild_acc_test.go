//go:build acceptance

package deployment_test

import (
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// The new machine comes up only when the apply has read the old one's status, and written to the document.
func TestAccARebuiltMachineGetsCreateInTheSameApply(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ actions, want string }{
		"both":        {`["CREATE", "UPDATE"]`, "CREATE none, CREATE none, UPDATE none"},
		"only CREATE": {`["CREATE"]`, "CREATE none, CREATE none"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newSiteRig(t)
			write := func(image string) { r.site("actions = "+c.actions, `instance_id = "i-1"`, "triggers = "+image) }
			old := r.startAgent("i-1")
			write("12")
			r.Apply()
			old.Kill()
			idle := string(r.document())

			write("13")
			apply := r.Start("apply", "-auto-approve")
			acctest.Eventually(t, "the apply waits for the machine", func() bool { return string(r.document()) != idle || apply.Exited() })
			r.startAgent("i-1")
			if printed, code := apply.Wait(); code != 0 || strings.Contains(printed, "Warning: Deployment") {
				t.Fatal(printed)
			}
			r.expectRuns("CREATE none, CREATE none")
			r.Expect(siteAddress, "outputs.only_on_create", "yes")
			r.PlanIsEmpty()

			write("14") // no rebuild this time
			r.Apply()
			r.expectRuns(c.want)
			r.PlanIsEmpty()
		})
	}
}
