package hook

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Ansible is the hook that runs a playbook with ansible-playbook.
func Ansible(ctx context.Context, job Job) Exit {
	ansible, err := job.readAnsible()
	if err != nil {
		return Failed(err)
	}
	if ansible.Playbook == "" && len(ansible.Plays) == 0 {
		job.note("the playbook is empty")
		return Exit{}
	}
	job, err = job.withUserAndDir(ctx)
	if err != nil {
		return Failed(err)
	}
	hosts, err := job.findInventory(ansible)
	if err != nil {
		return Failed(err)
	}
	settings := job.pluginSettings(hosts.kind, ansible)
	if job.dir == "" && hosts.kind == shipped { // a project is run from its own directory
		job.dir = job.FilesDir
	}
	env, err := job.ansibleEnvironment(ansible, hosts, settings)
	if err != nil {
		return Failed(err)
	}
	program, found := env.Find("ansible-playbook", filepath.Join(env["HOME"], ".local/bin"))
	if !found {
		return NotInstalled("ansible-playbook", `group "ansible"`, env)
	}
	args, err := job.ansibleArguments(ansible, hosts)
	if err != nil {
		return Failed(err)
	}
	log := &playLog{errors: job.NewErrorList()}
	exit := job.Exec(ctx, Command{Path: program, Args: args, Env: env, Stdout: io.MultiWriter(log, job.Stdout)})
	log.flush()
	return job.WithOutputFiles(explainAnsible(exit, log, settings))
}

func (j Job) readAnsible() (hookspec.Ansible, error) {
	vaultInput := hookspec.VaultInput(j.Config)
	if vaultInput != "" && !slices.Contains(j.Secrets, vaultInput) {
		return hookspec.Ansible{}, fmt.Errorf("options.vault_password needs the secret input %q, which this run does not have", vaultInput)
	}
	config, err := j.WithResolvedOptions("vault_password")
	if err != nil {
		return hookspec.Ansible{}, err
	}
	return hookspec.ParseAnsible(config)
}

func (j Job) pluginSettings(kind inventoryKind, ansible hookspec.Ansible) pluginSettings {
	hostname, _ := os.Hostname() // without one, the failure says to set options.host
	settings := checksFor(kind, ansible, hostname)
	settings.KeepDir = j.dir != ""
	settings.RemoteTmp = j.remoteTmp()
	settings.CheckedPath = filepath.Join(j.WorkDir, "checked")
	return settings
}

func explainAnsible(exit Exit, log *playLog, settings pluginSettings) Exit {
	_, err := os.Lstat(settings.CheckedPath)
	switch {
	case exit.Code == 0 && err != nil:
		return exit.Failing("this version of Ansible did not load the agent's plugin, so it is not known which plays ran; its warnings say why")
	case exit.Code != 0 && log.refusal != "":
		return exit.Failing(log.refusal)
	case exit.Code != 0 && log.errors.Len() > 0:
		return exit.Failing("Ansible failed:" + log.errors.String())
	}
	return exit
}

func (j Job) ansibleEnvironment(ansible hookspec.Ansible, hosts inventory, settings pluginSettings) (Environment, error) {
	env := j.ToolEnvironment()
	env[pluginVariable] = string(wire.Encode(settings))
	config, hasConfig := j.Shipped(hookspec.AnsibleConfigFile)
	if hasConfig {
		env["ANSIBLE_CONFIG"] = config
	}
	env["ANSIBLE_NOCOLOR"], env["ANSIBLE_NOCOWS"], env["ANSIBLE_RETRY_FILES_ENABLED"] = "1", "1", "0"
	env["PYTHONUNBUFFERED"] = "1"
	env["ANSIBLE_LOCAL_TEMP"] = filepath.Join(j.WorkDir, "local")
	// Without this, an inventory that cannot be read is a warning, and the playbook succeeds on no hosts.
	env["ANSIBLE_INVENTORY_UNPARSED_FAILED"] = "1"
	if ansible.CallbackPlugins != "" {
		env["ANSIBLE_CALLBACK_PLUGINS"] = j.AmongFiles(ansible.CallbackPlugins)
	}
	hasNoHome := j.user != nil && !j.user.ownsHome()
	if hasNoHome {
		env["ANSIBLE_HOME"] = filepath.Join(j.WorkDir, "home")
	}
	// Each of the rest is a place where Ansible would keep a task's arguments. The first two are in the home by default.
	if len(j.Secrets) > 0 || hasNoHome {
		if hosts.kind == onNode {
			env["ANSIBLE_REMOTE_TEMP"] = j.remoteTmp()
		}
		env["ANSIBLE_ASYNC_DIR"] = filepath.Join(j.WorkDir, "async")
	}
	if len(j.Secrets) > 0 {
		env["ANSIBLE_PIPELINING"], env["ANSIBLE_SYSTEM_TMPDIRS"] = "1", "/dev/shm"
		env["ANSIBLE_NO_TARGET_SYSLOG"], env["ANSIBLE_LOG_PATH"], env["ANSIBLE_CACHE_PLUGIN"] = "1", os.DevNull, "memory"
	}
	if ansible.VaultPassword == "" {
		return env, nil
	}
	// With a secret input, WorkDir is in memory. Unlike an argument, this takes the place of a file that ansible.cfg names.
	path, err := j.WriteFile("vault-password", []byte(ansible.VaultPassword))
	env["ANSIBLE_VAULT_PASSWORD_FILE"] = path
	return env, err
}

func (j Job) ansibleArguments(ansible hookspec.Ansible, hosts inventory) ([]string, error) {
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

	args := []string{"--extra-vars=@" + variablesPath}
	options := [][2]string{
		{"--inventory=", hosts.path}, {"--tags=", ansible.Tags}, {"--skip-tags=", ansible.SkipTags}, {"--module-path=", j.AmongFiles(ansible.ModulePath)},
	}
	for _, option := range options {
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
