package hot

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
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
		if name = filepath.FromSlash(name); filepath.IsAbs(name) {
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
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file")
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	return data, err
}

// plainText returns UTF-8 unchanged, and anything else in base64, in lines as the OpenStack CLI writes them.
func plainText(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	const bytesPerLine = 57
	var text strings.Builder
	for line := range slices.Chunk(data, bytesPerLine) {
		text.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return text.String()
}
