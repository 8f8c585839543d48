//go:build linux

package install

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var (
	modelSeeds = flag.Int("model.seeds", 12, "how many sequences TestTheDiskFollowsTheModel draws")
	modelSteps = flag.Int("model.steps", 40, "how many steps each has")
)

var (
	modelNames = []string{"a", "b", "c"}
	// sharedPaths can be listed by any deployment. One lies in a's tree.
	sharedPaths = []string{"/etc/one", "/etc/two", "/new/deep/three", "/opt/a/guest"}
	treePaths   = []string{"/x", "/sub/y", "/sub/z"}
	strayPaths  = []string{"/stray", "/sub/stray", "/app.log"}
)

// trial is one sequence of steps, on a real directory and on the model.
type trial struct {
	*machine
	model
	random *rand.Rand
	live   map[string]*modelDeployment
	serial int
	// history is printed if the trial fails, and seen counts the kinds of step over all trials.
	history []string
	seen    map[string]int
}

func TestTheDiskFollowsTheModel(t *testing.T) {
	seen := map[string]int{}
	ran := 0
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			ran++
			r := &trial{
				machine: newMachine(t), random: rand.New(rand.NewPCG(21, uint64(seed))), live: map[string]*modelDeployment{}, seen: seen,
				model: model{disk: map[string]string{}, held: map[string]*modelPath{}},
			}
			defer func() {
				if t.Failed() {
					t.Log("\n" + strings.Join(r.history, "\n"))
				}
			}()
			r.edit("/etc/one", "=original")
			for range *modelSteps {
				r.step()
				r.compare()
			}
			r.destroyAll()
		})
	}
	t.Log(seen)
	for _, kind := range []string{"succeeds", "script fails", "install fails", "killed in install", "killed in script", "blocked", "moves", "replaced", "DELETE", "copies", "no repair"} {
		if seen[kind] == 0 && ran >= 12 && !t.Failed() {
			t.Errorf("no step was of the kind %q", kind)
		}
	}
}

func pick[T any](r *trial, from []T) T { return from[r.random.IntN(len(from))] }

func (r *trial) oneIn(n int) bool { return r.random.IntN(n) == 0 }

func (r *trial) note(kind string, details ...any) {
	r.seen[kind]++
	r.history = append(r.history, strings.TrimSpace(kind+" "+fmt.Sprintln(details...)))
}

// fresh returns a value that no path has had.
func (r *trial) fresh(prefix string) string {
	r.serial++
	return fmt.Sprint(prefix, r.serial)
}

func (r *trial) step() {
	name := pick(r, modelNames)
	d := r.live[name]
	switch draw := r.random.IntN(12); {
	case d == nil:
		r.apply(r.create(name), r.drawListing(name, listing{}))
	case draw < 4:
		r.apply(d, r.drawListing(name, d.listing))
	case draw < 7:
		r.editByHand()
	case draw < 9:
		r.move(d, r.live[pick(r, modelNames)])
	case draw < 10:
		r.note("replaced", d.id)
		r.leave(d)
		r.apply(r.create(name), r.drawListing(name, d.listing))
	case draw < 11:
		r.leave(d)
	default:
		r.note("restart")
		r.reopen()
	}
}

func (r *trial) reopen() {
	r.restart()
	r.publish()
}

// publish tells the installer which deployments the node has.
func (r *trial) publish() {
	r.outlook.Deployments = []string{}
	for _, d := range r.live {
		r.outlook.Deployments = append(r.outlook.Deployments, d.id)
	}
	r.installer.SetDeployments(r.outlook.Deployments)
}

func (r *trial) create(name string) *modelDeployment {
	d := &modelDeployment{id: fmt.Sprintf("%03d-%s", len(r.all), name), name: name}
	r.all, r.live[name] = append(r.all, d), d
	r.publish()
	return d
}

// leave destroys a deployment. As in the provider, DELETE runs only if it is listed and some run has succeeded.
func (r *trial) leave(d *modelDeployment) {
	if d.created && r.oneIn(2) {
		r.delete(d)
	}
	r.note("gone", d.id)
	d.gone = true
	delete(r.live, d.name)
	r.publish()
}

func (r *trial) delete(d *modelDeployment) {
	r.note("DELETE", d.id)
	r.must(r.run(r.runOf(d, wire.ActionDelete, listing{}), nil))
	r.during(d, func() { r.runDelete(d) })
}

func (r *trial) drawListing(name string, last listing) listing {
	next := listing{files: map[string]string{}, tree: "/opt/" + name, purge: last.purge != r.oneIn(3)}
	candidates := slices.Clone(sharedPaths)
	for _, inTree := range treePaths {
		candidates = append(candidates, next.tree+inTree)
	}
	for i, candidate := range candidates {
		isNew := last.files[candidate] == ""
		switch {
		case isNew && i < len(sharedPaths) && !r.oneIn(5), r.oneIn(4):
		case !isNew && r.oneIn(2):
			next.files[candidate] = last.files[candidate]
		default:
			next.files[candidate] = r.fresh(pick(r, []string{"=v", "=v", "=v", secretPrefix, "->/usr/bin/v"}))
		}
	}
	return next
}

func (r *trial) runOf(d *modelDeployment, action string, files listing) Run {
	var entries []wire.FileEntry
	if files.purge {
		entries = append(entries, purged(files.tree, "*.log"))
	} else if files.tree != "" {
		entries = append(entries, directory(files.tree))
	}
	if files.tree != "" {
		entries = append(entries, directory(files.tree+"/sub"))
	}
	r.inputs = nil
	for name, value := range files.files {
		switch {
		case strings.HasPrefix(value, secretPrefix):
			r.inputs = append(r.inputs, wire.TextInput(name, value[1:]))
			entries = append(entries, wire.FileEntry{Path: name, Kind: wire.KindFile, Input: name, Mode: 0o600})
		case strings.HasPrefix(value, "->"):
			entries = append(entries, link(name, value[2:]))
		default:
			entries = append(entries, r.file(name, value[1:]))
		}
	}
	run := r.newRun(d.id, action, entries...)
	run.Config.Name, run.IsSecret = d.name, func(string) bool { return true }
	return run
}

func (r *trial) nextRunOf(d *modelDeployment, files listing) Run {
	if d.created {
		return r.runOf(d, wire.ActionUpdate, files)
	}
	return r.runOf(d, wire.ActionCreate, files)
}

func (r *trial) apply(d *modelDeployment, next listing) {
	fate := pick(r, []string{"succeeds", "succeeds", "succeeds", "script fails", "install fails", "killed in install", "killed in script"})
	r.applyWith(d, next, fate)
}

func (r *trial) applyWith(d *modelDeployment, next listing, fate string) {
	r.during(d, func() {
		run := r.nextRunOf(d, next)
		if !r.agree(d, next) {
			r.note("blocked", d.id, next)
			r.fails(r.run(run, nil), fmt.Sprintf("%q cannot install", d.name), "as the deployment")
			return
		}
		r.note(fate, d.id, next)
		if fate == "install fails" {
			run.MakeDir = func(bool) (string, error) { return "", errors.New("no room") }
			r.fails(r.run(run, nil), "no room")
			return
		}
		before := maps.Clone(r.disk)
		r.install(d)
		if fate == "killed in install" {
			r.killInInstall(run, before)
			run = r.nextRunOf(d, next)
		}
		_, err := r.installer.Begin(r.Context(), run)
		r.must(err)
		r.equal(fmt.Sprint(valuesUnder(r.root)), fmt.Sprint(r.disk))
		r.script(d)
		if fate == "killed in script" {
			r.reopen()
			return
		}
		r.must(r.installer.End(r.Context(), run, fate != "script fails"))
		r.endScript(d, fate != "script fails")
	})
}

// killInInstall ends the agent between two steps. Each path must then be as before, or as the run was to leave it.
func (r *trial) killInInstall(run Run, before map[string]string) {
	steps := r.random.IntN(6)
	beforeStep = func() {
		steps--
		if steps < 0 {
			panic(errKilled)
		}
	}
	defer func() { beforeStep = func() {} }()
	func() {
		defer func() {
			cause := recover()
			if cause != nil && cause != any(errKilled) {
				panic(cause)
			}
		}()
		_, err := r.installer.Begin(r.Context(), run)
		r.must(err)
	}()
	r.notices = nil // they never left the machine
	r.reopen()
	now := valuesUnder(r.root)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(before))) {
		if now[name] != before[name] && now[name] != r.disk[name] {
			r.Fatalf("after a kill %s is %q, and not %q or %q", name, now[name], before[name], r.disk[name])
		}
	}
}

var errKilled = errors.New("killed")

// script changes up to two paths, whoever holds them.
func (r *trial) script(d *modelDeployment) {
	own := slices.Sorted(maps.Keys(d.listing.files))
	if len(own) > 0 && r.oneIn(3) {
		r.change(pick(r, own))
	}
	if r.oneIn(4) {
		r.editByHand()
	}
}

func (r *trial) editByHand() {
	inTree := "/opt/" + pick(r, modelNames) + pick(r, slices.Concat(treePaths, treePaths, strayPaths))
	r.change(pick(r, []string{inTree, inTree, pick(r, sharedPaths)}))
}

// change appends to a file, so that a secret stays in it, or else makes or removes one.
func (r *trial) change(name string) {
	switch was := r.disk[name]; {
	case was != "" && r.oneIn(5):
		r.edit(name, "")
	case strings.HasPrefix(was, "="):
		r.edit(name, was+r.fresh("+"))
	default:
		r.edit(name, r.fresh("=hand"))
	}
}

func (r *trial) edit(name, value string) {
	r.note("  edit", name, value)
	if value == "" || strings.HasPrefix(r.disk[name], "->") {
		r.must(os.Remove(r.path(name)))
	}
	if value != "" {
		r.write(name, value[1:])
	}
	r.set(name, value)
}

// move has two deployments swap their shared paths, which is a move if only one has any. Either Terraform runs them together, and
// one apply does it, or it runs one after the other, and the second apply does.
func (r *trial) move(first, second *modelDeployment) {
	if second == nil || second == first || !first.healthy || !second.healthy {
		return
	}
	next := map[*modelDeployment]listing{}
	for d, other := range map[*modelDeployment]*modelDeployment{first: second, second: first} {
		files := d.listing
		files.files = maps.Clone(files.files)
		for _, name := range sharedPaths {
			delete(files.files, name)
			if other.listing.files[name] != "" {
				files.files[name] = "=moved-to-" + d.id + fmt.Sprint("-", r.serial)
			}
		}
		next[d] = files
	}
	together := r.oneIn(2)
	r.note("moves", first.id, second.id, "together:", together)
	if together {
		r.pending = map[*modelDeployment]listing{second: next[second]}
		r.outlook.Pending = []wire.Config{r.nextRunOf(second, next[second]).Config}
	}
	r.applyWith(first, next[first], "succeeds")
	r.compare()
	r.pending, r.outlook.Pending = nil, nil
	r.applyWith(second, next[second], "succeeds")
	for _, d := range []*modelDeployment{first, second} {
		isStuck := slices.ContainsFunc(d.blocked, func(name string) bool { return r.held[name] != nil && next[r.held[name].holder].tree == "" })
		if isStuck { // a third deployment, which had asked for the path too, has got it in between
			continue
		}
		if !d.healthy && !together {
			r.compare()
			r.applyWith(d, next[d], "succeeds")
		}
		r.equal(d.healthy, true)
	}
}

// destroyAll makes every name anew with nothing listed. No ledger may then hold a file.
func (r *trial) destroyAll() {
	for _, name := range modelNames {
		if r.live[name] != nil {
			r.leave(r.live[name])
			r.compare()
		}
	}
	for _, name := range modelNames {
		d := r.create(name)
		r.note("emptied", d.id)
		r.must(r.run(r.runOf(d, wire.ActionCreate, listing{}), nil))
		r.agree(d, listing{})
		r.install(d)
		r.compare()
	}
	r.equal(len(r.held), 0)
	r.equal(len(r.installer.ledgers), 0)
}

// valuesUnder returns the files and links under a directory, as the model has them.
func valuesUnder(root string) map[string]string {
	values := map[string]string{}
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		if entry.Type() == fs.ModeSymlink {
			target, _ := os.Readlink(name)
			values[name[len(root):]] = "->" + target
			return nil
		}
		content, _ := os.ReadFile(name)
		values[name[len(root):]] = "=" + string(content)
		return nil
	})
	return values
}

func (r *trial) compare() {
	r.Helper()
	r.equal(fmt.Sprint(valuesUnder(r.root)), fmt.Sprint(r.disk))
	r.equal(strings.Contains(tree(r.root), ".heat-agent"), false)
	for name, value := range valuesUnder(r.state) {
		if strings.Contains(value, secretPrefix[1:]) {
			r.Fatalf("%s holds a secret", name)
		}
	}
	r.compareCopies()
	r.compareDrift()
}

// compareCopies removes the copies that it has seen.
func (r *trial) compareCopies() {
	r.Helper()
	slices.Sort(r.model.copies)
	r.equal(r.machine.copies(), strings.Join(r.model.copies, " "))
	runs, _ := filepath.Glob(filepath.Join(r.state, copiesDir, "*"))
	for _, dir := range runs {
		r.seen["copies"]++
		r.equal(strings.Contains(strings.Join(r.notices, "\n"), dir), true)
		r.must(os.RemoveAll(dir))
	}
	r.model.copies, r.notices = nil, nil
}

func (r *trial) compareDrift() {
	r.Helper()
	r.installer.Scan(r.Context())
	drift, _ := r.installer.Drift()
	for _, d := range r.all {
		var got []string
		for line := range strings.Lines(drift[d.id].Text) {
			name, _, _ := strings.Cut(strings.TrimPrefix(line, r.root), ":")
			got = append(got, name)
		}
		slices.Sort(got)
		want := r.model.drift(d)
		r.equal(fmt.Sprint(d.id, got), fmt.Sprint(d.id, want))
		maps.DeleteFunc(d.duringRuns, func(name string, _ bool) bool { return !slices.Contains(want, name) })
		r.equal(fmt.Sprint(d.id, " no repair: ", drift[d.id].NoRepair), fmt.Sprint(d.id, " no repair: ", len(d.duringRuns) > 0))
		if drift[d.id].NoRepair {
			r.seen["no repair"]++
		}
	}
}
