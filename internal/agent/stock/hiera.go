//go:build linux

package stock

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
)

// Hiera is the hiera level that Heat's Puppet hook fills: a JSON file named after the deployment.
type Hiera struct{}

// ListedIn reports whether a hiera configuration names that file.
func (Hiera) ListedIn(config []byte) bool { return bytes.Contains(config, []byte("heat_config_")) }

// Write puts a job's inputs in the file, and returns what to do after the run. The file stays on the disk, so while
// a run has secrets it is a link into the job's WorkDir, and afterwards it holds the other inputs.
func (Hiera) Write(job hook.Job, escape func(value any) any) (cleanUp func() error, err error) {
	if strings.ContainsAny(job.Config.Name, "/\x00") {
		return nil, errors.New("the deployment's name has a /, so it cannot name a file")
	}
	dir := cmp.Or(os.Getenv("HEAT_PUPPET_HIERA_DATADIR"), "/etc/puppet/hieradata")
	path := filepath.Join(dir, "heat_config_"+job.Config.Name+".json")
	all := job.InputValues()
	for name, value := range all {
		all[name] = escape(value)
	}
	public := maps.Clone(all)
	maps.DeleteFunc(public, func(name string, _ any) bool { return slices.Contains(job.Secrets, name) })
	makeRoom := func() error {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return os.MkdirAll(dir, 0o700)
	}
	writePublic := func() error {
		if err := makeRoom(); err != nil {
			return err
		}
		return hook.WriteJSONFile(path, public, 0o600)
	}
	if len(public) == len(all) {
		return func() error { return nil }, writePublic()
	}
	data, err := job.WriteJSON("hiera/inputs.json", all)
	if err := errors.Join(err, makeRoom()); err != nil {
		return nil, err
	}
	return writePublic, os.Symlink(data, path)
}
