//go:build linux

package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// keepNothing are the kinds of file system whose content a loss of power takes in any case.
var keepNothing = strings.Fields(`autofs binfmt_misc bpf cgroup cgroup2 configfs debugfs devpts devtmpfs efivarfs fuse.lxcfs fusectl
	hugetlbfs mqueue nfsd nsfs proc pstore ramfs rpc_pipefs securityfs selinuxfs sysfs tmpfs tracefs`)

// mountEscapes undoes the kernel's spelling of a path.
var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// fileSystem is one that may hold a run's writes.
type fileSystem struct {
	// device is the same for each place at which it is mounted.
	device     string
	mountPoint string
	// source is a block device's path, if it has one.
	source string
}

// parseMounts reads /proc/self/mountinfo, and returns each writable file system once.
func parseMounts(mountInfo string) (found []fileSystem) {
	for line := range strings.Lines(mountInfo) {
		before, after, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
		ofMount := strings.Split(before, " ")
		ofFileSystem := strings.Split(after, " ")
		if len(ofMount) < 5 || len(ofFileSystem) < 3 {
			continue
		}
		mounted := fileSystem{device: ofMount[2], mountPoint: mountEscapes.Replace(ofMount[4]), source: mountEscapes.Replace(ofFileSystem[1])}
		kind := ofFileSystem[0]
		readOnly := slices.Contains(strings.Split(ofFileSystem[2], ","), "ro")
		// A host may have hundreds of these for its containers, and they all write to one of its own file systems.
		isOverlay := kind == "overlay" && mounted.mountPoint != "/"
		known := slices.ContainsFunc(found, func(other fileSystem) bool { return other.device == mounted.device })
		if !readOnly && !isOverlay && !known && !slices.Contains(keepNothing, kind) {
			found = append(found, mounted)
		}
	}
	return found
}

// sectorsWritten counts what the file system's block device has taken. It reports false if there is no such device.
func sectorsWritten(mounted fileSystem) (count string, isLocal bool) {
	device := mounted.device
	var info unix.Stat_t
	if strings.HasPrefix(mounted.source, "/dev/") { // btrfs makes up the device that it shows
		err := unix.Stat(mounted.source, &info)
		if err == nil && info.Mode&unix.S_IFMT == unix.S_IFBLK {
			device = fmt.Sprintf("%d:%d", unix.Major(uint64(info.Rdev)), unix.Minor(uint64(info.Rdev))) //nolint:unconvert // its width depends on the platform
		}
	}
	statistics, _ := os.ReadFile(filepath.Join("/sys/dev/block", device, "stat"))
	fields := strings.Fields(string(statistics))
	const sectorsField = 6
	if len(fields) <= sectorsField {
		return "", false
	}
	return fields[sectorsField], true
}
