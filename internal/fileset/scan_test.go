//go:build unix

package fileset

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// makeTree makes a directory from lines such as "dir/", "file=text", "program*=text", "link->target" and "pipe|".
func makeTree(t testing.TB, umask os.FileMode, lines ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, line := range lines {
		name, text, isFile := strings.Cut(line, "=")
		name, target, isLink := strings.Cut(name, "->")
		local := filepath.Join(root, strings.TrimRight(name, "*|"))
		must(t, os.MkdirAll(filepath.Dir(local), 0o777&^umask))
		switch {
		case isLink:
			must(t, os.Symlink(target, local))
		case isFile && strings.HasSuffix(name, "*"):
			must(t, os.WriteFile(local, []byte(text), 0o777&^umask))
		case isFile:
			must(t, os.WriteFile(local, []byte(text), 0o666&^umask))
		case strings.HasSuffix(name, "|"):
			must(t, syscall.Mkfifo(local, 0o600))
		default:
			must(t, os.MkdirAll(local, 0o777&^umask))
		}
	}
	return root
}

// scanJSON scans files, in which SRC stands for root.
func scanJSON(t testing.TB, root, files string) (*Set, error) {
	t.Helper()
	specs, err := parseJSON(t, strings.ReplaceAll(files, "SRC", root))
	must(t, err)
	return Scan(t.Context(), specs)
}

func summary(set *Set) string {
	var lines []string
	for _, e := range set.Manifest.Entries {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %o %s", e.Path, e.Mode, e.Target+e.Input+e.Owner)))
	}
	return strings.Join(lines, "; ")
}

// A change here would run every deployment that has files again after a provider upgrade.
func TestTheManifestIsStable(t *testing.T) {
	const files = `{"/opt/app/": {"source": "SRC", "owner": "app", "group": 7}, "note <é>": {"content": ""}, "/key": {"input": "k"}}`
	const empty, hello = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"
	const owned = `"owner":"app","group":"7"}`
	const want = `{"entries":[{"path":"/key","kind":"file","input":"k","mode":384},` +
		`{"path":"/opt/app","kind":"directory","mode":493,` + owned + `,` +
		`{"path":"/opt/app/empty","kind":"directory","mode":493,` + owned + `,` +
		`{"path":"/opt/app/now","kind":"link","target":"run",` + owned + `,` +
		`{"path":"/opt/app/run","kind":"file","sha256":"` + hello + `","size":5,"mode":493,` + owned + `,` +
		`{"path":"note \u003cé\u003e","kind":"file","sha256":"` + empty + `","mode":420}]}`
	for i, umask := range []os.FileMode{0o022, 0o077} {
		root := makeTree(t, umask, "run*=hello", "empty/", "now->run")
		must(t, os.Chtimes(root+"/run", time.Time{}, time.Unix(int64(i), 0)))
		set, err := scanJSON(t, root, files)
		must(t, err)
		if string(set.Encoded) != want || set.Digest != "9184a13208645b5f54a5cd467afe9c55af6bbc6c8f9345623d287fcfb5b59430" {
			t.Errorf("digest %s of %s", set.Digest, set.Encoded)
		}
		if got := Digests(set.Manifest); !maps.Equal(got, map[string]string{"/opt/app/run": hello, "note <é>": empty}) {
			t.Errorf("digests %v", got)
		}
	}
}

func TestModesAndOverrides(t *testing.T) {
	root := makeTree(t, 0o022, "app/bin/run*=x", "app/conf=x", "more/extra=x", "odd/pipe|", "odd/out->/etc", "current->app")
	for files, want := range map[string]string{
		`{"/a": {"source": "SRC/current"}}`:                          "/a 755; /a/bin 755; /a/bin/run 755; /a/conf 644",
		`{"/a": {"source": "SRC/app", "mode": "640"}}`:               "/a 750; /a/bin 750; /a/bin/run 750; /a/conf 640",
		`{"/a": {"source": "SRC/app", "mode": "2664"}}`:              "/a 2775; /a/bin 2775; /a/bin/run 775; /a/conf 664",
		`{"/a": {"source": "SRC/app/bin/run"}}`:                      "/a 755",
		`{"/a": {"source": "SRC/app/bin/run", "mode": "04640"}}`:     "/a 4640",
		`{"/a": {"input": "k", "mode": "0000"}}`:                     "/a 0 k",
		`{".": {"source": "SRC/app"}, "conf": {"input": "k"}}`:       "bin 755; bin/run 755; conf 600 k",
		`{"/a": {"source": "SRC/more"}, "/a/x/y": {"content": "1"}}`: "/a 755; /a/extra 644; /a/x/y 644",

		`{"/a": {"source": "SRC/app", "owner": "u"}, "/a/bin": {"source": "SRC/more"}}`:            "/a 755 u; /a/bin 755; /a/bin/extra 644; /a/bin/run 755 u; /a/conf 644 u",
		`{"/a": {"source": "SRC/odd"}, "/a/pipe": {"content": ""}, "/a/out": {"content": "text"}}`: "/a 755; /a/out 644; /a/pipe 644",
	} {
		set, err := scanJSON(t, root, files)
		if must(t, err); summary(set) != want {
			t.Errorf("%s gives %s, want %s", files, summary(set), want)
		}
	}
}

func TestADirectorySaysWhetherItsModeWasAskedFor(t *testing.T) {
	for mode, want := range map[string]bool{`null`: false, `"0644"`: false, `"0755"`: true} {
		set, err := scanJSON(t, makeTree(t, 0o022), `{"/a": {"source": "SRC", "mode": `+mode+`}}`)
		if must(t, err); set.Manifest.Entries[0].Mode != 0o755 || set.Manifest.Entries[0].ModeGiven != want {
			t.Errorf("mode %s gives %s", mode, set.Encoded)
		}
	}
}

func TestScanRefusesByName(t *testing.T) {
	const whole = `{"/a": {"source": "SRC"}}`
	for _, test := range []struct{ tree, files, want string }{
		{"d/pipe|", whole, `SRC/d/pipe": it is a socket, pipe or device`},
		{"pipe|", `{"/a": {"source": "SRC/pipe"}}`, "socket, pipe or device"},
		{"bad\xff=x", whole, "is not UTF-8"},
		{"l->bad\xff", whole, "its target is not UTF-8"},
		{"f=x", `{"/a": {"source": "SRC", "substitute": {"x": "a"}}}`, "a source that is one file"},
		{"f=x", `{"/a": {"source": "SRC/f", "substitute": {"y": "a"}}}`, `files["/a"] lacks the placeholder "y"`},
		{"f=x", `{"/a": {"source": "SRC/f", "purge": true}}`, "purge, which is for a source that is a directory"},
		{"f=x", `{"/a": {"source": "SRC/f", "exclude": ["x"]}}`, "exclude, which is for a source that is a directory"},
		{"f=x", `{"/a": {"link": "b"}, "/a/f": {"content": ""}}`, "which is a link"},
		{"f=x l->../a/f", whole, "leads out"},
		{"a->. b->a/..", whole, `SRC/b", to "a/..", which leads out`},
		{"a->b b->a", whole, "in a circle"},
		{"x/y/ d->x/y l->d/../..", `{"/a": {"source": "SRC"}, "/a/d": {"source": "SRC/x/y"}}`, `SRC/l", to "d/../..", which leads out`},
		{"f=x", `{"/a": {"source": "SRC"}, "/a/f/g/h": {"content": ""}}`, `puts "/a/f/g/h" under "/a/f", which is a file`},
		{"d/ l->d", `{"/a": {"source": "SRC"}, "/a/l/f": {"content": ""}}`, "which is a link"},
		{"d/f=x", `{"/a": {"source": "SRC"}, "/a/d": {"content": ""}}`, "which is a file"},
		{"f=x", `{"/etc/": {"source": "SRC/f"}}`, "names a directory"},
		{"f=x", `{"/a": {"source": "SRC", "mode": "4755"}}`, "setuid"},
		{"f=x", `{"/a": {"source": "."}}`, "Terraform's own working directory"},
		{"f=x", `{"/a": {"source": "SRC/nothing"}}`, `SRC/nothing", which does not exist`},
		{"pipe|", `{"/a": {"source": "SRC"}, "/b/c": {"source": "SRC/nothing"}}`, "socket, pipe or device"},
	} {
		root := makeTree(t, 0o022, strings.Fields(test.tree)...)
		_, err := scanJSON(t, root, test.files)
		if want := strings.ReplaceAll(test.want, "SRC", root); err == nil || !strings.Contains(err.Error(), want) ||
			errors.Is(err, ErrNoSource) != strings.Contains(want, "does not exist") {
			t.Errorf("%q: got %v, want %q", test.tree, err, want)
		}
	}
}

func TestLimitsAreRefusedBeforeAnythingIsRead(t *testing.T) {
	root := makeTree(t, 0o022, "big=", "d/1=", "d/2=")
	must(t, os.Truncate(root+"/big", wire.MaxFileBytes+1))
	specs := []Spec{{Key: "/a", Path: "/a", Source: root + "/big"}}
	if _, err := list(t.Context(), specs); err == nil || !strings.Contains(err.Error(), "limit is 2 GiB") {
		t.Error(err)
	}
	must(t, os.Truncate(root+"/big", wire.MaxFileBytes))
	for i := range wire.MaxFiles - 3 {
		specs = append(specs, Spec{Path: fmt.Sprint("/f", i)})
	}
	_, err := list(t.Context(), specs)
	must(t, err)
	if _, err := list(t.Context(), append(specs, Spec{Path: "/d", Source: root + "/d"})); !errors.Is(err, errTooMany) {
		t.Error(err)
	}
}

func TestOpenGivesTheScannedBytesOrFailsBeforeTheLast(t *testing.T) {
	text := "\xef\xbb\xbfa\r\n\x00\xff" + strings.Repeat("x", 100_000)
	root := makeTree(t, 0o022, "f="+text)
	set, err := scanJSON(t, root, `{"/a": {"source": "SRC"}, "/b": {"content_base64": "AP8="}}`)
	must(t, err)
	read := func(digest string) (string, error) {
		content, err := set.Open(digest)
		if err != nil {
			return "", err
		}
		defer content.Close()
		data, err := io.ReadAll(content)
		return string(data), err
	}
	digests := Digests(set.Manifest)
	for digest, want := range map[string]string{digests["/a/f"]: text, digests["/b"]: "\x00\xff", set.Digest: string(set.Encoded)} {
		if got, err := read(digest); err != nil || got != want {
			t.Errorf("%s: %d bytes, %v", digest, len(got), err)
		}
	}
	for name, change := range map[string]func() error{
		"edited":  func() error { return os.WriteFile(root+"/f", []byte(text[:len(text)-1]+"y"), 0o600) },
		"longer":  func() error { return os.WriteFile(root+"/f", []byte(text+"y"), 0o600) },
		"removed": func() error { return nil },
		"a pipe":  func() error { return syscall.Mkfifo(root+"/f", 0o600) },
	} {
		must(t, errors.Join(os.RemoveAll(root+"/f"), change()))
		got, err := read(digests["/a/f"])
		if changed, ok := errors.AsType[*ChangedError](err); !ok || changed.Path != "/a/f" || len(got) >= len(text) {
			t.Errorf("%s: %d bytes, %v", name, len(got), err)
		}
	}
}

func TestNewContentWithTheOldSizeAndTimeIsNoticed(t *testing.T) {
	t.Parallel()
	root := makeTree(t, 0o022)
	write := func(text string) {
		must(t, errors.Join(os.WriteFile(root+"/f", []byte(text), 0o600), os.Chtimes(root+"/f", time.Time{}, time.Unix(1, 0))))
	}
	var digests []string
	for _, text := range []string{"one", "two", "six"} {
		if write(text); text == "one" {
			time.Sleep(clockStep + 100*time.Millisecond) // so that its digest is remembered
		}
		for range 2 {
			set, err := scanJSON(t, root, `{"f": {"source": "SRC/f"}}`)
			must(t, err)
			digests = append(digests, set.Manifest.Entries[0].SHA256)
		}
	}
	if !slices.Equal(slices.Compact(digests), []string{digestOf([]byte("one")), digestOf([]byte("two")), digestOf([]byte("six"))}) {
		t.Error(digests)
	}
}
