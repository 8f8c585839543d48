//go:build acceptance

package hook_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccAnsiblePlaybook(t *testing.T) {
	node := hooktest.UseSandbox(t)
	hooktest.WriteFile(t, node+"/home/.ansible.cfg", "[defaults]\nlog_path = ~/log\nfact_caching = jsonfile\nfact_caching_connection = ~/facts\n", 0o644)
	inputs := object{"text": hooktest.AwkwardText, "db": object{"ports": []any{1, "{{ 2 }}"}}, "password": hooktest.SecretText}
	job := hooktest.NewJob(t, "ansible", `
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
	got := hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, job, object{"tags": "wanted", "skip_tags": []string{"slow"}})).Want(t, 2)
	got.WantJSON(t, "seen", []any{hooktest.AwkwardText, inputs["db"], hooktest.SecretText, "run-1"})
	if want := "Ansible failed:\n- TASK [Start the app]: non-zero return code: no such unit"; got.Reason != want {
		t.Errorf("the reason is %q, want %q", got.Reason, want)
	}
	hooktest.WantNowhere(t, "s3cr3t", node, job.CacheDir)
}

func TestAccAnsiblePlaysAsData(t *testing.T) {
	hooktest.UseSandbox(t)
	inventory := t.TempDir() + "/hosts"
	hooktest.WriteFile(t, inventory, "[web]\nweb-1 ansible_connection=local\n", 0o644)
	plays := []object{{"hosts": "web", "gather_facts": false, "tasks": []object{
		{"debug": object{"msg": "on {{ inventory_hostname }}"}},
		{"debug": object{"msg": "{{ from get_input }}"}},
		{"fail": object{}, "tags": "unwanted"},
	}}}
	run := func(options object) hooktest.Outcome {
		options["skip_tags"] = "unwanted"
		return hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, hooktest.NewJob(t, "ansible", plays, object{"text": "{{ from get_input }}"}), options))
	}
	if got := run(object{"inventory": inventory}).Want(t, 0); !strings.Contains(got.Stdout, "on web-1") || !strings.Contains(got.Stdout, "{{ from get_input }}") {
		t.Errorf("Ansible printed:\n%s", got.Stdout)
	}
	run(object{}).Want(t, 1, "the play 'web' has the hosts web, which do not match this machine")
	run(object{"inventory": "db-1,"}).Want(t, 1, "no play matches a host of the inventory")
	run(object{"inventory": inventory + ".missing"}).Want(t, 1)
}

func TestAccAnsibleCancel(t *testing.T) {
	hooktest.UseSandbox(t)
	pidFile := t.TempDir() + "/pid"
	playbook := "- {hosts: localhost, gather_facts: false, tasks: [{shell: 'echo $$ >{{ file }}; exec sleep 600'}]}"
	job := hooktest.NewJob(t, "ansible", playbook, object{"file": pidFile})
	hooktest.CancelOnceStarted(t, hooks, job, pidFile)
	if left, _ := filepath.Glob(job.WorkDir + "/remote/*/*"); len(left) == 0 {
		t.Error("Ansible's copy of the task, which holds an input, is not in the work directory")
	}
}

func TestAccAnsibleWithFilesAsAnotherUser(t *testing.T) {
	hooktest.AdmitOtherUsers(t)
	sandbox := hooktest.New(t)
	job := hooktest.NewJob(t, "ansible", `
- hosts: localhost
  gather_facts: false
  roles: [shop]
  tasks:
    - template: {src: note.j2, dest: "{{ heat_outputs_path }}.note"}
`, object{"password": hooktest.SecretText, "heat_config_id": "mine"}, "who", "note")
	job = hooktest.WithFiles(t, job, map[string]string{
		"roles/shop/tasks/main.yml": `- shell: echo "$(id -un) $HOME $(cat name)" >{{ heat_outputs_path }}.who`,
		"templates/note.j2":         "{{ password }} {{ heat_config_id }} {{ heat_files_path }}",
		"app/name":                  "shop",
	})
	job.Secrets, job.Variables = []string{"password"}, map[string]string{"PATH": sandbox.Path, "ANSIBLE_PYTHON_INTERPRETER": "auto_silent"}
	job = hooktest.WithExtras(t, job, wire.Extras{Files: "digest", RunAs: "nobody", WorkingDir: "app"})
	got := hooktest.Run(t.Context(), hooks, job).Want(t, 0)
	got.WantOutput(t, "who", "nobody "+lookUp(t, "nobody").Home+" shop\n")
	got.WantOutput(t, "note", hooktest.SecretText+" mine "+job.FilesDir)
	if got.Stderr != "" {
		t.Errorf("Ansible warned:\n%s", got.Stderr)
	}
}
