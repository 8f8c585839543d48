package account

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestGetentKnowsWhatTheFileDoesNot(t *testing.T) {
	remote := users
	remote.file = os.DevNull
	for _, key := range []string{"daemon", "1"} {
		local, localErr := users.find(t.Context(), key)
		asked, askedErr := remote.find(t.Context(), key)
		if localErr != nil || askedErr != nil || local[0] != "daemon" || !slices.Equal(local, asked) {
			t.Errorf("%s is %q (%v) in the file and %q (%v) to getent", key, local, localErr, asked, askedErr)
		}
	}
}

func TestNothingElseIsTakenForRoot(t *testing.T) {
	for _, name := range []string{"no-such-user", "4294967296", "4294967295", "0x0", "root x"} {
		if user, err := LookupUser(t.Context(), name); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q is %+v, %v", name, user, err)
		}
	}
	for _, name := range []string{"", "-s", "--help", "+0", " 0", "root\n", "root:x"} {
		if user, err := LookupUser(t.Context(), name); err == nil || !strings.Contains(err.Error(), "must be one name") {
			t.Errorf("%q is %+v, %v", name, user, err)
		}
	}
}

func TestOwner(t *testing.T) {
	for _, c := range []struct {
		owner, group string
		uid, gid     int
	}{
		{"", "", os.Geteuid(), os.Getegid()}, {"daemon", "", 1, 1}, {"1", "", 1, 1}, {"daemon", "root", 1, 0},
		{"", "daemon", os.Geteuid(), 1}, {"54321", "", 54321, os.Getegid()}, {"54321", "54322", 54321, 54322},
	} {
		if uid, gid, err := Owner(t.Context(), c.owner, c.group); err != nil || uid != c.uid || gid != c.gid {
			t.Errorf("%+v: got %d:%d, %v", c, uid, gid, err)
		}
	}
	for _, names := range [][2]string{{"no-such-user", "root"}, {"root", "no-such-group"}} {
		if _, _, err := Owner(t.Context(), names[0], names[1]); !errors.Is(err, ErrUnknown) || !strings.Contains(err.Error(), "no-such-") {
			t.Errorf("%q: %v", names, err)
		}
	}
}

func TestAMachineWithNeitherGetentNorID(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	user, err := LookupUser(t.Context(), "daemon")
	if err != nil {
		t.Fatal(err)
	}
	if ids, err := user.Groups(t.Context()); err != nil || !slices.Contains(ids, 1) {
		t.Errorf("the groups are %v, %v", ids, err)
	}
	if _, err := LookupUser(t.Context(), "no-such-user"); !errors.Is(err, ErrUnknown) {
		t.Error(err)
	}
}
