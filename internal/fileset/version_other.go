//go:build !linux && !darwin

package fileset

import "io/fs"

// versionOf has no change time here, so every scan reads every file.
func versionOf(fs.FileInfo) (version, bool) { return version{}, false }
