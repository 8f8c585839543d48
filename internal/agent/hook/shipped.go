package hook

import (
	"os"
	"path/filepath"
	"strings"
)

// Shipped returns the path of a file or directory among the run's files, if there is one.
func (j Job) Shipped(name string) (path string, found bool) {
	if j.FilesDir == "" || !filepath.IsLocal(name) {
		return "", false
	}
	path = filepath.Join(j.FilesDir, name)
	_, err := os.Stat(path)
	return path, err == nil
}

// AmongFiles takes directories that are joined with colons, and has each relative one start at the run's files, if it has any.
func (j Job) AmongFiles(list string) string {
	dirs := filepath.SplitList(list)
	for i, dir := range dirs {
		expands := strings.HasPrefix(dir, "$") || strings.HasPrefix(dir, "~") // as Puppet's $basemodulepath does
		if j.FilesDir != "" && !filepath.IsAbs(dir) && !expands {
			dirs[i] = filepath.Join(j.FilesDir, dir)
		}
	}
	return strings.Join(dirs, ":")
}
