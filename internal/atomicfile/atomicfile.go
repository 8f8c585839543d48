// Package atomicfile replaces a file in one step, so that a reader finds its old content or its new.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Options say how Write makes the new file. By default it is private, and is not synced.
type Options struct {
	// Sync puts the content on the disk before the file takes its name, so that a power failure leaves no part of it.
	Sync bool
	// Prepare sets the mode or the owner of the new file before it takes its name.
	Prepare func(*os.File) error
	// Suffix makes the new file's temporary name from its path, and not at random, so that the next write removes
	// what a crash left. It is only for a path that has one writer.
	Suffix string
}

// Write replaces the file at path. If it fails, the old file is still there.
func Write(path string, content []byte, options Options) error {
	file, err := createTemporary(path, options.Suffix)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err == nil && options.Prepare != nil {
		err = options.Prepare(file)
	}
	if err == nil && options.Sync {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

func createTemporary(path, suffix string) (*os.File, error) {
	if suffix == "" {
		return os.CreateTemp(filepath.Dir(path), ".heat-agent-*")
	}
	_ = os.Remove(path + suffix) // it is there only after a crash
	return os.OpenFile(path+suffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}
