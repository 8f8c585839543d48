// Package acctest is the harness for tests that use the lab, real Terraform and the real agent.
// `make testacc` prepares all three; a test that finds one missing fails.
package acctest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

// patience bounds every wait in a test. It is long because the lab shares its cores with the tests.
const patience = 3 * time.Minute

// Binary returns the path of a program that `make build` wrote.
func Binary(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(releasetest.Root(t), "bin", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("run `make build` first: %v", err)
	}
	return path
}

// EarlierRelease returns a directory whose bin has the provider and the agent of a commit. Other tests share it.
func EarlierRelease(t testing.TB, commit string) string {
	t.Helper()
	const coldBuild = 20 * time.Minute
	return strings.TrimSpace(outputWithin(t, coldBuild, nil, filepath.Join(releasetest.Root(t), "tools", "earlier-release"), commit))
}

// CLI returns the Terraform or OpenTofu that the tests use.
func CLI(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("TF_ACC_TERRAFORM_PATH"), "terraform"))
	Must(t, err)
	return path
}

// Name returns a name that no other test uses, of lower-case letters, digits and hyphens.
func Name(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Contains fails unless text holds each phrase, however Terraform has wrapped it.
func Contains(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(unwrap(text), unwrap(phrase)) {
			t.Fatalf("missing %q in:\n%s", phrase, text)
		}
	}
}

// Lacks fails if text holds any of the phrases, however Terraform has wrapped it.
func Lacks(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(unwrap(text), unwrap(phrase)) {
			t.Fatalf("found %q in:\n%s", phrase, text)
		}
	}
}

func unwrap(text string) string { return strings.Join(strings.Fields(text), " ") }

// baseEnv is the environment without the developer's own cloud and Terraform settings.
func baseEnv() []string {
	var env []string
	for _, entry := range os.Environ() {
		kind, _, _ := strings.Cut(entry, "_")
		if kind != "OS" && kind != "TF" && kind != "AWS" && !strings.HasPrefix(entry, "HEAT_S3_") {
			env = append(env, entry)
		}
	}
	return env
}

// output runs a program that must succeed, and returns its standard output.
func output(t testing.TB, env []string, program string, args ...string) string {
	t.Helper()
	return outputWithin(t, patience, env, program, args...)
}

func outputWithin(t testing.TB, limit time.Duration, env []string, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Env, command.Stderr = append(baseEnv(), env...), &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", filepath.Base(program), strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}
