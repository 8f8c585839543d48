package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/proc"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type object = map[string]any

func encode(t testing.TB, value any) json.RawMessage {
	t.Helper()
	encoded, err := wire.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func newJob(t testing.TB, group string, config any, inputs object, outputs ...string) Job {
	t.Helper()
	job := Job{
		Config:  wire.Config{ID: "run-1", Name: "site", Group: group, Config: encode(t, config)},
		WorkDir: t.TempDir(), CacheDir: t.TempDir(),
	}
	for name, value := range inputs {
		job.Config.Inputs = append(job.Config.Inputs, wire.Input{Name: name, Value: encode(t, value)})
	}
	for _, name := range outputs {
		job.Config.Outputs = append(job.Config.Outputs, wire.Output{Name: name})
	}
	return job
}

type outcome struct {
	Exit
	stdout, stderr string
}

func runJob(ctx context.Context, job Job) outcome {
	var stdout, stderr bytes.Buffer
	job.Stdout, job.Stderr = &stdout, &stderr
	exit := Run(ctx, job)
	return outcome{exit, stdout.String(), stderr.String()}
}

// want checks the exit code, and that the reason holds each of the given texts.
func (o outcome) want(t testing.TB, code int, inReason ...string) outcome {
	t.Helper()
	if o.Code != code {
		t.Fatalf("exit code %d, want %d\nreason: %s\nstdout: %s\nstderr: %s", o.Code, code, o.Reason, o.stdout, o.stderr)
	}
	for _, text := range inReason {
		if !strings.Contains(o.Reason, text) {
			t.Errorf("the reason lacks %q:\n%s", text, o.Reason)
		}
	}
	return o
}

func (o outcome) wantOutput(t testing.TB, name, want string) {
	t.Helper()
	if value, given := o.Outputs[name]; !given || wire.Text(value) != want {
		t.Errorf("output %s = %s, want %q", name, value, want)
	}
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// pidIn waits for a process to write its id to a file.
func pidIn(t testing.TB, path string) (pid int) {
	t.Helper()
	eventually(t, path, func() bool {
		content, _ := os.ReadFile(path)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(content)))
		return pid > 0
	})
	return pid
}

func alive(pid int) bool {
	if processes := proc.All(); len(processes) > 0 {
		_, listed := processes[pid]
		return listed
	}
	return syscall.Kill(pid, 0) == nil
}

// cancelOnceStarted runs the job until a process writes its id to pidFile, cancels it, and checks that the process is gone.
func cancelOnceStarted(t *testing.T, job Job, pidFile string) outcome {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan outcome, 1)
	go func() { ended <- runJob(ctx, job) }()
	eventually(t, pidFile, func() bool { return exists(pidFile) || len(ended) > 0 })
	if len(ended) > 0 {
		t.Fatalf("the job ended by itself: %+v", <-ended)
	}
	pid := pidIn(t, pidFile)
	cancel()
	result := <-ended
	if alive(pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		t.Errorf("process %d outlived the cancelled job", pid)
	}
	if result.Code == 0 {
		t.Error("a cancelled job reported success")
	}
	return result
}

func withOptions(t testing.TB, job Job, options object) Job {
	t.Helper()
	job.Config.Options = map[string]json.RawMessage{}
	for name, value := range options {
		job.Config.Options[name] = encode(t, value)
	}
	return job
}

func writeFile(t testing.TB, path, content string, mode fs.FileMode) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode), os.Chmod(path, mode)); err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
