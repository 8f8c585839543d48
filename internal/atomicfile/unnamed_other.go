//go:build !linux

package atomicfile

import (
	"errors"
	"os"
)

func createUnnamed(string) *os.File { return nil }

func giveName(*os.File, string) (string, error) { return "", errors.ErrUnsupported }
