//go:build linux

package install

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// commands goes through a run, and returns the commands that it tried. The one named "fail" fails.
func (m *machine) commands(run Run) string {
	m.Helper()
	_, err := m.installer.Begin(m.Context(), run)
	m.must(err)
	var tried []string
	succeeded := true
	for _, command := range m.installer.Owed() {
		tried = append(tried, command.Script)
		if command.Script == "fail" {
			succeeded = false
			break
		}
		m.must(m.installer.Paid(run, command))
	}
	m.must(m.installer.End(m.Context(), run, succeeded))
	return strings.Join(tried, " ")
}

func TestOnChangeRunsForWhatHasChanged(t *testing.T) {
	m := newMachine(t)
	entries := []wire.FileEntry{
		m.file("/a", "1"), link("/b", "1"), purged("/tree"), m.file("/tree/f", "1"),
		with(m.file("/tree/inner", "1"), 0o600, ""), {Path: "/z", Kind: wire.KindFile, Input: "secret"},
	}
	m.onChange = map[string]string{"/a": "restart", "/b": "reload", "/tree": "restart", "/tree/inner": "inner", "/z": "secret"}
	m.inputs = []wire.Input{wire.TextInput("secret", "one")}
	update := func() string { return m.commands(m.newRun("a", wire.ActionUpdate, entries...)) }
	m.equal(update(), "restart reload inner secret")
	for _, test := range []struct {
		want   string
		change func()
	}{
		{"", func() { m.onChange["/a"], m.onChange["/tree"] = "again", "again" }},
		{"reload again", func() { entries[1].Target, entries[3] = "2", m.file("/tree/f", "2") }},
		{"again inner", func() { m.write("tree/inner", "by hand") }},
		{"again", func() { m.must(os.Chmod(m.path("a"), 0o600)) }},
		{"again", func() { m.write("tree/stray", "x") }},
		{"secret", func() { m.inputs = []wire.Input{wire.TextInput("secret", "two")} }},
		{"again inner", func() { m.must(unix.Setxattr(m.path("tree/inner"), aclAttribute, []byte(aclFor(6, 0, 4, 4)), 0)) }},
	} {
		test.change()
		m.equal(update(), test.want)
		m.equal(update(), "")
	}
	m.must(os.Remove(m.path("a")))
	m.equal(m.commands(m.newRun("a", wire.ActionDelete, entries...)), "")
	m.onChange = map[string]string{"/one-off": "once"}
	for _, want := range []string{"once", ""} {
		m.equal(m.commands(m.newRun("", wire.ActionCreate, m.file("/one-off", "1"))), want)
	}
}

func TestOnChangeIsOwedUntilItSucceeds(t *testing.T) {
	m := newMachine(t)
	run := func(deployment, second string) Run {
		m.onChange = map[string]string{"/a": "first", "/a/b": second, "/c": "third"}
		made := m.newRun(deployment, wire.ActionCreate, directory("/a"), m.file("/a/b", "1"), m.file("/c", "1"))
		made.Config.Name = "site"
		return made
	}
	_, err := m.installer.Begin(t.Context(), run("1", ""))
	m.must(err)
	m.restart() // a kill
	m.equal(m.commands(run("1", "fail")), "first fail")
	m.restart()
	resumed := run("1", "fail")
	resumed.Resumed = true
	m.equal(m.commands(resumed), "fail")
	m.installer.SetDeployments([]string{"2"})
	m.equal(m.commands(run("2", "mended")), "mended third")
	m.equal(m.commands(run("2", "mended")), "")
}

func TestASubstitutedSecretIsOnlyInItsFile(t *testing.T) {
	m := newMachine(t)
	template := func(name, input string) wire.FileEntry {
		entry := m.file(name, "x = @X@")
		entry.Substitute = map[string]string{"@X@": input}
		return entry
	}
	entries := []wire.FileEntry{template("/conf", "secret"), m.file("/raw", "x = @X@"), template("plain", "port"), template("hidden", "secret")}
	for _, secret := range []string{"hunter2", "hunter3"} {
		m.inputs = []wire.Input{wire.TextInput("secret", secret), wire.TextInput("port", "80")}
		run := m.newRun("a", wire.ActionUpdate, entries...)
		run.Check = &wire.Config{Inputs: m.inputs[1:], Options: run.Config.Options}
		m.must(m.run(run, nil))
		m.holds("conf=x = " + secret + " raw=x = @X@")
		m.equal(tree(m.filesDir), "hidden=x = "+secret+" plain=x = 80")
		m.equal(m.filesDir, m.inMemory[len(m.inMemory)-1])
		m.must(os.RemoveAll(m.filesDir))
		m.write("conf", "edited "+secret)
		stored := fmt.Sprint(valuesUnder(m.state))
		m.equal(strings.Contains(stored, "hunter") || strings.Contains(stored, digestOf([]byte("x = "+secret), "")), false)
	}
	check, _ := m.installer.NextCheck()
	dir := t.TempDir()
	m.must(os.Remove(m.path("raw")))
	m.must(m.installer.ProvideFiles(t.Context(), check, dir))
	m.equal(tree(dir), "plain=x = 80")

	entries[0].Substitute = map[string]string{"@Y@": "secret"}
	m.fails(m.try("a", entries...), "/conf: it lacks the placeholder")
	m.inputs = nil
	m.fails(m.try("a", entries...), `the input "secret", which has no value`)
	m.must(m.run(m.newRun("a", wire.ActionDelete, entries...), nil))
	m.holds("")
}

func TestASubstitutedSecretThatStaysTheSameIsNoChange(t *testing.T) {
	m := newMachine(t)
	entry := m.file("/conf", "x = @X@")
	entry.Substitute = map[string]string{"@X@": "secret"}
	m.onChange = map[string]string{"/conf": "restart"}
	m.inputs = []wire.Input{wire.TextInput("secret", "hunter2")}
	for _, want := range []string{"restart", ""} {
		m.equal(m.commands(m.newRun("a", wire.ActionUpdate, entry)), want)
	}
}

func TestPurgingPythonsCacheIsNoChange(t *testing.T) {
	m := newMachine(t)
	m.onChange = map[string]string{"/app": "restart"}
	update := func() string {
		return m.commands(m.newRun("a", wire.ActionUpdate, purged("/app"), m.file("/app/main.py", "1")))
	}
	m.equal(update(), "restart")
	m.write("app/__pycache__/main.cpython-311.pyc", "compiled")
	m.equal(update(), "")
	m.holds("app/ app/main.py=1")
	m.write("app/__pycache__/notes.txt", "by hand")
	m.equal(update(), "restart")
}
