// Package bounded reads input that has a size limit. It never passes off the start of a longer input as the whole.
package bounded

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// ErrTooLarge is wrapped by the error for an input beyond its limit, which reads "larger than the limit of 8 MiB".
var ErrTooLarge = errors.New("larger than the limit")

// Copy copies src to its end. If src has more than limit bytes, dst gets one more than that, and Copy fails.
func Copy(dst io.Writer, src io.Reader, limit int64) (int64, error) {
	size, err := io.Copy(dst, io.LimitReader(src, limit+1))
	if size > limit {
		return size, tooLarge(limit)
	}
	return size, err
}

// ReadAll reads src to its end, or fails if it has more than limit bytes.
func ReadAll(src io.Reader, limit int64) ([]byte, error) {
	var data bytes.Buffer
	if _, err := Copy(&data, src, limit); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// ReadFile is ReadAll for a file. Its errors name the path.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := ReadAll(file, limit)
	if errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("%s is %w", path, err)
	}
	return data, err
}

// ReadRegular is ReadAll for a path that may lead to a pipe or a device, which it refuses, as those might never end.
func ReadRegular(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return ReadAll(file, limit)
}

func tooLarge(limit int64) error {
	const mebibyte = 1 << 20
	if limit > 0 && limit%mebibyte == 0 {
		return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit/mebibyte)
	}
	return fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
}
