//go:build linux

package readfile

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// expect reads each path, and wants the content "secret" or, if there are any, these words in the error.
func expect(t *testing.T, dir string, paths map[string]string) {
	t.Helper()
	for path, words := range paths {
		content, err := Read(t.Context(), dir+path, 6)
		if words == "" && (err != nil || string(content) != "secret") {
			t.Errorf("%s: got %q, %v", path, content, err)
		} else if words != "" && (err == nil || content != nil || !strings.Contains(err.Error(), strings.ReplaceAll(words, "DIR", dir))) {
			t.Errorf("%s: got %q, %v; want the error %q", path, content, err, words)
		}
	}
}

func newDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err, os.MkdirAll(dir+"/a/b", 0o700), os.WriteFile(dir+"/a/file", []byte("secret"), 0o600))
	return dir
}

func TestReadsOnlyRegularFiles(t *testing.T) {
	dir := newDir(t)
	must(t, os.WriteFile(dir+"/long", []byte("secrets"), 0o600), syscall.Mkfifo(dir+"/pipe", 0o600),
		os.Symlink("a/file", dir+"/relative"), os.Symlink(dir+"/relative", dir+"/absolute"), os.Symlink("a/b/", dir+"/deep"),
		os.Symlink("loop", dir+"/loop"), os.Symlink(dir+"/gone", dir+"/dangling"))
	expect(t, dir, map[string]string{
		"/a/file": "", "//a/./b/../file": "", "/relative": "", "/absolute": "", "/deep/../file": "",
		"/long":      "larger than the limit of 6 bytes",
		"/pipe":      "DIR/pipe is a named pipe",
		"/a":         "DIR/a is a directory",
		"/a/":        "DIR/a is a directory",
		"/a/file/":   "DIR/a/file is not a directory",
		"/none/file": "DIR/none does not exist",
		"/dangling":  "DIR/gone does not exist",
		"/loop":      "too many levels",
	})
	expect(t, "", map[string]string{"/dev/null": "is a device", "/": "/ is a directory", "a/file": "not absolute", "": "not absolute"})
}

func TestAUsersLinkLeadsOnlyToTheirFile(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make files for other users")
	}
	const user, other = 1234, 1235
	dir := newDir(t)
	link := func(name, target string, owner int) {
		must(t, os.Symlink(target, dir+name), os.Lchown(dir+name, owner, owner))
	}
	must(t, os.WriteFile(dir+"/theirs", []byte("secret"), 0o600), os.Chown(dir+"/theirs", user, user))
	link("/to-theirs", "theirs", user)
	link("/to-roots", "a/file", user)
	link("/to-dir", "a", user)
	link("/by-root", "to-roots", 0)
	link("/by-other", "to-theirs", other)
	expect(t, dir, map[string]string{
		"/theirs": "", "/to-theirs": "",
		"/to-roots":    "the link DIR/to-roots belongs to user 1234, and leads to DIR/a/file",
		"/to-dir/file": "the link DIR/to-dir belongs to user 1234",
		"/by-root":     "the link DIR/to-roots belongs to user 1234",
		"/by-other":    "the link DIR/by-other belongs to user 1235",
	})
}
