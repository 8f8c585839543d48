package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// localInventory needs no SSH, and keeps Ansible's copies of each task in WorkDir. Unlike --connection,
// it leaves alone the hosts that a play adds or delegates to.
const localInventory = `{"all": {"hosts": {"localhost": {"ansible_connection": "local", "ansible_remote_tmp": %s}}}}`

// stockAnsibleDir is where an inventory with a relative path is, as in Heat's own Ansible hook.
const stockAnsibleDir = "/var/lib/heat-config/heat-config-ansible"

// Ansible is the hook that runs a playbook with ansible-playbook.
func Ansible(ctx context.Context, job Job) Exit {
	config, err := job.WithResolvedOptions()
	if err != nil {
		return Failed(err)
	}
	ansible, err := hookspec.ParseAnsible(config)
	if err != nil {
		return Failed(err)
	}
	if ansible.Playbook == "" && len(ansible.Plays) == 0 {
		job.note("the playbook is empty")
		return Exit{}
	}
	if job, err = job.withUserAndDir(ctx); err != nil {
		return Failed(err)
	}
	env := job.ansibleEnvironment(ansible)
	program, found := env.Find("ansible-playbook", filepath.Join(env["HOME"], ".local/bin"))
	if !found {
		return NotInstalled("ansible-playbook", `group "ansible"`, env)
	}
	args, err := job.ansibleArguments(ansible)
	if err != nil {
		return Failed(err)
	}
	log := &playLog{errors: job.NewErrorList()}
	exit := job.Exec(ctx, Command{Path: program, Args: args, Env: env, Stdout: io.MultiWriter(log, job.Stdout)})
	log.flush()
	switch {
	case exit.Code != 0 && log.errors.Len() > 0:
		exit = exit.Failing("Ansible failed:" + log.errors.String())
	case exit.Code != 0 || log.plays == 0 || log.unmatched < log.plays:
	case ansible.Inventory == "":
		exit = exit.Failing(`no play matches this node, which is "localhost" in the inventory`)
	default:
		exit = exit.Failing("no play matches a host of the inventory that options.inventory names, so nothing ran")
	}
	return job.WithOutputFiles(exit)
}

func (j Job) ansibleEnvironment(ansible hookspec.Ansible) Environment {
	env := j.ToolEnvironment()
	env["ANSIBLE_NOCOLOR"], env["ANSIBLE_NOCOWS"], env["ANSIBLE_RETRY_FILES_ENABLED"] = "1", "1", "0"
	env["PYTHONUNBUFFERED"] = "1"
	env["ANSIBLE_LOCAL_TEMP"] = filepath.Join(j.WorkDir, "local")
	// Without this, an inventory that cannot be read is a warning, and the playbook succeeds on no hosts.
	env["ANSIBLE_INVENTORY_UNPARSED_FAILED"] = "1"
	if ansible.CallbackPlugins != "" {
		env["ANSIBLE_CALLBACK_PLUGINS"] = ansible.CallbackPlugins
	}
	hasNoHome := j.user != nil && !j.user.ownsHome()
	if hasNoHome {
		env["ANSIBLE_HOME"] = filepath.Join(j.WorkDir, "home")
	}
	// Each of the rest is a place where Ansible would keep a task's arguments. The first two are in the home by default.
	if len(j.Secrets) > 0 || hasNoHome {
		if ansible.Inventory != "" {
			env["ANSIBLE_REMOTE_TEMP"] = filepath.Join(j.WorkDir, "remote")
		}
		env["ANSIBLE_ASYNC_DIR"] = filepath.Join(j.WorkDir, "async")
	}
	if len(j.Secrets) > 0 {
		env["ANSIBLE_PIPELINING"], env["ANSIBLE_SYSTEM_TMPDIRS"] = "1", "/dev/shm"
		env["ANSIBLE_NO_TARGET_SYSLOG"], env["ANSIBLE_LOG_PATH"], env["ANSIBLE_CACHE_PLUGIN"] = "1", os.DevNull, "memory"
	}
	return env
}

func (j Job) ansibleArguments(ansible hookspec.Ansible) ([]string, error) {
	variables := j.InputValues()
	variables[wire.InputOutputsPath] = j.OutputsPath()
	if j.Config.InputText("heat_config_id") == "" {
		variables["heat_config_id"] = j.Config.ID
	}
	variablesPath, err := j.WriteJSON("variables.json", mapTexts(variables, untemplated))
	if err != nil {
		return nil, err
	}

	playbook := []byte(ansible.Playbook)
	if ansible.Plays != nil {
		// The plays' own templates must work, but not those in text that get_input put there.
		inputTexts := textsIn(variables)
		playbook, err = wire.Marshal(mapTexts(ansible.Plays, func(text string) any {
			if slices.Contains(inputTexts, text) {
				return untemplated(text)
			}
			return text
		}))
		if err != nil {
			return nil, err
		}
	}
	playbookPath, err := j.writePlaybook(playbook)
	if err != nil {
		return nil, err
	}

	inventory := ansible.Inventory
	if inventory == "" {
		if inventory, err = j.WriteFile("inventory.json", fmt.Appendf(nil, localInventory, wire.Quote(filepath.Join(j.WorkDir, "remote")))); err != nil {
			return nil, err
		}
	} else if !filepath.IsAbs(inventory) && !strings.Contains(inventory, ",") {
		inventory = filepath.Join(stockAnsibleDir, inventory)
	}
	args := []string{"--inventory=" + inventory, "--extra-vars=@" + variablesPath}
	for _, option := range [][2]string{{"--tags=", ansible.Tags}, {"--skip-tags=", ansible.SkipTags}, {"--module-path=", ansible.ModulePath}} {
		if option[1] != "" {
			args = append(args, option[0]+option[1])
		}
	}
	return append(args, playbookPath), nil
}

var jinjaSyntax = regexp.MustCompile(`\{[{%#]|^#jinja2:`)

// untemplated keeps Ansible from evaluating text as a template.
func untemplated(text string) any {
	if jinjaSyntax.MatchString(text) {
		return map[string]string{"__ansible_unsafe": text}
	}
	return text
}

const maxPlayLogLine = 256 << 10

// playLog picks the failed tasks out of Ansible's usual output. They are on standard output, far from its end.
type playLog struct {
	line             []byte
	task             string
	plays, unmatched int
	// failures are the current task's, which may yet be ignored.
	failures []string
	errors   *ErrorList
}

func (l *playLog) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		l.line = append(l.line, piece[:min(len(piece), maxPlayLogLine-len(l.line))]...)
		if piece[len(piece)-1] == '\n' {
			l.read(strings.TrimSpace(string(l.line)))
			l.line = l.line[:0]
		}
	}
	return len(data), nil
}

func (l *playLog) read(line string) {
	switch {
	case strings.HasPrefix(line, "PLAY ["):
		l.plays++
	case line == "skipping: no hosts matched":
		l.unmatched++
	case strings.HasPrefix(line, "TASK ["), strings.HasPrefix(line, "RUNNING HANDLER ["):
		l.flush()
		l.task = strings.TrimRight(line, "* ")
	case line == "...ignoring":
		l.failures = nil
	case (strings.HasPrefix(line, "fatal: [") || strings.HasPrefix(line, "failed: [")) && len(l.failures) < MaxListedErrors:
		l.failures = append(l.failures, l.task+": "+failureMessage(line))
	}
}

// flush lists the current task's failures, once Ansible can no longer say that it ignores them.
func (l *playLog) flush() {
	for _, failure := range l.failures {
		l.errors.Add(failure)
	}
	l.failures = nil
}

func failureMessage(line string) string {
	var result struct{ Msg, Stderr json.RawMessage }
	if _, details, _ := strings.Cut(line, " => "); json.Unmarshal([]byte(details), &result) != nil || wire.Text(result.Msg) == "" {
		return line
	}
	if stderr := wire.Text(result.Stderr); stderr != "" {
		return wire.Text(result.Msg) + ": " + stderr
	}
	return wire.Text(result.Msg)
}
