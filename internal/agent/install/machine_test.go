//go:build linux

package install

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// nobody is a user and a group that need not exist.
const nobody = 65534

func TestMain(m *testing.M) {
	firstPause, refusalLimit = time.Millisecond, 0
	takeWait, giveWait, waitPoll = 0, 0, time.Millisecond
	unix.Umask(0o022)
	os.Exit(m.Run())
}

// machine is a directory to install in, a state directory, and an object store.
type machine struct {
	*testing.T
	root, state string
	installer   *Installer
	server      *httptest.Server
	client      *web.Client
	runs        int
	notes       []string
	notices     []string
	// outlook is what the node's document says.
	outlook Outlook
	inputs  []wire.Input
	// onChange has commands by the path of their entry.
	onChange map[string]string
	// filesDir is the last run's, and inMemory has the directories that were to be on a tmpfs.
	filesDir string
	inMemory []string

	mu      sync.Mutex
	objects map[string]string
	gets    map[string]int
	// intercept answers a request in the store's place if it returns true.
	intercept func(w http.ResponseWriter, name string, count int) bool
}

func newMachine(t *testing.T) *machine {
	m := &machine{T: t, root: t.TempDir(), state: t.TempDir(), objects: map[string]string{}, gets: map[string]int{}}
	m.must(os.Chmod(m.root, 0o755))
	m.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		name := r.URL.Path[1:]
		if m.gets[name]++; m.intercept == nil || !m.intercept(w, name, m.gets[name]) {
			_, _ = w.Write([]byte(m.objects[name]))
		}
	}))
	t.Cleanup(m.server.Close)
	m.client, _ = web.NewClient("", "test")
	m.restart()
	return m
}

func (m *machine) needRoot() {
	if os.Geteuid() != 0 {
		m.Skip("only root can give files away")
	}
}

func (m *machine) restart() {
	m.Helper()
	var err error
	m.installer, err = Open(m.state)
	m.must(err)
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) fails(err error, parts ...string) {
	m.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "temp_url_sig") {
			m.Fatalf("got the error %v, want one with %q and no URL", err, part)
		}
	}
}

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

func (m *machine) write(name, content string) {
	m.Helper()
	m.must(os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	m.must(os.WriteFile(m.path(name), []byte(content), 0o644))
}

func (m *machine) put(content string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects[digestOf([]byte(content), "")] = content
	return digestOf([]byte(content), "")
}

func (m *machine) downloads(content string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.gets[digestOf([]byte(content), "")]
}

// An entry's path that starts with a slash is put under the machine's root.
func (m *machine) file(name, content string) wire.FileEntry {
	return wire.FileEntry{Path: name, Kind: wire.KindFile, SHA256: m.put(content), Size: int64(len(content)), Mode: 0o644}
}

func directory(name string) wire.FileEntry {
	return wire.FileEntry{Path: name, Kind: wire.KindDirectory, Mode: 0o755}
}

func link(name, target string) wire.FileEntry {
	return wire.FileEntry{Path: name, Kind: wire.KindLink, Target: target}
}

func with(entry wire.FileEntry, mode uint32, owner string) wire.FileEntry {
	entry.Mode, entry.Owner, entry.Group = mode, owner, owner
	return entry
}

func (m *machine) newRun(deployment, action string, entries ...wire.FileEntry) Run {
	m.runs++
	config := wire.Config{
		ID: fmt.Sprint("run-", m.runs), Name: "name-" + deployment,
		Inputs: append([]wire.Input{wire.TextInput(wire.InputAction, action)}, m.inputs...),
	}
	if config.Delivery.DeploymentID = deployment; len(entries) > 0 {
		entries = slices.Clone(entries)
		address := func(digest string) string { return m.server.URL + "/" + digest + "?temp_url_sig=x" }
		urls := wire.Downloads{}
		for i, entry := range entries {
			if urls[entry.SHA256] = address(entry.SHA256); isAbsolute(entry) {
				entries[i].Path = m.path(entry.Path)
			}
		}
		slices.SortFunc(entries, func(a, b wire.FileEntry) int { return strings.Compare(a.Path, b.Path) })
		var watches []wire.Watch
		for _, name := range slices.Sorted(maps.Keys(m.onChange)) {
			watches = append(watches, wire.Watch{Path: m.path(name), Command: m.onChange[name]})
		}
		manifest := m.put(string(wire.Encode(wire.Manifest{Entries: entries, OnChange: watches})))
		urls[manifest] = address(manifest)
		config.Delivery.FilesURL = address(m.put(string(wire.Encode(urls))))
		config.Options = map[string]json.RawMessage{wire.OptionExtras: wire.Encode(wire.Extras{Files: manifest})}
	}
	return Run{
		Config: config, Client: m.client, IsSecret: func(input string) bool { return input == "secret" },
		Note:   func(text string) { m.notes = append(m.notes, text) },
		Notice: func(text string) { m.notices = append(m.notices, text) },
		Poll:   func(context.Context) (Outlook, error) { return m.outlook, nil },
		MakeDir: func(inMemory bool) (string, error) {
			dir, err := os.MkdirTemp(m.state, "work")
			if inMemory {
				m.inMemory = append(m.inMemory, dir)
			}
			return dir, err
		},
	}
}

// run goes through a run, with script in the hook's place.
func (m *machine) run(run Run, script func()) (err error) {
	if m.filesDir, err = m.installer.Begin(m.Context(), run); err != nil {
		m.must(m.installer.End(m.Context(), run, false))
		return err
	}
	if script != nil {
		script()
	}
	return m.installer.End(m.Context(), run, true)
}

func (m *machine) try(deployment string, entries ...wire.FileEntry) error {
	return m.run(m.newRun(deployment, wire.ActionUpdate, entries...), nil)
}

func (m *machine) deploy(deployment string, entries ...wire.FileEntry) {
	m.Helper()
	m.must(m.try(deployment, entries...))
}

func (m *machine) destroy(deployment string) {
	m.Helper()
	m.must(m.run(m.newRun(deployment, wire.ActionDelete), nil))
}

// tree describes all under a directory: "name/", "name=content" or "name->target", with any unusual mode or owner.
func tree(root string) string {
	found := map[string]bool{}
	_ = filepath.WalkDir(root, func(name string, _ fs.DirEntry, _ error) error {
		is, _ := look(name)
		text, usual := strings.TrimPrefix(name, root+"/"), uint32(0)
		switch {
		case name == root:
			return nil
		case is.isDir():
			text, usual = text+"/", 0o755
		case is.isFile():
			content, _ := os.ReadFile(name)
			text, usual = fmt.Sprintf("%s=%.40s", text, content), 0o644
		default:
			text += "->" + is.Target
		}
		if is.Mode != usual {
			text += fmt.Sprintf("(%o)", is.Mode)
		}
		if int(is.UID) != os.Geteuid() || int(is.GID) != os.Getegid() {
			text += fmt.Sprintf("(%d:%d)", is.UID, is.GID)
		}
		found[text] = true
		return nil
	})
	return strings.Join(slices.Sorted(maps.Keys(found)), " ")
}

func (m *machine) equal(got, want any) {
	m.Helper()
	if got != want {
		m.Fatalf("\n got %v\nwant %v", got, want)
	}
}

func (m *machine) holds(want string) {
	m.Helper()
	m.equal(tree(m.root), want)
}

func (m *machine) drift(deployment string) string {
	m.installer.Scan(m.Context())
	drift, _ := m.installer.Drift()
	return strings.ReplaceAll(drift[deployment].Text, m.root, "")
}
