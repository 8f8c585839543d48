//go:build acceptance

package hook_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
)

// note is a task that shows on which host it ran.
const note = `{debug: {msg: "ran on {{ inventory_hostname }}."}}`

func runPlays(t *testing.T, plays string, files map[string]string, options object) hooktest.Outcome {
	t.Helper()
	job := hooktest.NewJob(t, "ansible", strings.NewReplacer("NOTE", note, "PLAY", "gather_facts: false, hosts").Replace(plays), nil)
	job.Variables = map[string]string{"PATH": hooktest.New(t).Path, "ANSIBLE_PYTHON_INTERPRETER": "auto_silent"}
	if files != nil {
		job = hooktest.WithFiles(t, job, files)
	}
	return hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, job, options))
}

func wantRuns(t *testing.T, got hooktest.Outcome, hosts ...string) {
	t.Helper()
	var ran []string
	for _, rest := range strings.Split(got.Stdout, `"msg": "ran on `)[1:] {
		host, _, _ := strings.Cut(rest, `."`)
		ran = append(ran, host)
	}
	if strings.Join(ran, " ") != strings.Join(hosts, " ") {
		t.Errorf("it ran on %q, want %q:\n%s%s", ran, hosts, got.Stdout, got.Stderr)
	}
}

func TestAccAnsibleWithNoInventory(t *testing.T) {
	t.Parallel()
	const plays = "[{PLAY: all, tasks: [NOTE]}, {name: Web servers, PLAY: web, tags: web, tasks: [NOTE]}]"
	wantRuns(t, runPlays(t, plays, nil, nil).Want(t, 1, "the play 'Web servers' has the hosts web", "options.groups"))
	wantRuns(t, runPlays(t, plays, nil, object{"skip_tags": "web"}).Want(t, 0), "localhost")
	wantRuns(t, runPlays(t, plays, nil, object{"groups": []string{"web", "db"}, "host": "web-1"}).Want(t, 0), "web-1", "web-1")
	wantRuns(t, runPlays(t, plays, nil, object{"groups": "db"}).Want(t, 0), "localhost")

	t.Log("a group that an earlier play makes is not missing")
	wantRuns(t, runPlays(t, "[{PLAY: all, tasks: [{group_by: {key: web}}]}, {PLAY: web, tasks: [NOTE]}, {PLAY: db, tasks: [NOTE]}]", nil, nil).
		Want(t, 1, "the play 'db'"), "localhost")
}

func TestAccAnsibleWithAShippedInventory(t *testing.T) {
	t.Parallel()
	hostname, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	project := map[string]string{
		"hosts":    "[web]\nweb-1\nweb-2\n[db]\ndb-1\n",
		"once.yml": `[{name: Migrate, run_once: "{{ 1 == 1 }}", debug: {msg: "ran on all."}}]`,
	}
	as := func(host string) object { return object{"inventory": "hosts", "host": host} }
	const plays = "[{PLAY: web, tasks: [NOTE]}, {PLAY: localhost, tasks: [NOTE]}, {PLAY: db, run_once: true, tasks: [NOTE]}]"
	wantRuns(t, runPlays(t, plays, project, as("db-1")).Want(t, 0), "localhost", "db-1")
	wantRuns(t, runPlays(t, plays, project, as("web")).Want(t, 1, `the inventory has no host "web"`))
	wantRuns(t, runPlays(t, plays, project, as("")).Want(t, 1, "set options.host"))
	runPlays(t, "[{PLAY: db, tasks: [NOTE]}]", project, as("web-1")).Want(t, 1, "no play matches this machine")

	t.Log("run_once ends the run before any task, or before its own if that is included")
	wantRuns(t, runPlays(t, "[{PLAY: web, tasks: [NOTE, {block: [{name: Migrate, ping: }], run_once: true}]}]", project, as("web-1")).
		Want(t, 1, "the task 'Migrate' has run_once"))
	wantRuns(t, runPlays(t, "[{PLAY: localhost, run_once: true, tasks: [NOTE]}]", project, as("web-1")).Want(t, 1, "has run_once"))
	wantRuns(t, runPlays(t, "[{PLAY: web, tasks: [NOTE, {include_tasks: once.yml}]}]", project, as("web-1")).Want(t, 1, "the task 'Migrate' has run_once"), "web-1")

	if hostname != "localhost" {
		t.Log("the machine's own name is the default")
		named := maps.Clone(project)
		named["hosts"] += hostname + "\n"
		named["ansible.cfg"] = "[defaults]\r\ninventory = ./hosts\r\n"
		wantRuns(t, runPlays(t, "[{PLAY: all, tasks: [{ping: }, NOTE]}]", named, nil).Want(t, 0), hostname)
	}
}

// Ansible takes a listed 127.0.0.1 for localhost.
func TestAccAnsibleWithLocalhostUnderAnotherName(t *testing.T) {
	t.Parallel()
	project := map[string]string{"hosts": "[local]\n127.0.0.1 ansible_connection=no_such_plugin\n[web]\nweb-1\nweb-2\n"}
	const plays = "[{PLAY: web, tasks: [NOTE]}, {PLAY: localhost, tasks: [{ping: }, NOTE]}]"
	wantRuns(t, runPlays(t, plays, project, object{"inventory": "hosts", "host": "web-1"}).Want(t, 0), "web-1", "127.0.0.1")
}

// A listed localhost stands for the controller. Its turn in a play for all would repeat each task on the machine.
func TestAccAnsibleRunsForAListedLocalhostOnlyWhereAPlayAsksForIt(t *testing.T) {
	t.Parallel()
	for _, local := range []string{"localhost", "127.0.0.1"} {
		project := map[string]string{"hosts": "[local]\n" + local + "\n[web]\nweb-1\nweb-2\n"}
		run := func(plays ...string) hooktest.Outcome {
			playbook := "[{" + strings.Join(plays, ", tasks: [NOTE]}, {") + ", tasks: [NOTE]}]"
			return runPlays(t, playbook, project, object{"inventory": "hosts", "host": "web-1"}).Want(t, 0)
		}
		wantRuns(t, run(`PLAY: all, serial: 1`, `PLAY: "*"`, `PLAY: "{{ target | default('all') }}"`, `PLAY: "all:!web"`), "web-1", "web-1", "web-1")
		wantRuns(t, run(`PLAY: local`, `PLAY: "web:localhost", serial: 1`, `PLAY: localhost`), local, "web-1", local, local)
	}
}
