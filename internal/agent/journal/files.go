//go:build linux

package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/atomicfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const temporarySuffix = ".tmp"

// WriteFile replaces a private file so that, whenever power fails, it has either its old content or its new.
func WriteFile(path string, data []byte) error {
	if err := atomicfile.Write(path, data, atomicfile.Options{Sync: true, Suffix: temporarySuffix}); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// ReadJSON reads a file that the agent has written.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// WriteJSON is WriteFile for a value as JSON.
func WriteJSON(path string, value any) error {
	data, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	return WriteFile(path, data)
}

func writeSynced(path string, flags int, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOFOLLOW|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// SyncDir makes the names in a directory survive a power failure.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// MakeDir makes a private directory. A file of that name is renamed to NAME.damaged.
func MakeDir(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	} else if err == nil {
		_ = os.Rename(path, path+".damaged") // Mkdir reports what is still in the way
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// lock takes the state directory until the file is closed or the process ends.
func lock(dir string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// A child of a killed agent holds the lock for the moment between its fork and its exec.
	for range 20 {
		if err = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); !errors.Is(err, unix.EAGAIN) {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	if err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, unix.EAGAIN) {
		return nil, fmt.Errorf("another agent is using the state directory %s", dir)
	}
	return nil, fmt.Errorf("locking %s: %w", dir, err)
}

// InUse reports whether an agent holds the state directory.
func InUse(dir string) bool {
	file, err := os.Open(filepath.Join(dir, "lock"))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	probe := unix.Flock_t{Type: unix.F_RDLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &probe) == nil && probe.Type != unix.F_UNLCK
}
