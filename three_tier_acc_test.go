//go:build acceptance

package main

import (
	"archive/zip"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// inNetworkOf returns a command that runs a program of the host in a machine's network namespace.
func inNetworkOf(t *testing.T, machine *acctest.Machine, args ...string) *exec.Cmd {
	t.Helper()
	wanted := strings.TrimSpace(machine.Shell("readlink /proc/1/ns/net"))
	paths, _ := filepath.Glob("/proc/[0-9]*/ns/net")
	for _, path := range paths {
		name, _ := os.ReadFile(filepath.Join(path, "../../comm"))
		if found, _ := os.Readlink(path); found == wanted && string(name) == "systemd\n" {
			return exec.Command("nsenter", append([]string{"--net=" + path}, args...)...)
		}
	}
	t.Fatalf("%s has no network namespace", machine.Name)
	return nil
}

// connect lets one machine reach a port of another at its address, as the lab has no network between them.
func connect(t *testing.T, from, to *acctest.Machine, address string, port int) {
	t.Helper()
	socket := filepath.Join(t.TempDir(), "s")
	acctest.Must(t, inNetworkOf(t, from, "ip", "address", "add", address+"/32", "dev", "lo").Run())
	acctest.StartProcess(t, inNetworkOf(t, to, "socat", "UNIX-LISTEN:"+socket+",fork", fmt.Sprintf("TCP4:127.0.0.1:%d", port)))
	acctest.StartProcess(t, inNetworkOf(t, from, "socat", fmt.Sprintf("TCP4-LISTEN:%d,bind=%s,fork", port, address), "UNIX:"+socket))
}

// installHAProxy installs Debian's package, and what the lab's image lacks for it.
func installHAProxy(t *testing.T, machine *acctest.Machine) {
	t.Helper()
	dir := t.TempDir()
	shell(t, dir, "apt-get download -qq haproxy liblua5.3-0 libopentracing-c-wrapper0 libopentracing1")
	packages, _ := filepath.Glob(dir + "/*.deb")
	for _, path := range packages {
		content, err := os.ReadFile(path)
		acctest.Must(t, err)
		machine.WriteFile("/root/"+filepath.Base(path), content)
	}
	machine.Shell("dpkg --install /root/*.deb")
}

// clientScript asks for one page after another and never retries. It prints a line for each.
const clientScript = `
import os, sys, urllib.request
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
while not os.path.exists(sys.argv[1]):
    try:
        with direct.open("http://127.0.0.1:8080/", timeout=30) as reply:
            print(reply.status, reply.read().decode().strip(), flush=True)
    except Exception as error:
        print(repr(error), flush=True)
`

// startClient requests the load balancer's page without pause. stop returns how often each answer or error came.
func startClient(t *testing.T, lb *acctest.Machine) (stop func() map[string]int) {
	t.Helper()
	stopFile := filepath.Join(t.TempDir(), "stop")
	client := acctest.StartProcess(t, inNetworkOf(t, lb, "/usr/bin/python3", "-c", clientScript, stopFile))
	return func() map[string]int {
		acctest.Must(t, os.WriteFile(stopFile, nil, 0o600))
		printed, _ := client.Wait()
		answers := map[string]int{}
		for line := range strings.Lines(printed) {
			answers[strings.TrimSpace(line)]++
		}
		return answers
	}
}

func filesIn(t *testing.T, tree fs.FS) string {
	t.Helper()
	var all strings.Builder
	acctest.Must(t, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = fs.ReadFile(tree, path)
			all.Write(content)
		}
		return err
	}))
	return all.String()
}

// objectsIn returns the content of the project's objects by container and name, but for the agent's binary.
func objectsIn(t *testing.T, project *acctest.Project) map[string]string {
	t.Helper()
	objects := map[string]string{}
	for _, container := range project.SwiftNames("", "") {
		names, err := project.Objects.List(t.Context(), container, "")
		acctest.Must(t, store.IgnoreNotFound(err)) // the account's listing can lag
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "agent-") }) {
			object, err := project.Objects.Get(t.Context(), container, name, 1<<20)
			if acctest.Must(t, store.IgnoreNotFound(err)); err == nil {
				objects[container+"/"+name] = string(object.Body)
			}
		}
	}
	return objects
}

func TestAccThreeTierExample(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Nova)
	const example, mostLines = "examples/three-tier", 80
	sources, _ := filepath.Glob(example + "/*.tf")
	lines := 0
	for _, path := range sources {
		text, err := os.ReadFile(path)
		acctest.Must(t, err)
		lines += strings.Count(string(text), "\n")
	}
	if lines == 0 || lines > mostLines {
		t.Errorf("the example has %d lines of HCL, and may have %d", lines, mostLines)
	}

	project := acctest.NewProject(t)
	w := project.Workspace()
	useOpenStackProvider(t, w)
	acctest.Must(t, os.Remove(filepath.Join(w.Dir, "versions.tf")))
	acctest.Must(t, os.CopyFS(w.Dir, os.DirFS(example)))
	w.Env = append(w.Env, "TF_VAR_image=debian-12", "TF_VAR_flavor=m1.small", "TF_VAR_network=private")
	server := func(name string) string { return fmt.Sprintf("openstack_compute_instance_v2.shop[%q]", name) }
	t.Cleanup(func() {
		for address := range w.State() {
			if strings.HasPrefix(address, "openstack_compute_instance_v2.") { // or its machine would run as long as the lab
				project.OpenStack("server", "delete", w.Attr(address, "id"))
			}
		}
	})

	shell(t, w.Dir, "./build.sh 1.0")
	// The lab's machines reach neither each other nor a mirror, so the test sees to both before anything is deployed.
	printed := w.Apply("-target", "openstack_compute_instance_v2.shop")
	machine := func(name string) *acctest.Machine { return acctest.NovaMachine(t, w.Attr(server(name), "id")) }
	db, lb, web1, web2 := machine("db"), machine("lb"), machine("web-1"), machine("web-2")
	for _, booting := range []*acctest.Machine{db, lb, web1, web2} {
		booting.Do("start")
	}
	installHAProxy(t, lb)
	for name, web := range map[string]*acctest.Machine{"web-1": web1, "web-2": web2} {
		connect(t, lb, web, w.Attr(server(name), "access_ip_v4"), 8081)
		connect(t, web, db, w.Attr(server("db"), "access_ip_v4"), 8082)
	}
	printed += w.Apply()
	expectRelease := func(release string) {
		t.Helper()
		acctest.Eventually(t, "both web servers answer with release "+release, func() bool {
			pages := lb.Shell("curl -s http://127.0.0.1:8080/ http://127.0.0.1:8080/")
			return strings.Contains(pages, "shop-web-1 with release "+release+" sells apples, pears") &&
				strings.Contains(pages, "shop-web-2 with release "+release+" sells apples, pears")
		})
	}
	expectRelease("1.0")
	acctest.Contains(t, db.Shell("curl -s http://127.0.0.1:8082/; stat -c '%U %a' /var/lib/shop/token"), "wrong token www-data 600")

	stopClient := startClient(t, lb)

	t.Log("a release restarts one web server after the other, and nothing else")
	// The machines share the host's clock. The padding lets the times compare as text.
	since := func(machine *acctest.Machine, event string) string {
		return fmt.Sprintf("%20s", strings.TrimSpace(machine.Shell("systemctl show shop --value --property "+event+"TimestampMonotonic")))
	}
	otherTiers := func() string { return since(db, "ActiveEnter") + lb.Shell("pidof haproxy") }
	others := otherTiers()
	shell(t, w.Dir, "./build.sh 1.1")
	printed += w.Run(0, "plan", "-out=plan")
	acctest.Contains(t, printed, "/opt/shop/RELEASE", "0 to add, 1 to change, 0 to destroy")
	printed += w.Run(0, "apply", "plan")
	expectRelease("1.1")
	if back, down := since(web1, "ActiveEnter"), since(web2, "ActiveExit"); back >= down {
		t.Errorf("web-2 stopped at %s, but web-1 was back only at %s", down, back)
	}

	t.Log("a broken release is rolled back, and the next good one goes through")
	untouched := since(web2, "ActiveEnter")
	shell(t, w.Dir, "./build.sh broken")
	printed += w.ApplyFails("web-1", "502")
	expectRelease("1.1")
	if since(web2, "ActiveEnter") != untouched {
		t.Error("the broken release reached web-2")
	}
	shell(t, w.Dir, "./build.sh 1.2")
	printed += w.Apply()
	expectRelease("1.2")
	pages := stopClient()
	t.Logf("the client got %v", pages)
	for _, release := range []string{"1.0", "1.1", "1.2"} {
		for _, web := range []string{"web-1", "web-2"} {
			page := fmt.Sprintf("200 shop-%s with release %s sells apples, pears", web, release)
			if pages[page] == 0 {
				t.Errorf("the client never got %q", page)
			}
			delete(pages, page)
		}
	}
	if len(pages) > 0 {
		t.Errorf("requests failed: %v", pages)
	}

	t.Log("a file that is edited by hand shows in the plan, and is repaired on that server alone")
	others += since(web1, "ActiveEnter")
	settings := web2.Shell("cat /etc/shop.conf; echo 'spare = 192.0.2.1' >>/etc/shop.conf")
	acctest.Eventually(t, "the agent reports the edit", func() bool {
		status, err := project.Nodes().Status(t.Context(), w.Attr(`heat_node.shop["web-2"]`, "id"))
		acctest.Must(t, err)
		return len(status.Drift) > 0
	})
	repair := w.Run(0, "plan", "-out=plan")
	acctest.Contains(t, repair, "drifted", "/etc/shop.conf: content changed", "0 to add, 1 to change, 0 to destroy")
	repair += w.Run(0, "apply", "plan")
	if got := web2.Shell("cat /etc/shop.conf"); got != settings {
		t.Errorf("the file holds %q, want %q", got, settings)
	}
	if otherTiers()+since(web1, "ActiveEnter") != others {
		t.Error("a service restarted although nothing of it had changed")
	}
	w.PlanIsEmpty()

	token := db.Shell("cat /var/lib/shop/token")
	digest, _, _ := strings.Cut(db.Shell("sha256sum /var/lib/shop/token"), " ")
	plan, err := zip.OpenReader(filepath.Join(w.Dir, "plan"))
	acctest.Must(t, err)
	defer plan.Close()
	for place, content := range map[string]string{
		"Terraform's output": printed + repair, "the plan": filesIn(t, plan), "state": filesIn(t, os.DirFS(w.Dir)),
		"Heat": (&acctest.FaultLab{T: t, Project: project}).AllInHeat(), "the store": fmt.Sprint(objectsIn(t, project)),
	} {
		if !strings.Contains(content, "systemctl start shop") {
			t.Errorf("%s: not even the script is there", place)
		}
		for _, spelling := range []string{token, digest, base64.StdEncoding.EncodeToString([]byte(token))} {
			if strings.Contains(content, spelling) {
				t.Errorf("%s: the token is there, as %s", place, spelling)
			}
		}
	}

	w.Destroy()
	if left := strings.TrimSpace(project.OpenStack("server", "list", "--format", "value")) + project.ConfigNames(); left != "" {
		t.Errorf("Nova or Heat still has %s", left)
	}
	for name := range objectsIn(t, project) {
		if name != project.Store()+"/has-key" {
			t.Errorf("the store still has %s", name)
		}
	}
}
