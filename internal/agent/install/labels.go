//go:build linux

package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// labelAttribute holds a file's SELinux label.
	labelAttribute = "security.selinux"
	// maxArgumentBytes keeps one call of matchpathcon well within the kernel's limit.
	maxArgumentBytes = 256 << 10
)

// labelPolicy says which SELinux label a path is to have.
type labelPolicy struct {
	// command is matchpathcon. Unlike restorecon it can be asked about a path before anything is there.
	command []string
	// customizable are the types that restorecon leaves alone, such as that of a container's volume.
	customizable []string
}

// machinePolicy returns nil if SELinux is off.
func machinePolicy() *labelPolicy {
	if _, err := os.Stat("/sys/fs/selinux/enforce"); err != nil {
		return nil
	}
	program, err := exec.LookPath("matchpathcon")
	if err != nil {
		program = "/usr/sbin/matchpathcon"
	}
	policy := &labelPolicy{command: []string{program}}
	lists, _ := filepath.Glob("/etc/selinux/*/contexts/customizable_types") // the pattern is valid
	for _, list := range lists {
		types, _ := os.ReadFile(list) // then no type is spared
		policy.customizable = append(policy.customizable, strings.Fields(string(types))...)
	}
	return policy
}

var matchpathconKinds = map[wire.FileKind]string{wire.KindFile: "file", wire.KindDirectory: "dir", wire.KindLink: "lnk_file"}

// lookUp returns labels by path. A path to which the policy gives none is left out.
func (p *labelPolicy) lookUp(ctx context.Context, kinds map[string]wire.FileKind) (map[string]string, error) {
	byKind := map[wire.FileKind][]string{}
	for name, kind := range kinds {
		byKind[kind] = append(byKind[kind], name)
	}
	labels := map[string]string{}
	for kind, names := range byKind {
		for len(names) > 0 {
			count := 0
			for size := 0; count < len(names) && size < maxArgumentBytes; count++ {
				size += len(names[count]) + len("a pointer")
			}
			if err := p.ask(ctx, kind, names[:count], labels); err != nil {
				return nil, err
			}
			names = names[count:]
		}
	}
	return labels, nil
}

func (p *labelPolicy) ask(ctx context.Context, kind wire.FileKind, names []string, labels map[string]string) error {
	arguments := slices.Concat(p.command[1:], []string{"-N", "-n", "-m", matchpathconKinds[kind], "--"}, names)
	printed, err := exec.CommandContext(ctx, p.command[0], arguments...).Output()
	if err != nil {
		return err
	}
	lines := strings.Fields(string(printed))
	if len(lines) != len(names) {
		return fmt.Errorf("it printed %d labels for %d paths", len(lines), len(names))
	}
	for i, label := range lines {
		if label != "<<none>>" {
			labels[names[i]] = label
		}
	}
	return nil
}

// set gives a path a label, unless it has that type already, or a customizable one. It follows no link.
func (p *labelPolicy) set(name, label string) error {
	return inParent(name, func(parent dir, base string) error {
		inDir := fmt.Sprintf("/proc/self/fd/%d/%s", parent, base) // there is no such call that takes a directory
		var current [1024]byte
		size, _ := unix.Lgetxattr(inDir, labelAttribute, current[:]) // it may have none
		has := labelType(string(current[:max(size, 0)]))
		if has == labelType(label) || slices.Contains(p.customizable, has) {
			return nil
		}
		err := unix.Lsetxattr(inDir, labelAttribute, []byte(label+"\x00"), 0)
		if errors.Is(err, unix.ENOTSUP) { // some filesystems have one label for all
			return nil
		}
		return err
	})
}

// labelType returns the third part of user:role:type:level.
func labelType(label string) string {
	parts := strings.Split(strings.TrimRight(label, "\x00"), ":")
	if len(parts) < 3 {
		return ""
	}
	return parts[2]
}

// label gives the policy's labels to what a change has staged, and to what it keeps in place.
func (s *Installer) label(ctx context.Context, c *change, notice func(string)) error {
	if s.labels == nil || len(c.installed) == 0 {
		return nil
	}
	labels, err := s.labels.lookUp(ctx, c.installed)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		notice(fmt.Sprintf("New files have the SELinux label of their directory, as matchpathcon failed: %v. "+
			"It is in the package libselinux-utils or selinux-utils.", err))
		return nil
	}
	staged := map[string]string{}
	for _, next := range c.Steps {
		staged[next.Path] = next.Staged
	}
	for name, label := range labels {
		at := name
		if staged[name] != "" {
			at = staged[name]
		}
		if err := s.labels.set(at, label); err != nil {
			return failure("labelling", name, err)
		}
	}
	return nil
}
