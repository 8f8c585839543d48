package hook_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/account"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func scriptWith(t *testing.T, extras wire.Extras, script string, outputs ...string) hook.Job {
	return hooktest.WithExtras(t, hooktest.NewJob(t, "script", script, nil, outputs...), extras)
}

func lookUp(t *testing.T, name string) account.User {
	t.Helper()
	user, err := account.LookupUser(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return user
}

func TestRunAsGivesTheUsersIdentityAndNothingOfRoots(t *testing.T) {
	hooktest.AdmitOtherUsers(t)
	for name, value := range map[string]string{"XDG_RUNTIME_DIR": "/run/user/0", "INVOCATION_ID": "1", "OS_PASSWORD": "x", "TZ": "UTC"} {
		t.Setenv(name, value)
	}
	const script = `echo "$(id -u) $(id -G)" >/dev/stderr
echo "$HOME $USER $LOGNAME $SHELL $(pwd -P) $TZ $SITE [$XDG_RUNTIME_DIR$INVOCATION_ID$OS_PASSWORD$deploy_password] $PATH"
cat "$heat_files_path/conf/token" >"$heat_outputs_path.token"`
	for name, start := range map[string]string{"nobody": "/", "daemon": lookUp(t, "daemon").Home} {
		user := lookUp(t, name)
		groups, err := exec.Command("id", "-G", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		job := hooktest.WithFiles(t, scriptWith(t, wire.Extras{RunAs: name}, script, "token"), map[string]string{"conf/token": "private"})
		job.Config.Inputs = []wire.Input{wire.TextInput(wire.InputPassword, "the agent's")}
		job.Variables = map[string]string{"SITE": "north", "HOME": "/root"}
		got := hooktest.Run(t.Context(), hooks, job).Want(t, 0)
		got.WantOutput(t, "token", "private")
		if want := fmt.Sprintf("%d %s", user.UID, groups); got.Stderr != want {
			t.Errorf("the ids are %q, want %q", got.Stderr, want)
		}
		want := fmt.Sprintf("%s %s %[2]s %s %s UTC north [] /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\n", user.Home, name, user.Shell, start)
		if got.Stdout != want {
			t.Errorf("the script saw %q, want %q", got.Stdout, want)
		}
	}
}

func TestRunAsReadsAndOwnsOnlyWhatIsTheUsers(t *testing.T) {
	hooktest.AdmitOtherUsers(t)
	private := t.TempDir() + "/private"
	hooktest.WriteFile(t, private, "root's", 0o600)
	job := scriptWith(t, wire.Extras{RunAs: "nobody"}, `o=$heat_outputs_path
ln -s `+private+` "$o.link"; mkfifo "$o.fifo"; mkdir "$o.dir"; ln -s "$(dirname `+private+`)" "$o.through"; printf fine >"$o.plain"`,
		"link", "fifo", "dir", "through/private", "hard", "public", "plain")
	job = hooktest.WithFiles(t, job, nil)
	// The kernel may forbid a user's hard link to root's file, and become in Ansible writes files as root.
	job.Started = func(int) {
		hooktest.WriteFile(t, job.OutputsPath()+".public", "for all", 0o644)
		if err := os.Link(private, job.OutputsPath()+".hard"); err != nil {
			t.Error(err)
		}
	}
	if err := os.Symlink(private, job.FilesDir+"/link"); err != nil {
		t.Fatal(err)
	}
	got := hooktest.Run(t.Context(), hooks, job).Want(t, 1, `"link": it is a link`, `"fifo": it is not a regular file`,
		`"dir": it is not a regular file`, `output "through/private"`, `"hard": the file must belong to user "nobody"`)
	got.WantOutput(t, "plain", "fine")
	got.WantOutput(t, "public", "for all")
	if info, err := os.Stat(private); len(got.Outputs) != 2 || err != nil || info.Sys().(*syscall.Stat_t).Uid != 0 {
		t.Errorf("root's file was read or given away: outputs %s, %v", got.Outputs, err)
	}
}

func TestRunAsCanBeCancelled(t *testing.T) {
	hooktest.AdmitOtherUsers(t)
	job := scriptWith(t, wire.Extras{RunAs: "nobody"}, `sleep 600 & echo $! >"$heat_outputs_path.pid"; wait`)
	hooktest.CancelOnceStarted(t, hooks, job, job.OutputsPath()+".pid")
}

func TestRunAsInADirectoryThatTheUserCannotEnter(t *testing.T) {
	hooktest.AdmitOtherUsers(t)
	closed := t.TempDir() + "/closed"
	if err := os.Mkdir(closed, 0o700); err != nil {
		t.Fatal(err)
	}
	hooktest.Run(t.Context(), hooks, scriptWith(t, wire.Extras{RunAs: "nobody", WorkingDir: closed}, "true")).
		Want(t, 126, `as user "nobody" in `+closed+": permission denied")
}

func TestAnAgentThatIsNotRootCanOnlyStayItself(t *testing.T) {
	uid := lookUp(t, "nobody").UID
	if _, err := hook.FindRunAs(t.Context(), "daemon", uid); err == nil || !strings.Contains(err.Error(), `only root can become user "daemon"`) {
		t.Errorf("as another user: %v", err)
	}
	if _, err := hook.FindRunAs(t.Context(), "nobody", uid); err != nil {
		t.Errorf("as itself: %v", err)
	}
}

func TestWhatCannotBeHonouredRunsNothing(t *testing.T) {
	ran := t.TempDir() + "/ran"
	for reason, extras := range map[string]wire.Extras{
		`run_as: user "no-such-user" does not exist`:          {RunAs: "no-such-user"},
		`run_as must be one name`:                             {RunAs: "--help"},
		`working_dir "/no/where": there is no such directory`: {WorkingDir: "/no/where"},
		`working_dir "/dev/null": it is not a directory`:      {WorkingDir: "/dev/null"},
		`this run has no files`:                               {WorkingDir: "app", Files: "digest"},
	} {
		hooktest.Run(t.Context(), hooks, scriptWith(t, extras, "touch "+ran)).Want(t, 1, reason)
	}
	job := hooktest.WithExtras(t, hooktest.NewJob(t, "json-file", object{ran: 1}, nil), wire.Extras{RunAs: "nobody"})
	hooktest.Run(t.Context(), hooks, job).Want(t, 1, "run_as works only for scripts and Ansible", `"json-file"`)
	if hooktest.Exists(ran) {
		t.Error("a config ran")
	}
}

func TestWorkingDirInAComponent(t *testing.T) {
	config := object{"configs": []object{{"actions": "CREATE", "tool": "script", "config": `cat name >"$heat_outputs_path.name"`}}}
	for _, relative := range []bool{true, false} {
		job := hooktest.NewJob(t, "component", config, object{wire.InputAction: "CREATE"}, "name")
		job = hooktest.WithFiles(t, job, map[string]string{"my app/name": "shop"})
		extras := wire.Extras{Files: "digest", WorkingDir: "my app"}
		if !relative {
			extras.WorkingDir = job.FilesDir + "/my app"
		}
		hooktest.Run(t.Context(), hooks, hooktest.WithExtras(t, job, extras)).Want(t, 0).WantOutput(t, "name", "shop")
	}
}

func TestInstalledHookGetsTheFilesPathAndNoDelivery(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HEAT_CONFIG_HOOKS", dir)
	hooktest.WriteFile(t, dir+"/show", "#!/bin/sh\ncat >&2\n", 0o755)
	job := hooktest.WithFiles(t, hooktest.NewJob(t, "show", "", nil), nil)
	job.Config.Delivery.FilesURL = "https://swift.test/files?temp_url_sig=signature"
	request := hooktest.Run(t.Context(), hooks, job).Want(t, 0).Stderr
	if !strings.Contains(request, `"heat_files_path","type":"String","value":"`+job.FilesDir) || strings.Contains(request, "signature") {
		t.Errorf("the hook was given %s", request)
	}
}

func TestRunAsGivesSupplementaryGroups(t *testing.T) {
	hooktest.AdmitOtherUsers(t)
	member := regexp.MustCompile(`(?m)^[^:\n]+:[^:\n]*:(\d+):([^,\n]+)`).FindStringSubmatch(hooktest.ReadFile(t, "/etc/group"))
	if member == nil {
		t.Skip("no group on this machine lists a member")
	}
	got := hooktest.Run(t.Context(), hooks, scriptWith(t, wire.Extras{RunAs: member[2], WorkingDir: "/"}, "id -G")).Want(t, 0)
	if !slices.Contains(strings.Fields(got.Stdout), member[1]) {
		t.Errorf("%s has the groups %s, without %s", member[2], got.Stdout, member[1])
	}
}
