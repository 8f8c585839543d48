package fileset

import (
	"io/fs"
	"syscall"
)

func versionOf(info fs.FileInfo) (version, bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return version{}, false
	}
	return version{uint64(stat.Dev), stat.Ino, stat.Size, info.ModTime().UnixNano(), stat.Ctim.Nano()}, true //nolint:unconvert // narrower on some processors
}
