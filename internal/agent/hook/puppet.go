package hook

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
)

// puppetChanged is the detailed exit code of a run that changed something and did not fail.
const puppetChanged = 2

// puppetRun is one job of group "puppet".
type puppetRun struct {
	Job
	config hookspec.Puppet
	env    environment
	// program is Puppet's path, and any argument that selects a version.
	program []string
	// settings go on the command line of each apply.
	settings []string
}

func runPuppet(ctx context.Context, job Job) Exit {
	config, err := job.withResolvedOptions("modules")
	if err != nil {
		return failed(err)
	}
	p := &puppetRun{Job: job, env: toolEnvironment()}
	if p.config, err = hookspec.ParsePuppet(config); err != nil {
		return failed(err)
	}
	if exit := p.findPuppet(ctx); exit.Code != 0 {
		return exit
	}
	node, exit := p.readNodeSettings(ctx)
	if exit.Code != 0 {
		return exit
	}
	if exit := p.prepareModules(ctx, node.modulePath); exit.Code != 0 {
		return exit
	}
	if err := p.prepareFacts(); err != nil {
		return failed(err)
	}
	tidy, err := p.prepareHiera(node.hieraConfig)
	if err != nil {
		return failed(fmt.Errorf("giving the inputs to hiera: %w", err))
	}
	exit = p.applyAll(ctx)
	if err := tidy(); err != nil {
		exit = exit.failing(fmt.Sprintf("writing the hiera data: %v", err))
	}
	return exit
}

// findPuppet picks the first Puppet that has the wanted version.
func (p *puppetRun) findPuppet(ctx context.Context) Exit {
	var candidates [][]string
	for _, path := range p.env.findAll("puppet", "/opt/puppetlabs/bin") {
		candidates = append(candidates, []string{path})
	}
	if len(candidates) == 0 {
		return notInstalled("puppet", `group "puppet"`, p.env)
	}
	wanted := p.config.Version
	if wanted == "" {
		p.program = candidates[0]
		return Exit{}
	}
	if strings.Count(wanted, ".") == 2 {
		for _, candidate := range candidates {
			candidates = append(candidates, []string{candidate[0], "_" + wanted + "_"}) // how RubyGems selects among several
		}
	}
	var found []string
	for _, p.program = range candidates {
		version, _, exit := p.ask(ctx, "--version")
		switch {
		case ctx.Err() != nil:
			return stopped
		case exit.Code == 0 && strings.HasPrefix(version+".", wanted+"."):
			return Exit{}
		case len(p.program) > 1:
		case exit.Code == 0:
			found = append(found, fmt.Sprintf("%s (%s)", version, p.program[0]))
		default:
			found = append(found, fmt.Sprintf("one that does not start (%s)", p.program[0]))
		}
	}
	return Exit{Code: codeNotFound, Reason: fmt.Sprintf("options.puppet_version asks for Puppet %s, and this node has %s", wanted, strings.Join(found, " and "))}
}

func (p *puppetRun) command(args ...string) command {
	return command{path: p.program[0], args: slices.Concat(p.program[1:], args), env: p.env}
}

func (p *puppetRun) ask(ctx context.Context, args ...string) (stdout, stderr string, exit Exit) {
	return p.Job.ask(ctx, p.command(args...))
}

type nodeSettings struct{ modulePath, hieraConfig string }

// readNodeSettings asks for the settings that this run adds to, if it adds to any.
func (p *puppetRun) readNodeSettings(ctx context.Context) (node nodeSettings, exit Exit) {
	if !p.config.Hiera && (len(p.config.Modules) == 0 || p.config.ModulePath != "") {
		return node, Exit{}
	}
	stdout, stderr, exit := p.ask(ctx, "config", "print", "--color=false", "--section=user", "modulepath", "hiera_config")
	if exit.Code != 0 {
		return node, exit.failing("reading Puppet's settings: " + stderr)
	}
	for line := range strings.Lines(stdout) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), " = "); name {
		case "modulepath":
			node.modulePath = value
		case "hiera_config":
			node.hieraConfig = value
		}
	}
	return node, Exit{}
}

func (p *puppetRun) applyAll(ctx context.Context) Exit {
	exported := map[string]exportValue{}
	for _, manifest := range p.manifests() {
		exit := p.apply(ctx, manifest)
		if exit.Code != 0 {
			return p.withOutputFiles(exit)
		}
		if err := p.readCatalogExports(manifest, exported); err != nil {
			return p.withOutputFiles(failed(fmt.Errorf("reading Puppet's catalog for options.exports: %w", err)))
		}
	}
	return p.withExports(p.withOutputFiles(Exit{}), exported)
}

func (p *puppetRun) apply(ctx context.Context, m manifest) Exit {
	for name, text := range m.files {
		if _, err := p.write(filepath.Join(m.dir, "code", name), []byte(text)); err != nil {
			return failed(err)
		}
	}
	// The log has the entries of the report, and also the errors of a manifest that does not compile, which has none.
	log, err := p.write(filepath.Join(m.dir, "log.json"), nil)
	if err != nil {
		return failed(err)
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
		// Each of these would keep titles, values or old file content.
		args = append(args, "--no-report", "--no-graph")
		for _, setting := range []string{"statedir", "statefile", "transactionstorefile", "resourcefile", "clientbucketdir"} {
			args = append(args, "--"+setting+"="+filepath.Join(dir, setting))
		}
	}
	code := filepath.Join(dir, "code")
	exit := p.run(ctx, p.command(append(args, code)...))
	if exit.Code == 0 || exit.Code == puppetChanged {
		return Exit{}
	}
	if ctx.Err() != nil {
		return exit
	}
	return exit.failing("Puppet failed" + m.position + p.loggedErrors(log, code))
}
