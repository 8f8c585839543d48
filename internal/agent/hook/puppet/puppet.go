// Package puppet is the hook that runs `puppet apply`.
package puppet

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
)

// exitChanged is Puppet's exit code, with --detailed-exitcodes, for a run that changed something and did not fail.
const exitChanged = 2

// run is one job of group "puppet".
type run struct {
	hook.Job
	config     hookspec.Puppet
	env        hook.Environment
	hieraLevel HieraLevel
	// program is Puppet's path, and any argument that selects a version.
	program []string
	// settings go on the command line of each apply.
	settings []string
	// isEnvironment means that the run's files are a control repository.
	isEnvironment bool
}

// Hook runs configs of the group "puppet".
type Hook struct {
	// HieraLevel takes the inputs on a node whose hierarchy lists it. On any other, a level is added for the run.
	HieraLevel HieraLevel
}

// Run applies the job's manifests or components.
func (h Hook) Run(ctx context.Context, job hook.Job) hook.Exit {
	config, err := job.WithResolvedOptions("modules")
	if err != nil {
		return hook.Failed(err)
	}
	p := &run{Job: job, env: job.ToolEnvironment(), hieraLevel: h.HieraLevel}
	p.config, err = hookspec.ParsePuppet(config)
	if err != nil {
		return hook.Failed(err)
	}
	if exit := p.findPuppet(ctx); exit.Code != 0 {
		return exit
	}
	if err := p.prepareEnvironment(); err != nil {
		return hook.Failed(fmt.Errorf("making the run's files Puppet's environment: %w", err))
	}
	node, exit := p.readNodeSettings(ctx)
	if exit.Code != 0 {
		return exit
	}
	if exit := p.prepareModules(ctx, node.modulePath); exit.Code != 0 {
		return exit
	}
	if err := p.prepareFacts(); err != nil {
		return hook.Failed(err)
	}
	cleanUp, err := p.prepareHiera(node.hieraConfig)
	if err != nil {
		return hook.Failed(fmt.Errorf("giving the inputs to hiera: %w", err))
	}
	exit = p.applyAll(ctx, node.manifest)
	if err := cleanUp(); err != nil {
		exit = exit.Failing(fmt.Sprintf("writing the hiera data: %v", err))
	}
	return exit
}

// findPuppet picks the first Puppet that has the wanted version.
func (p *run) findPuppet(ctx context.Context) hook.Exit {
	var candidates [][]string
	for _, path := range p.env.FindAll("puppet", "/opt/puppetlabs/bin") {
		candidates = append(candidates, []string{path})
	}
	if len(candidates) == 0 {
		return hook.NotInstalled("puppet", `group "puppet"`, p.env)
	}
	wanted := p.config.Version
	if wanted == "" {
		p.program = candidates[0]
		return hook.Exit{}
	}
	if strings.Count(wanted, ".") == 2 {
		for _, candidate := range candidates {
			candidates = append(candidates, []string{candidate[0], "_" + wanted + "_"}) // how RubyGems selects among several
		}
	}
	var found []string
	for _, candidate := range candidates {
		p.program = candidate
		version, _, exit := p.ask(ctx, "--version")
		switch {
		case ctx.Err() != nil:
			return hook.Stopped
		case exit.Code == 0 && strings.HasPrefix(version+".", wanted+"."):
			return hook.Exit{}
		case len(p.program) > 1:
		case exit.Code == 0:
			found = append(found, fmt.Sprintf("%s (%s)", version, p.program[0]))
		default:
			found = append(found, fmt.Sprintf("one that does not start (%s)", p.program[0]))
		}
	}
	return hook.Exit{Code: hook.CodeNotFound, Reason: fmt.Sprintf("options.puppet_version asks for Puppet %s, and this node has %s", wanted, strings.Join(found, " and "))}
}

func (p *run) command(args ...string) hook.Command {
	return hook.Command{Path: p.program[0], Args: slices.Concat(p.program[1:], args), Env: p.env}
}

func (p *run) ask(ctx context.Context, args ...string) (stdout, stderr string, exit hook.Exit) {
	return p.Output(ctx, p.command(args...))
}

type nodeSettings struct{ modulePath, hieraConfig, manifest string }

// readNodeSettings asks Puppet for its module path, its hiera configuration and its main manifest, if this run needs any.
func (p *run) readNodeSettings(ctx context.Context) (node nodeSettings, exit hook.Exit) {
	addsModules := len(p.config.Modules) > 0 || p.shippedModules() != ""
	extendsModulePath := addsModules && p.config.ModulePath == ""
	if !p.config.Hiera && !extendsModulePath && !p.appliesMainManifest() {
		return node, hook.Exit{}
	}
	args := slices.Concat([]string{"config", "print", "--color=false", "--section=user"}, p.settings, []string{"modulepath", "hiera_config", "manifest"})
	stdout, stderr, exit := p.ask(ctx, args...)
	if exit.Code != 0 {
		return node, exit.Failing("reading Puppet's settings: " + stderr)
	}
	for line := range strings.Lines(stdout) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " = ")
		switch name {
		case "manifest":
			node.manifest = value
		case "modulepath":
			node.modulePath = value
		case "hiera_config":
			node.hieraConfig = value
		}
	}
	return node, hook.Exit{}
}

func (p *run) applyAll(ctx context.Context, mainManifest string) hook.Exit {
	manifests, err := p.manifests(mainManifest)
	if err != nil {
		return hook.Failed(err)
	}
	exported := map[string]exportValue{}
	for _, manifest := range manifests {
		exit := p.apply(ctx, manifest)
		if exit.Code != 0 {
			return p.WithOutputFiles(exit)
		}
		if err := p.readCatalogExports(manifest, exported); err != nil {
			return p.WithOutputFiles(hook.Failed(fmt.Errorf("reading Puppet's catalog for options.exports: %w", err)))
		}
	}
	return p.withExports(p.WithOutputFiles(hook.Exit{}), exported)
}

func (p *run) apply(ctx context.Context, m manifest) hook.Exit {
	for name, text := range m.files {
		if _, err := p.WriteFile(filepath.Join(m.dir, "code", name), []byte(text)); err != nil {
			return hook.Failed(err)
		}
	}
	// Errors are read from the log and not from Puppet's report, as a manifest that does not compile has no report.
	log, err := p.WriteFile(filepath.Join(m.dir, "log.json"), nil)
	if err != nil {
		return hook.Failed(err)
	}
	dir := filepath.Dir(log)
	args := slices.Concat([]string{"apply", "--color=false", "--detailed-exitcodes", "--logdest=console", "--logdest=" + log}, p.settings)
	if p.config.Tags != "" {
		args = append(args, "--tags="+p.config.Tags)
	}
	if p.config.Debug {
		args = append(args, "--debug")
	}
	if p.config.Verbose {
		args = append(args, "--verbose")
	}
	if p.readsCatalog() || len(p.Secrets) > 0 {
		args = append(args, "--catalog_cache_terminus=json", "--client_datadir="+dir)
	}
	if len(p.Secrets) > 0 {
		// Reports, graphs, state and the file bucket would keep secrets on the disk, in titles, values or old file content.
		args = append(args, "--no-report", "--no-graph")
		for _, setting := range []string{"statedir", "statefile", "transactionstorefile", "resourcefile", "clientbucketdir"} {
			args = append(args, "--"+setting+"="+filepath.Join(dir, setting))
		}
	}
	code := filepath.Join(dir, "code")
	exit := p.Exec(ctx, p.command(append(args, code)...))
	if exit.Code == 0 || exit.Code == exitChanged {
		return hook.Exit{}
	}
	if ctx.Err() != nil {
		return exit
	}
	return exit.Failing("Puppet failed" + m.position + p.loggedErrors(log, code))
}
