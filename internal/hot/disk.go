package hot

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
)

// A scheme has at least two letters, so that a Windows drive is none.
var urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)

func isRemote(name string) bool {
	return urlScheme.MatchString(name) && !strings.HasPrefix(name, "file://")
}

// resolve returns the path or remote URL that name stands for. The base is a directory or a remote URL.
func resolve(base, name string) string {
	if isRemote(name) {
		return name
	}
	if path, isURL := strings.CutPrefix(name, "file://"); isURL {
		name = strings.TrimPrefix(path, "localhost")
		if drive := strings.TrimPrefix(name, "/"); filepath.VolumeName(drive) != "" {
			name = drive
		}
	} else if isRemote(base) {
		directory, baseErr := url.Parse(strings.TrimSuffix(base, "/") + "/")
		relative, err := url.Parse(name)
		if baseErr != nil || err != nil {
			return base + "/" + name
		}
		return directory.ResolveReference(relative).String()
	}
	join := func(name string) string {
		name = filepath.FromSlash(name)
		if filepath.IsAbs(name) {
			return filepath.Clean(name)
		}
		return filepath.Join(base, name)
	}
	// The OpenStack CLI takes every name for a URL, so trees that were made for it may spell a space %20.
	if unescaped, err := url.PathUnescape(name); err == nil && unescaped != name {
		if _, err := os.Stat(join(name)); err != nil {
			return join(unescaped)
		}
	}
	return join(name)
}

func absolute(path string) string {
	if location, err := filepath.Abs(path); err == nil {
		return location
	}
	return path
}

// readFile refuses pipes and devices, which might never end. Its errors leave out the path.
func readFile(path string) ([]byte, error) {
	data, err := bounded.ReadRegular(path, MaxFileSize)
	failure, namesPath := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file")
	case errors.Is(err, bounded.ErrTooLarge):
		return nil, fmt.Errorf("it is %w", err)
	case namesPath:
		return nil, failure.Err
	}
	return data, err
}

// checkPath refuses what is plainly no path, without showing it: a file's content, or a URL, may hold passwords.
func checkPath(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	switch {
	case strings.ContainsAny(path, "\n\r") || json.Valid([]byte(path)) && strings.HasPrefix(path, "{"):
		return errors.New("is a file's content, not its path; leave out file(), or give the text straight to heat_stack")
	case urlScheme.MatchString(path):
		return errors.New("is a URL; give the path of a local file")
	}
	return nil
}
