package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/atomicfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// JSONFile is the hook that writes values to JSON files.
func JSONFile(ctx context.Context, job Job) Exit {
	files, err := hookspec.ParseJSONFiles(job.Config)
	if err != nil {
		return Failed(err)
	}
	mode := fs.FileMode(0o644)
	if len(job.Secrets) > 0 {
		mode = 0o600
	}
	for _, file := range files {
		path := filepath.Join("/", file.Path)
		content, _ := wire.Marshal(file.Value) // it came from JSON
		if input, found := job.SecretIn(content); found && isReadableByAll(path) {
			return Failed(fmt.Errorf("no file was written, as every user can read %s and it would hold the secret input %q; "+
				"give it the owner or group that needs it, and run chmod o-r on it", path, input))
		}
	}
	for _, file := range files {
		if ctx.Err() != nil {
			return Stopped
		}
		path := filepath.Join("/", file.Path)
		if err := WriteJSONFile(path, file.Value, mode); err != nil {
			return Failed(fmt.Errorf("writing %s: %w", path, err))
		}
		_, _ = fmt.Fprintln(job.Stdout, "wrote", path)
	}
	return Exit{}
}

// isReadableByAll reports whether a file exists, and neither its mode nor a directory's keeps other users from it.
func isReadableByAll(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	for needed := fs.FileMode(0o004); err == nil; path, needed = filepath.Dir(path), 0o001 {
		if info, err := os.Stat(path); err != nil || info.Mode()&needed == 0 {
			return false
		}
		if path == "/" {
			return true
		}
	}
	return false
}

// WriteJSONFile replaces a file anywhere on the machine with a value as indented JSON. mode is for a new file.
func WriteJSONFile(path string, value any, mode fs.FileMode) error {
	compact, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := json.Indent(&content, compact, "", "    "); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return replaceFile(path, content.Bytes(), mode)
}

// replaceFile leaves the old content or the new, whenever the power fails. An existing file keeps its owner and mode,
// and a link is followed.
func replaceFile(path string, content []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	err = atomicfile.Write(path, content, atomicfile.Options{Sync: true, Prepare: func(file *os.File) error {
		if !exists {
			return file.Chmod(mode)
		}
		owner := old.Sys().(*syscall.Stat_t)
		return errors.Join(file.Chown(int(owner.Uid), int(owner.Gid)), file.Chmod(old.Mode().Perm()))
	}})
	// A file can be writable and yet not replaceable: another user's, or a mount point.
	if exists && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY)) {
		return os.WriteFile(path, content, mode)
	}
	return err
}
