package hooktest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// WithExtras returns the job with these Extras beside its options.
func WithExtras(t testing.TB, job hook.Job, extras wire.Extras) hook.Job {
	t.Helper()
	if job.Config.Options == nil {
		job.Config.Options = map[string]json.RawMessage{}
	}
	job.Config.Options[wire.OptionExtras] = Encode(t, extras)
	return job
}

// WithFiles returns the job with a FilesDir in which only the agent's user can read these files.
func WithFiles(t testing.TB, job hook.Job, files map[string]string) hook.Job {
	t.Helper()
	job.FilesDir = t.TempDir()
	for path, content := range files {
		WriteFile(t, filepath.Join(job.FilesDir, path), content, 0o600)
	}
	return job
}

// AdmitOtherUsers lets every user pass through to the test's temporary directories. It skips a test that is not run by root.
func AdmitOtherUsers(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can run a job as another user")
	}
	if err := os.Chmod(filepath.Dir(t.TempDir()), 0o711); err != nil {
		t.Fatal(err)
	}
}
