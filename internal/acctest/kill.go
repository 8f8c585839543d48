package acctest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Kill runs Terraform, kills it at the first matching request, and reports whether one came. With lands, the service still
// gets that request. With forget, state goes back to what it was before, as with a remote backend, to which Terraform
// writes only now and then.
func (l *FaultLab) Kill(command string, at func(Call) bool, lands, forget bool) bool {
	l.T.Helper()
	path := filepath.Join(l.Dir, "terraform.tfstate")
	before, _ := os.ReadFile(path) // missing before the first apply
	printed, code := l.Finish(l.Proxy.KillAt(at, lands, func() *Process { return l.Start(command, "-auto-approve") }))
	if code > 0 {
		l.T.Fatal(printed)
	}
	if after, _ := os.ReadFile(path); code < 0 && (forget || !json.Valid(after)) {
		Must(l.T, os.WriteFile(path, before, 0o600))
	}
	return code < 0
}

// MustKill is Kill at a write with this method and path, which must come.
func (l *FaultLab) MustKill(command, method, pathPattern string, lands bool) {
	l.T.Helper()
	path := regexp.MustCompile(pathPattern)
	if !l.Kill(command, func(c Call) bool { return c.IsWrite() && c.Method == method && path.MatchString(c.Path) }, lands, false) {
		l.T.Fatalf("%s made no request %s %s", command, method, pathPattern)
	}
}

// MustKillInAction kills just as Senlin queues an action such as policy_attach, and forgets what that run saved.
func (l *FaultLab) MustKillInAction(command, action string) {
	l.T.Helper()
	if !l.Kill(command, func(c Call) bool { return strings.Contains(string(c.Body), action) }, true, true) {
		l.T.Fatalf("%s asked for no %s", command, action)
	}
}

var printedImportBlock = regexp.MustCompile(`(?s)import \{.*?\}`)

// PasteImport runs an apply that must find the name taken, and writes the import block that it prints to import.tf.
// The resource's label must be the object's name.
func (l *FaultLab) PasteImport(kind, name string) {
	l.T.Helper()
	printed := l.ApplyFails(fmt.Sprintf("a %s named %q already exists", kind, name))
	l.WriteFile("import.tf", strings.Replace(printedImportBlock.FindString(printed), "NAME", name, 1))
}
