//go:build acceptance

package hook

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAccAnsiblePlaybook(t *testing.T) {
	node := useSandbox(t)
	writeFile(t, node+"/home/.ansible.cfg", "[defaults]\nlog_path = ~/log\nfact_caching = jsonfile\nfact_caching_connection = ~/facts\n", 0o644)
	inputs := object{"text": awkwardText, "db": object{"ports": []any{1, "{{ 2 }}"}}, "password": secretText}
	job := newJob(t, "ansible", `
- hosts: all
  gather_facts: false
  tags: wanted
  tasks:
    - set_fact: {kept: "{{ password }}", cacheable: true}
    - debug: {var: password}
    - copy:
        dest: "{{ heat_outputs_path }}.seen"
        content: "{{ [text, db, password, heat_config_id] | to_json }}"
    - {ping: {data: "{{ password }}"}, become: true, become_method: su, become_user: nobody, become_flags: -s /bin/sh}
    - {fail: {msg: tolerated}, ignore_errors: true}
    - {fail: {msg: skipped}, tags: slow}
    - name: Start the app
      shell: echo no such unit >&2; exit 5
- hosts: all
  gather_facts: false
  tasks: [{fail: {msg: untagged}}]
`, inputs, "seen")
	job.Secrets = []string{"password"}
	got := runJob(t.Context(), withOptions(t, job, object{"tags": "wanted", "skip_tags": []string{"slow"}})).want(t, 2)
	got.wantJSON(t, "seen", []any{awkwardText, inputs["db"], secretText, "run-1"})
	if want := "Ansible failed:\n- TASK [Start the app]: non-zero return code: no such unit"; got.Reason != want {
		t.Errorf("the reason is %q, want %q", got.Reason, want)
	}
	wantNowhere(t, "s3cr3t", node, job.CacheDir)
}

func TestAccAnsiblePlaysAsData(t *testing.T) {
	useSandbox(t)
	inventory := t.TempDir() + "/hosts"
	writeFile(t, inventory, "[web]\nweb-1 ansible_connection=local\n", 0o644)
	plays := []object{{"hosts": "web", "gather_facts": false, "tasks": []object{
		{"debug": object{"msg": "on {{ inventory_hostname }}"}},
		{"debug": object{"msg": "{{ from get_input }}"}},
		{"fail": object{}, "tags": "unwanted"},
	}}}
	run := func(options object) outcome {
		options["skip_tags"] = "unwanted"
		return runJob(t.Context(), withOptions(t, newJob(t, "ansible", plays, object{"text": "{{ from get_input }}"}), options))
	}
	if got := run(object{"inventory": inventory}).want(t, 0); !strings.Contains(got.stdout, "on web-1") || !strings.Contains(got.stdout, "{{ from get_input }}") {
		t.Errorf("Ansible printed:\n%s", got.stdout)
	}
	run(object{}).want(t, 1, "no play matches this node")
	run(object{"inventory": inventory + ".missing"}).want(t, 1)
}

func TestAccAnsibleCancel(t *testing.T) {
	useSandbox(t)
	pidFile := t.TempDir() + "/pid"
	playbook := "- {hosts: localhost, gather_facts: false, tasks: [{shell: 'echo $$ >{{ file }}; exec sleep 600'}]}"
	job := newJob(t, "ansible", playbook, object{"file": pidFile})
	cancelOnceStarted(t, job, pidFile)
	if left, _ := filepath.Glob(job.WorkDir + "/remote/*/*"); len(left) == 0 {
		t.Error("Ansible's copy of the task, which holds an input, is not in the work directory")
	}
}
