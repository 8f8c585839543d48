//go:build linux

package install

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// outlookTimeout limits a look at the document and at other runs' manifests.
const outlookTimeout = 30 * time.Second

// claim is what a manifest needs at a path.
type claim int

const (
	unclaimed claim = iota
	claimsParent
	claimsDirectory
	// claimsFile is for a link too.
	claimsFile
)

// claims is what a manifest needs, by real path.
type claims map[string]claim

// claimsOf leaves out an entry whose path cannot be resolved. Installing it says why.
func claimsOf(entries []wire.FileEntry, paths *resolver) claims {
	all := claims{}
	for _, entry := range entries {
		if !isAbsolute(entry) {
			continue
		}
		name, err := paths.realPath(entry)
		if err != nil {
			continue
		}
		all[name] = claimsFile
		if entry.Kind == wire.KindDirectory {
			all[name] = claimsDirectory
		}
		for dir := path.Dir(name); dir != "/" && all[dir] == unclaimed; dir = path.Dir(dir) {
			all[dir] = claimsParent
		}
	}
	return all
}

// clashes reports whether the claims leave no room for what another deployment has at a path. Directories can be shared.
func (c claims) clashes(name string, theirs *heldPath) bool {
	return c[name] == claimsFile || c[name] != unclaimed && !theirs.IsDir
}

// treesAround returns the shipped directories that hold some paths.
func (c claims) treesAround(names []string) map[string]bool {
	trees := map[string]bool{}
	for _, name := range names {
		for dir := path.Dir(name); dir != "/" && c[dir] == claimsDirectory; dir = path.Dir(dir) {
			trees[dir] = true
		}
	}
	return trees
}

// nextRun is a run of another deployment that has yet to start.
type nextRun struct {
	name string
	// claims is empty for a DELETE.
	claims claims
}

// lookAhead polls, and returns the other deployments' pending runs by their ids. One that cannot be read is left out.
func (s *Installer) lookAhead(ctx context.Context, run Run) map[string]nextRun {
	ctx, cancel := context.WithTimeout(ctx, outlookTimeout)
	defer cancel()
	outlook, err := run.Poll(ctx)
	if err != nil {
		return nil
	}
	s.setDeployments(outlook.Deployments)
	next, known := map[string]nextRun{}, map[string]claims{}
	for _, config := range outlook.Pending {
		other := Run{Config: config, Client: run.Client}
		if other.isOneOff() || other.deploymentID() == run.deploymentID() {
			continue
		}
		needed := s.pendingClaims[config.ID]
		if needed == nil {
			needed, err = s.readClaims(ctx, other)
			if err != nil {
				continue
			}
		}
		known[config.ID] = needed
		next[other.deploymentID()] = nextRun{name: config.Name, claims: needed}
	}
	s.pendingClaims = known
	return next
}

func (s *Installer) readClaims(ctx context.Context, run Run) (claims, error) {
	if run.isDelete() || !run.hasFiles() {
		return claims{}, nil
	}
	from := &fetcher{client: run.Client}
	manifest, err := from.readManifest(ctx, run.Config)
	if err != nil {
		return nil, err
	}
	return claimsOf(manifest.Entries, s.resolverFor(run.deploymentID(), manifest.Entries)), nil
}

func isBelow(name, dir string) bool {
	return name != dir && strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// isWithin reports whether a path is among the tops, or below one.
func isWithin(name string, tops map[string]bool) bool {
	for !tops[name] && name != "/" {
		name = path.Dir(name)
	}
	return tops[name]
}
