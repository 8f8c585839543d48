package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// draftPrefix starts the name that a Draft has before it takes its own.
const draftPrefix = ".partial-"

// Draft is a file of mode 0600 that is written bit by bit, and then takes its name in one step. Where the system
// allows, it has no name until then, so that a kill leaves nothing behind.
type Draft struct {
	file *os.File
	path string
	// temporary is the file's name for now, if it has one.
	temporary string
}

// NewDraft starts the file that is to replace the one at path.
func NewDraft(path string) (*Draft, error) {
	d := &Draft{path: path, file: createUnnamed(filepath.Dir(path))}
	if d.file != nil {
		return d, nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return nil, d.withOwnPath(err)
	}
	d.file, d.temporary = file, file.Name()
	return d, nil
}

func (d *Draft) Write(content []byte) (int, error) {
	written, err := d.file.Write(content)
	return written, d.withOwnPath(err)
}

// Commit puts the content on the disk, and gives it its name. If it fails, the old file is still there.
func (d *Draft) Commit() error {
	err := d.file.Sync()
	if err == nil && d.temporary == "" {
		d.temporary, err = giveName(d.file, filepath.Dir(d.path))
	}
	if err == nil {
		err = d.file.Close()
	}
	if err == nil {
		err = os.Rename(d.temporary, d.path)
	}
	if err == nil {
		d.temporary = ""
	}
	return d.withOwnPath(err)
}

// Discard removes the draft, unless Commit has succeeded.
func (d *Draft) Discard() {
	_ = d.file.Close()
	if d.temporary != "" {
		_ = os.Remove(d.temporary)
	}
}

// withOwnPath has an error name the file that the user knows of.
func (d *Draft) withOwnPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "writing", Path: d.path, Err: failure.Err}
	}
	return err
}
