//go:build linux

package install

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNeitherWayToOpenADirectoryFollowsALink(t *testing.T) {
	m := newMachine(t)
	m.write("real/inner/file", "text")
	m.must(os.Symlink("real", m.path("link")))
	want := map[string]error{
		"real/inner": nil, "link": unix.ENOTDIR, "link/inner": unix.ENOTDIR, "link/absent": unix.ENOTDIR,
		"real/absent": unix.ENOENT, "real/inner/file": unix.ENOTDIR,
	}
	for way, open := range map[string]func(string) (dir, error){"openDir": openDir, "walkToDir": walkToDir} {
		for name, wanted := range want {
			opened, err := open(m.path(name))
			if err == nil {
				opened.close()
			}
			if !errors.Is(err, wanted) {
				t.Errorf("%s(%q): %v, want %v", way, name, err, wanted)
			}
		}
	}
}
