//go:build linux

package stock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// localCollector reads the deployments in the JSON files of some directories.
type localCollector []string

func (c localCollector) Fetch(context.Context) (source.Document, error) {
	var merged source.Document
	var failures []error
	for _, dir := range c {
		entries, err := os.ReadDir(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = checkTrusted(dir, fs.ModeDir)
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), ".") || entry.IsDir() {
				continue
			}
			document, err := readLocal(filepath.Join(dir, entry.Name()))
			merged.Runs, failures = append(merged.Runs, document.Runs...), append(failures, err)
		}
	}
	return merged, errors.Join(failures...)
}

func readLocal(path string) (source.Document, error) {
	if err := checkTrusted(path, 0); err != nil {
		return source.Document{}, err
	}
	data, err := source.ReadFile(path, wire.MaxDocumentBytes)
	if err != nil {
		return source.Document{}, err
	}
	document, err := source.Parse(data)
	if err != nil {
		return source.Document{}, fmt.Errorf("%s: %w", path, err)
	}
	return document, nil
}

// checkTrusted refuses a path through which another user could have the agent run something.
func checkTrusted(path string, kind fs.FileMode) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	switch {
	case info.Mode().Type() != kind:
		return fmt.Errorf("%s is not a regular file", path)
	case info.Mode().Perm()&0o002 != 0:
		return fmt.Errorf("%s is writable by everyone", path)
	case owner != 0 && owner != os.Geteuid():
		return fmt.Errorf("%s belongs to another user", path)
	}
	return nil
}
