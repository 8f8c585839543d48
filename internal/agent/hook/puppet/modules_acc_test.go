//go:build acceptance

package puppet

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
)

type repository struct {
	t   *testing.T
	dir string
}

func newRepository(t *testing.T) repository {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("no_proxy", "127.0.0.1")
	r := repository{t, filepath.Join(t.TempDir(), `a "module" #1`)}
	hooktest.WriteFile(t, r.dir+"/README", "", 0o644)
	r.git("init", "--initial-branch=trunk")
	return r
}

func (r repository) git(args ...string) string {
	r.t.Helper()
	printed, err := exec.Command("git", append([]string{"-C", r.dir, "-c", "user.name=Test", "-c", "user.email=test@example.test"}, args...)...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, printed)
	}
	return strings.TrimSpace(string(printed))
}

func (r repository) commit(name, content string) string {
	hooktest.WriteFile(r.t, filepath.Join(r.dir, name), content, 0o644)
	r.git("add", ".")
	r.git("commit", "--message=Change")
	return r.git("rev-parse", "HEAD")
}

func checkOutModule(ctx context.Context, t *testing.T, module hookspec.PuppetModule, dir string) hooktest.Outcome {
	job := hooktest.NewJob(t, "puppet", "", nil)
	job.Stdout, job.Stderr, module.Name = io.Discard, io.Discard, "app"
	return hooktest.Outcome{Exit: checkOut(ctx, job, module, dir)}
}

func TestAccModuleCheckout(t *testing.T) {
	repo, dir := newRepository(t), filepath.Join(t.TempDir(), "app")
	expect := func(module hookspec.PuppetModule, want string) {
		t.Helper()
		checkOutModule(t.Context(), t, module, dir).Want(t, 0)
		if got := hooktest.ReadFile(t, dir+"/version"); got != want || hooktest.Exists(dir+"/stray") {
			t.Errorf("%+v gave version %s, want %s and no stray file", module, got, want)
		}
		hooktest.WriteFile(t, dir+"/version", "edited on the node", 0o644)
		hooktest.WriteFile(t, dir+"/stray", "", 0o644)
	}
	fails := func(module hookspec.PuppetModule, reason string) {
		t.Helper()
		if got := checkOutModule(t.Context(), t, module, dir); got.Code == 0 || !strings.Contains(got.Reason, `module "app"`) || !strings.Contains(got.Reason, reason) || hooktest.Exists(dir) {
			t.Errorf("%+v gave %+v, want %q and no checkout", module, got.Exit, reason)
		}
	}

	first := repo.commit("version", "1")
	repo.git("tag", "--annotate", "--message=One", "v1")
	expect(hookspec.PuppetModule{Source: repo.dir}, "1")
	repo.commit("version", "2")
	expect(hookspec.PuppetModule{Source: repo.dir, Branch: "trunk"}, "2")
	repo.git("reset", "--hard", first)
	rewritten := repo.commit("version", "3")
	expect(hookspec.PuppetModule{Source: repo.dir, Branch: "trunk"}, "3")
	expect(hookspec.PuppetModule{Source: repo.dir, Branch: "v1"}, "1")
	expect(hookspec.PuppetModule{Source: "/unreachable", SHA: rewritten}, "3")

	fails(hookspec.PuppetModule{Source: repo.dir, Branch: "no-such"}, "no-such")
	expect(hookspec.PuppetModule{Source: repo.dir, SHA: first[:8]}, "1")
	fails(hookspec.PuppetModule{Source: repo.dir, SHA: "abcdef12"}, "has no commit abcdef12")
	expect(hookspec.PuppetModule{Source: repo.dir, Branch: "trunk", SHA: first}, "1")
	hooktest.WriteFile(t, dir+"/.git/index.lock", "", 0o644)
	fails(hookspec.PuppetModule{Source: repo.dir}, "index.lock")
	expect(hookspec.PuppetModule{Source: repo.dir}, "3")
}

func TestAccModuleOverHTTP(t *testing.T) {
	repo, dir := newRepository(t), filepath.Join(t.TempDir(), "app")
	repo.commit("version", "1")
	repo.git("update-server-info")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case strings.HasPrefix(r.URL.Path, "/stalls"):
			cancel()
			<-r.Context().Done() // the server cannot close unless git is gone
		case password != "s3cr3t/@":
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			http.FileServer(http.Dir(repo.dir+"/.git")).ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	home := os.Getenv("HOME")
	hooktest.WriteFile(t, home+"/ask", "#!/bin/sh\ntouch \"$0.asked\"", 0o755)
	hooktest.WriteFile(t, home+"/.gitconfig", "[credential]\nhelper = store\n[core]\naskPass = "+home+"/ask\n", 0o644)
	as := func(login string) hookspec.PuppetModule {
		return hookspec.PuppetModule{Source: strings.Replace(server.URL, "//", "//"+login, 1)}
	}

	checkOutModule(ctx, t, as(""), dir).Want(t, 128, "terminal prompts disabled")
	if got := checkOutModule(ctx, t, as("me:s3cr3t-wrong@"), dir).Want(t, 128, "Authentication failed"); strings.Contains(got.Reason, "s3cr3t") {
		t.Errorf("the reason shows the password: %s", got.Reason)
	}
	checkOutModule(ctx, t, as("me:s3cr3t%2F%40@"), dir).Want(t, 0)
	hooktest.WantNowhere(t, "s3cr3t", dir, home)
	if hooktest.Exists(home + "/ask.asked") {
		t.Error("git prompted")
	}

	checkOutModule(ctx, t, hookspec.PuppetModule{Source: server.URL + "/stalls"}, dir).Want(t, 143)
	if hooktest.Exists(dir) {
		t.Error("the cancelled checkout was kept")
	}
}
