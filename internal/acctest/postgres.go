package acctest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// StartPostgres runs Debian's PostgreSQL on loopback until the test ends, and returns a connection string for it.
func StartPostgres(t testing.TB) string {
	t.Helper()
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(installed) == 0 {
		t.Fatal("install Debian's postgresql package")
	}
	programs := filepath.Dir(installed[len(installed)-1])
	// The server refuses to run as root, and no other user can enter the test's own temporary directory.
	dir, err := os.MkdirTemp("", "postgres-")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	var asUser []string
	if os.Geteuid() == 0 {
		output(t, nil, "chown", "postgres:", dir)
		asUser = []string{"setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"}
	}
	start := func(program string, args ...string) *Process {
		words := append(append(asUser, filepath.Join(programs, program), "-D", dir), args...)
		command := exec.Command(words[0], words[1:]...)
		command.Dir = dir
		return StartProcess(t, command)
	}
	if printed, code := start("initdb", "--no-sync", "--auth=trust", "--username=terraform", "--locale=C", "--encoding=UTF8").Wait(); code != 0 {
		t.Fatal(printed)
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	Must(t, listener.Close())
	server := start("postgres", "-h", "127.0.0.1", "-p", port, "-k", "", "-F", "-c", "shared_buffers=8MB")
	t.Cleanup(func() {
		if !server.Exited() {
			server.Interrupt() // its children leave the process group, so only it can end them
			server.Wait()
		}
	})
	const ready = "ready to accept connections"
	Eventually(t, "PostgreSQL has started", func() bool { return server.Exited() || strings.Contains(server.Output(), ready) })
	Contains(t, server.Output(), ready)
	return fmt.Sprintf("postgres://terraform@127.0.0.1:%s/postgres?sslmode=disable", port)
}
