//go:build acceptance

package deployment_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// ranInOrder is ran, for runs that must come one after another.
func (l *fleetLab) ranInOrder(want string) {
	l.t.Helper()
	got := l.newRuns()
	l.seen += len(got)
	if strings.Join(got, ", ") != want {
		l.t.Fatalf("ran %q, want %q", strings.Join(got, ", "), want)
	}
}

func TestAccAReleaseDrainsEachServerAndRollsBack(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b", "balancer")
	lab.WriteFile("config.tf", "")
	lab.WriteFile("site.sh", fmt.Sprintf(`cd '%s'
page=$(cat "$heat_files_path/dist/page")
echo "$deploy_label ${deploy_rollback:+back to }$page" >>runs
[ "$deploy_label $page" != "b broken" ] || { echo "b cannot serve" >&2; exit 3; }`, lab.control))
	step := func(name string) string {
		return fmt.Sprintf(`cd '%s'; [ ! -e fail-%s ] || { echo "no %[2]s today" >&2; exit 4; }
echo "$(cat "$deploy_server_id") %[2]s $deploy_label:$port $deploy_action" >>runs`, lab.control, name)
	}
	write := func(page string, lines ...string) {
		lab.WriteFile("dist/page", page)
		lab.Write(inlineGroup(append(lines, lab.servers("a", "b"), ownScript, distFiles, withDelete, "batch_size = 1", `on_failure = "rollback"`,
			"input_values = { port = 80 }", "server_input_values = { b = { port = 81 } }",
			fmt.Sprintf("before_each = { server_id = %q, script = %q }", lab.made["balancer"].ID, step("drains")),
			fmt.Sprintf("after_each = { script = %q }", step("enables")))...))
	}
	turn := func(label, action, runs string) string {
		port := map[string]int{"a": 80, "b": 81}[label]
		return fmt.Sprintf("balancer drains %s:%d %s, %s, %[1]s enables %[1]s:%[2]d %[3]s", label, port, action, runs)
	}
	write("v1", "wait = false")
	lab.PlanFails("on_failure cannot go with wait = false", "before_each cannot go with wait = false")
	write("v1")
	lab.Apply()
	lab.ranInOrder(turn("a", "CREATE", "a v1") + ", " + turn("b", "CREATE", "b v1"))

	write("broken")
	lab.ApplyFails("stopped: 1 failed", "b cannot serve", "Succeeded, and rolled back (1): a", "On the content that last succeeded there (2): a, b")
	lab.ranInOrder(turn("a", "UPDATE", "a broken") + ", " + turn("b", "UPDATE", "b broken, b back to v1") + ", " + turn("a", "UPDATE", "a back to v1"))
	lab.Expect(groupAddress, "remaining", `{"a":"rolled back","b":"rolled back"}`)
	lab.PlanChanges("rolled back")

	t.Log("the next apply pays what a failed step has left owed")
	write("v2")
	repair := lab.set("fail", "enables")
	lab.ApplyFails("after_each failed", "no enables today", "Still owed after_each (1): a")
	lab.ranInOrder("balancer drains a:80 UPDATE, a v2, balancer drains a:80 UPDATE, a back to v1")
	repair()
	lab.Apply()
	lab.ranInOrder(turn("a", "UPDATE", "a v2") + ", " + turn("b", "UPDATE", "b v2"))
	lab.PlanIsEmpty()

	lab.Destroy()
	lab.ranInOrder("balancer drains a:80 DELETE, a v2, balancer drains b:81 DELETE, b v2")
	lab.expectPages()
}

func TestAccAFailedUpdateIsRolledBack(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a")
	lab.WriteFile("config.tf", "")
	lab.WriteFile("site.sh", lab.inlineScript()+`[ "$word" != broken ]`)
	write := func(serverID, word string) {
		lab.WriteFile("dist/page", "page-"+word)
		lab.Write(siteBlock(serverID, ownScript, distFiles, `on_failure = "rollback"`, fmt.Sprintf("input_values = { word = %q }", word)))
	}
	write(lab.made["a"].ID, "good")
	lab.Apply()
	write(lab.made["a"].ID, "broken")
	lab.ApplyFails("exit code 1", "It was rolled back")
	lab.ranInOrder("a CREATE good page-good, a UPDATE broken page-broken, a UPDATE good page-good")
	lab.Expect(siteAddress, "outputs.said", "good")
	acctest.Contains(t, lab.Run(2, "plan", "-detailed-exitcode", "-refresh=false"), "was rolled back")

	write(lab.made["a"].ID, "good")
	lab.Apply()
	lab.ran()
	lab.PlanIsEmpty()
	write(lab.project.NewServer().ID, "good")
	lab.PlanFails("a rollback needs a heat_node")
}
