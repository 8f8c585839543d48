//go:build linux

package install

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Command is an on_change that is owed.
type Command struct {
	Script string
	// Entry is the first path in `files` that has it and has changed.
	Entry string

	// paths has the real path of each entry that it answers for.
	paths []string
}

// changedPaths returns those that the staged steps will make different.
func (c *change) changedPaths(ctx context.Context) (names []string) {
	for _, next := range c.Steps {
		changesDisk := next.Staged != "" || next.Access != nil || next.Remove
		isPythonsOwn := isBytecode(next.Path) || path.Base(next.Path) == pythonCacheDir
		if !changesDisk || isPythonsOwn {
			continue
		}
		isSame := next.item != nil && next.found.access == next.After.Left.access && !next.found.isDir() && next.bringsSame(ctx, next.found)
		if !isSame {
			names = append(names, next.Path)
		}
	}
	return names
}

func (l *ledger) addChanged(names []string) {
	l.Changed = append(l.Changed, names...)
	slices.Sort(l.Changed)
	l.Changed = slices.Compact(l.Changed)
	l.Paid = slices.DeleteFunc(l.Paid, func(entry string) bool { return anyWithin(names, entry) })
}

func anyWithin(names []string, top string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name == top || isBelow(name, top) })
}

// owedCommands keeps the order of the watches, and makes one of equal commands.
func (s *Installer) owedCommands(l *ledger, manifest wire.Manifest) (commands []Command) {
	if len(manifest.OnChange) == 0 {
		return nil
	}
	paths := s.resolverFor(l.ID, manifest.Entries)
	for _, watch := range manifest.OnChange {
		i, _ := findEntry(manifest.Entries, watch.Path) // validateWatches has checked that
		name, err := paths.realPath(manifest.Entries[i])
		if err != nil { // the script has put a link in the way before a reboot
			name = watch.Path
		}
		if !anyWithin(l.Changed, name) || slices.Contains(l.Paid, name) {
			continue
		}
		equal := slices.IndexFunc(commands, func(c Command) bool { return c.Script == watch.Command })
		if equal < 0 {
			equal = len(commands)
			commands = append(commands, Command{Script: watch.Command, Entry: watch.Path})
		}
		commands[equal].paths = append(commands[equal].paths, name)
	}
	return commands
}

func findEntry(entries []wire.FileEntry, name string) (index int, found bool) {
	return slices.BinarySearchFunc(entries, name, func(entry wire.FileEntry, name string) int { return strings.Compare(entry.Path, name) })
}

func validateWatches(manifest wire.Manifest) error {
	for _, watch := range manifest.OnChange {
		_, found := findEntry(manifest.Entries, watch.Path)
		if !found || !path.IsAbs(watch.Path) {
			return fmt.Errorf("%.200q has an on_change, and is not among its absolute paths", watch.Path)
		}
	}
	return nil
}

// Owed returns the commands to run after the hook of the run that has begun.
func (s *Installer) Owed() []Command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owed
}

// Paid records that a command has succeeded, so that no later run repeats it.
func (s *Installer) Paid(run Run, command Command) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run.isOneOff() {
		return nil
	}
	l := s.ledgers[run.deploymentID()]
	l.Paid = append(l.Paid, command.paths...)
	return s.save(l)
}
