//go:build linux

package install

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// This file is the model: what the guides promise, on maps. model_run_test.go draws steps, and compares the disk with it.
// A path's value is "=content" for a file, "->target" for a link, and empty for nothing.

const secretPrefix = "=secret-"

// listing is a deployment's files. Its tree is a shipped directory, in which *.log is excluded.
type listing struct {
	files map[string]string
	tree  string
	purge bool
}

func (l listing) purges(name string) bool {
	return l.purge && isBelow(name, l.tree) && path.Ext(name) != ".log"
}

type modelDeployment struct {
	id, name string
	// listing is what its latest run was given.
	listing listing
	gone    bool
	// healthy says that its latest run succeeded, and created that any did.
	healthy, created bool
	// blocked has the paths that its latest run could not get.
	blocked []string
	// ownStrays were there when its run ended, and duringRuns have changed during another's run since.
	ownStrays, duringRuns map[string]bool
}

type modelPath struct {
	holder *modelDeployment
	// left is how the holder's run left it, and original what is to be put back.
	left, original string
	secret         bool
}

type model struct {
	disk map[string]string
	held map[string]*modelPath
	all  []*modelDeployment
	// pending has the runs that are in the document and have not started.
	pending map[*modelDeployment]listing
	// copies has the path and value of each that the latest step must have made.
	copies []string
}

func (m *model) set(name, value string) {
	m.disk[name] = value
	if value == "" {
		delete(m.disk, name)
	}
}

func (m *model) heldBy(d *modelDeployment) (names []string) {
	for name, held := range m.held {
		if held.holder == d {
			names = append(names, name)
		}
	}
	return names
}

// replace keeps a copy of all that is not as a run left it, unless it is secret.
func (m *model) replace(name, value, left string) {
	was, held := m.disk[name], m.held[name]
	isSecret := held != nil && held.secret
	if was != "" && was != left && was != value && !isSecret {
		m.copies = append(m.copies, name+was)
	}
	m.set(name, value)
}

// agree settles who holds what, and reports whether the deployment has got all that it lists.
func (m *model) agree(d *modelDeployment, next listing) bool {
	d.listing, d.healthy, d.blocked, d.duringRuns = next, false, nil, map[string]bool{}
	for _, other := range m.all {
		theirs := m.heldBy(other)
		overlaps := slices.ContainsFunc(theirs, func(name string) bool { return next.files[name] != "" })
		overlaps = overlaps || slices.ContainsFunc(theirs, func(name string) bool { return isBelow(name, next.tree) && next.tree != "" })
		isReplaced := other.name == d.name && !d.created
		if other.gone && (isReplaced || !other.created && overlaps) {
			for _, name := range theirs {
				m.held[name].holder = d
			}
			continue
		}
		sharesTree := slices.ContainsFunc(theirs, func(name string) bool { return next.files[name] != "" && isBelow(name, next.tree) })
		for _, name := range theirs {
			if other.gone && !d.created && sharesTree && isBelow(name, next.tree) {
				m.held[name].holder = d
			}
		}
	}
	for name := range next.files {
		held := m.held[name]
		if held == nil || held.holder == d || held.holder.gone {
			continue
		}
		theirs, hasRun := m.pending[held.holder]
		if !hasRun {
			theirs = held.holder.listing
		}
		if theirs.files[name] == "" {
			held.holder = d
		} else {
			d.blocked = append(d.blocked, name)
		}
	}
	if len(d.blocked) == 0 {
		m.giveAway(d, func(*modelDeployment) bool { return true })
	}
	return len(d.blocked) == 0
}

func (m *model) giveAway(d *modelDeployment, mayWait func(*modelDeployment) bool) {
	for _, name := range m.heldBy(d) {
		for _, other := range m.all {
			_, hasRun := m.pending[other]
			waits := !hasRun && !other.gone && slices.Contains(other.blocked, name) && mayWait(other)
			if d.listing.files[name] == "" && other != d && m.held[name].holder == d && waits {
				m.held[name].holder = other
			}
		}
		for other, coming := range m.pending {
			if d.listing.files[name] == "" && m.held[name].holder == d && coming.files[name] != "" {
				m.held[name].holder = other
			}
		}
	}
}

// install leaves just what the deployment lists.
func (m *model) install(d *modelDeployment) {
	for _, name := range m.heldBy(d) {
		if d.listing.files[name] == "" {
			m.remove(name, d.listing.purges(name))
		}
	}
	for _, name := range m.strays(d) {
		if d.listing.files[name] == "" {
			m.replace(name, "", "")
		}
	}
	for name, value := range d.listing.files {
		held, found, purged := m.held[name], m.disk[name], d.listing.purges(name)
		switch {
		case held == nil && purged:
			held = &modelPath{}
			m.replace(name, value, "")
		case held == nil:
			held = &modelPath{original: found}
		case held.holder.gone && held.holder.healthy && found != "" && found != held.left && !held.secret && !purged:
			held.original = found
		default:
			m.replace(name, value, held.left)
		}
		held.holder, held.left, held.secret = d, value, strings.HasPrefix(value, secretPrefix)
		m.disk[name], m.held[name] = value, held
	}
}

func (m *model) remove(name string, purged bool) {
	held := m.held[name]
	switch {
	case purged:
		m.replace(name, "", held.left)
	case held.left != "" || m.disk[name] == "":
		m.replace(name, held.original, held.left)
	}
	delete(m.held, name)
}

func (m *model) strays(d *modelDeployment) (names []string) {
	for name := range m.disk {
		held := m.held[name]
		if d.listing.purges(name) && (held == nil || held.holder.gone) {
			names = append(names, name)
		}
	}
	return names
}

// endScript accepts whatever the deployment's own script has done.
func (m *model) endScript(d *modelDeployment, succeeded bool) {
	for _, name := range m.heldBy(d) {
		m.held[name].left = m.disk[name]
	}
	d.healthy, d.created, d.ownStrays = succeeded, d.created || succeeded, map[string]bool{}
	for _, name := range m.strays(d) {
		d.ownStrays[name] = true
	}
}

func (m *model) runDelete(d *modelDeployment) {
	d.listing, d.healthy, d.blocked = listing{}, false, nil
	m.giveAway(d, func(other *modelDeployment) bool { return other.created })
	for _, name := range m.heldBy(d) {
		m.remove(name, false)
	}
}

func (m *model) drift(d *modelDeployment) (names []string) {
	if d.gone || !d.healthy {
		return nil
	}
	for _, name := range m.heldBy(d) {
		if m.held[name].left != "" && m.held[name].left != m.disk[name] {
			names = append(names, name)
		}
	}
	for _, name := range m.strays(d) {
		if !d.ownStrays[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// during takes a step that is one deployment's run, and notes what it changes of the others.
func (m *model) during(d *modelDeployment, step func()) {
	before := maps.Clone(m.disk)
	hadDrifted := map[string]bool{}
	for _, other := range m.all {
		for _, name := range m.drift(other) {
			hadDrifted[name] = true
		}
	}
	step()
	for _, other := range m.all {
		for _, name := range m.drift(other) {
			isHeld := m.held[name] != nil && m.held[name].holder == other
			if other != d && (isHeld && before[name] != m.disk[name] || !isHeld && !hadDrifted[name]) {
				other.duringRuns[name] = true
			}
		}
	}
}
