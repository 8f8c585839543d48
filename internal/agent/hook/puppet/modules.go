package puppet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
)

// prepareModules checks out the run's modules, and puts them, and no other run's, first on the module path.
func (p *run) prepareModules(ctx context.Context, nodePath string) hook.Exit {
	var dirs []string
	if len(p.config.Modules) > 0 {
		links := filepath.Join(p.WorkDir, "modules")
		if err := os.Mkdir(links, 0o700); err != nil {
			return hook.Failed(err)
		}
		for _, module := range p.config.Modules {
			dir := filepath.Join(p.CacheDir, "puppet-modules", module.Name)
			if exit := checkOut(ctx, p.Job, module, dir); exit.Code != 0 {
				return exit
			}
			if err := os.Symlink(dir, filepath.Join(links, module.Name)); err != nil {
				return hook.Failed(err)
			}
		}
		dirs = append(dirs, links)
	}
	if shipped := p.shippedModules(); shipped != "" {
		dirs = append(dirs, shipped)
	}
	modulePath := p.AmongFiles(p.config.ModulePath)
	if len(dirs) > 0 {
		modulePath = strings.TrimSuffix(strings.Join(append(dirs, cmp.Or(modulePath, nodePath)), ":"), ":")
	}
	if modulePath != "" {
		p.settings = append(p.settings, "--modulepath="+modulePath)
	}
	return hook.Exit{}
}

// shippedModules returns the directory of modules among the run's files, unless a control repository has its own module path.
func (p *run) shippedModules() string {
	dir, found := p.Shipped("modules")
	if !found || p.isEnvironment && p.config.ModulePath == "" {
		return ""
	}
	return dir
}

// checkout is a module's working tree.
type checkout struct {
	job hook.Job
	git hook.Command
}

// checkOut makes dir hold exactly the module's commit, or else not exist.
func checkOut(ctx context.Context, job hook.Job, module hookspec.PuppetModule, dir string) hook.Exit {
	env := job.BaseEnvironment()
	git, found := env.Find("git")
	if !found {
		return hook.NotInstalled("git", "options.modules", env)
	}
	settings, err := writeGitSettings(job, module)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return hook.Failed(fmt.Errorf("checking out module %q: %w", module.Name, err))
	}
	// An empty GIT_ASKPASS also overrides core.askPass. With no terminal, ssh cannot prompt either.
	env["GIT_TERMINAL_PROMPT"], env["GIT_ASKPASS"], env["SSH_ASKPASS_REQUIRE"], env["GCM_INTERACTIVE"] = "0", "", "never", "never"
	env["GIT_DIR"], env["GIT_WORK_TREE"] = filepath.Join(dir, ".git"), dir
	for _, name := range []string{"SSH_ASKPASS", "DISPLAY", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"} {
		delete(env, name)
	}
	c := checkout{job, hook.Command{Path: git, Args: []string{"-C", dir, "-c", "include.path=" + settings}, Env: env}}
	commit, exit := c.update(ctx, module)
	if exit.Code != 0 {
		exit.Reason = fmt.Sprintf("checking out module %q: %s", module.Name, cmp.Or(exit.Reason, "git was stopped"))
		if err := os.RemoveAll(dir); err != nil {
			exit = exit.Failing(err.Error())
		}
		return exit
	}
	_, _ = fmt.Fprintf(job.Stdout, "module %s is at %s\n", module.Name, commit)
	return hook.Exit{}
}

func (c checkout) update(ctx context.Context, module hookspec.PuppetModule) (commit string, exit hook.Exit) {
	if _, exit := c.runGit(ctx, "init", "--quiet"); exit.Code != 0 {
		return "", exit
	}
	commit, exit = c.fetch(ctx, module)
	if exit.Code != 0 {
		return "", exit
	}
	if _, exit := c.runGit(ctx, "checkout", "--quiet", "--force", "--detach", commit); exit.Code != 0 {
		return "", exit
	}
	_, exit = c.runGit(ctx, "clean", "--quiet", "-ffdx")
	return commit, exit
}

// fetch returns the commit to check out. One that is pinned and already here needs no network.
func (c checkout) fetch(ctx context.Context, module hookspec.PuppetModule) (string, hook.Exit) {
	resolve := func(revision string) (string, hook.Exit) {
		return c.runGit(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
	}
	if module.SHA != "" {
		if commit, exit := resolve(module.SHA); exit.Code == 0 {
			return commit, exit
		}
	}
	refspecs := []string{"+" + cmp.Or(module.Branch, "HEAD") + ":refs/heat/wanted"}
	if module.SHA != "" && module.Branch == "" {
		refspecs = []string{"--prune", "+refs/heads/*:refs/heat/heads/*", "+refs/tags/*:refs/heat/tags/*"}
	}
	if _, exit := c.runGit(ctx, append([]string{"fetch", "--quiet", "--no-tags", "origin"}, refspecs...)...); exit.Code != 0 {
		return "", exit
	}
	commit, exit := resolve(cmp.Or(module.SHA, "refs/heat/wanted"))
	if exit.Code != 0 && ctx.Err() == nil {
		exit.Reason = fmt.Sprintf("%s has no commit %s", cmp.Or(module.Branch, "the repository"), module.SHA)
	}
	return commit, exit
}

func (c checkout) runGit(ctx context.Context, args ...string) (string, hook.Exit) {
	git := c.git
	git.Args = slices.Concat(git.Args, args)
	stdout, stderr, exit := c.job.Output(ctx, git)
	exit.Reason = cmp.Or(exit.Reason, stderr)
	return stdout, exit
}

// gitSettings end a transfer that has stalled, and leave no garbage collector running behind the job.
const gitSettings = `[http]
lowSpeedLimit = 1
lowSpeedTime = 120
[gc]
autoDetach = false
[maintenance]
autoDetach = false
[remote "origin"]
url = %s
`

var gitEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// writeGitSettings keeps the source out of the cached checkout, and its password out of git's messages and arguments.
func writeGitSettings(job hook.Job, module hookspec.PuppetModule) (string, error) {
	quote := func(text string) string { return `"` + gitEscaper.Replace(text) + `"` }
	source, more := module.Source, ""
	if strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://") {
		address, err := url.Parse(source)
		if err != nil {
			return "", errors.New("its source is not a URL; percent-encode any password in it")
		}
		if address.User != nil {
			password, _ := address.User.Password()
			login := url.URL{Scheme: address.Scheme, Host: address.Host, User: url.UserPassword(address.User.Username(), password)}
			store, err := job.WriteFile("git/"+module.Name+".login", []byte(login.String()+"\n"))
			if err != nil {
				return "", err
			}
			address.User = nil
			// The empty helper drops the node's own, which would store the password.
			helper := "store --file='" + strings.ReplaceAll(store, "'", `'\''`) + "'"
			source, more = address.String(), "[credential]\nhelper =\nuseHttpPath = false\nhelper = "+quote(helper)+"\n"
		}
	}
	return job.WriteFile("git/"+module.Name+".config", fmt.Appendf(nil, gitSettings+"%s", quote(source), more))
}
