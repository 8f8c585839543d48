//go:build acceptance

package deployment_test

import (
	"fmt"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccARunWaitsForItsCheckAndWarnsOfAChangedSecret(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("")
	write := func(timeout, password string, release int) {
		r.extra = fmt.Sprintf("check = %q\nhealthy_timeout = %q", fmt.Sprintf("[ ! -e %s/down ] || { echo port 8080 is closed; exit 7; }", r.marks), timeout)
		r.site(fmt.Sprintf("triggers = %d\nsecret_inputs_wo = { password = %q }\nsecret_inputs_wo_version = 1", release, password))
	}
	r.mark("down")
	write("3s", "plum-7731", 1)
	r.ApplyFails("did not pass within the healthy_timeout of 3s", "check failed with exit code 7", "port 8080 is closed")

	write("2m", "plum-7731", 1)
	apply := r.Start("apply", "-auto-approve")
	r.awaitRuns("CREATE none, CREATE none")
	r.unmark("down")
	printed, code := apply.Wait()
	if code != 0 {
		t.Fatalf("the apply exited with %d:\n%s", code, printed)
	}
	acctest.Lacks(t, printed, "differs from the last run's")
	write("120s", "plum-7731", 1)
	r.PlanIsEmpty()

	write("2m", "pear-1200", 2)
	acctest.Contains(t, r.Apply(), `The secret input "password" differs from the last run's`, r.node.ID)
}
