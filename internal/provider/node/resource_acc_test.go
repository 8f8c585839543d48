//go:build acceptance

package node_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccNodeLifeCycle(t *testing.T) {
	t.Parallel()
	const agent = "agent = data.heat_agent.linux.artifact\nenvironment = { no_proxy = \"near\" }"
	ctx, project := context.Background(), acctest.NewProject(t)
	w := project.Workspace()
	w.Write(acctest.NodeWith(`name = "web/1 ü"`, agent))
	w.Apply()
	id, userData := w.Attr(acctest.WebNode, "id"), w.Attr(acctest.WebNode, "user_data")
	written, err := os.ReadFile(filepath.Join(w.Dir, "out", "heat-agent"))
	acctest.Must(t, err)
	w.Expect("data.heat_agent.linux", "sha256", fmt.Sprintf("%x", sha256.Sum256(written)))
	acctest.Lacks(t, userData, acctest.Password, project.UserID)

	w.Write(acctest.NodeWith(`name = "renamed"`, agent, `poll_interval = "7s"`))
	w.Apply()
	w.Expect(acctest.WebNode, "id", id)
	object, err := project.Objects.Get(ctx, w.Attr(acctest.WebNode, "container"), "document", 1<<20)
	acctest.Must(t, err)
	acctest.Contains(t, string(object.Body), `"poll_interval_ms":7000`)

	w.Run(0, "state", "rm", acctest.WebNode)
	w.ApplyFails(`a node named "renamed" already exists`, "to = heat_node.NAME", id)
	w.WriteFile("import.tf", acctest.ImportBlock(acctest.WebNode, "renamed"))
	acctest.Contains(t, w.Apply(), "1 imported, 0 added, 0 changed")
	w.WriteFile("import.tf", "")
	w.Expect(acctest.WebNode, "user_data", userData)

	// Whoever may only read objects must not find the key, with which they could run code on the machine.
	key := project.SigningKey(w.Attr(acctest.WebNode, "container"))
	record, err := project.Objects.Get(ctx, w.Attr(acctest.WebNode, "container"), "node", 1<<20)
	acctest.Must(t, err)
	acctest.Lacks(t, string(record.Body), key)
	if acctest.Has(acctest.SwiftAPI) {
		for _, changed := range []string{"another key, which is long enough", ""} {
			project.SetSigningKey(w.Attr(acctest.WebNode, "container"), changed)
			acctest.Contains(t, w.Run(0, "plan"), "signed URLs do not work", "Put the old key back", "terraform apply -replace")
		}
		project.SetSigningKey(w.Attr(acctest.WebNode, "container"), key)
		acctest.Lacks(t, w.Run(0, "plan"), "signed URLs do not work")
	}

	// A 404 that is not the store's own says nothing about the node.
	ingress := httptest.NewServer(http.NotFoundHandler())
	defer ingress.Close()
	if acctest.Has(acctest.S3) {
		w.WriteFile("provider.tf", fmt.Sprintf(`provider "heat" { s3 = { endpoint = %q } }`, ingress.URL))
		w.PlanFails("Cannot reach node", ingress.URL+" does not list the bucket")
	} else {
		w.WriteFile("provider.tf", fmt.Sprintf(`provider "heat" { endpoint_overrides = { object-store = %q } }`, ingress.URL))
		w.PlanFails("Cannot read the node", "this reply may not be its own")
	}

	// Nor does a store at another address that lacks it.
	acctest.Must(t, project.Objects.RemoveContainer(ctx, w.Attr(acctest.WebNode, "container")))
	w.WriteFile("provider.tf", project.NewProxy().Provider())
	refusal := []string{"Cannot read the node", "was made at another address"}
	if acctest.Has(acctest.S3) {
		refusal = []string{"Cannot reach node", "is kept in the bucket " + project.Objects.Name()}
	}
	w.PlanFails(refusal...)
	w.WriteFile("provider.tf", "")

	acctest.Contains(t, w.Apply(), "heat_node.web will be created")
	if w.Attr(acctest.WebNode, "id") == id {
		t.Fatal("a new node has the old one's id")
	}

	w.Write(acctest.NodeWith(`name_prefix = "web-"`, agent, "lifecycle { create_before_destroy = true }"))
	w.Apply("-replace=" + acctest.WebNode)
	w.PlanIsEmpty()

	// A deployment from another state goes with the node.
	elsewhere := project.Workspace()
	elsewhere.Write(`resource "heat_software_config" "c" {`, `name = "kept"`, `config = "true"`, "}",
		`resource "heat_software_deployment" "d" {`, `name = "left"`, "wait = false", "config_id = heat_software_config.c.id",
		fmt.Sprintf("server_id = %q", w.Attr(acctest.WebNode, "id")), "}")
	elsewhere.Apply()
	document := acctest.DocumentURL(t, w.Attr(acctest.WebNode, "agent_config"))
	w.Destroy()
	if status := acctest.Signed(t, http.MethodGet, document, "").StatusCode; status != acctest.Revoked() {
		t.Fatalf("a destroyed node's document answers %d", status)
	}
	left := fmt.Sprint(project.ConfigNames(), project.SwiftNames("", ""), project.AgentNames(), project.SwiftNames(project.Store(), "node-"))
	if want := fmt.Sprintf("kept[%s] [agent-%x] []", project.Store(), sha256.Sum256(written)); left != want {
		t.Fatalf("left behind: %s, want %s", left, want)
	}
	elsewhere.PlanChanges("heat_software_deployment.d will be created")
}

func TestAccNodeBootsAMachine(t *testing.T) {
	t.Parallel()
	const address = "heat_software_deployment.count"
	w := acctest.NewProject(t).Workspace()
	web := acctest.NodeWith(`name = "web"`, "agent = data.heat_agent.linux.artifact")
	w.Write(web)
	w.Apply()
	machine := acctest.Boot(t, []byte(w.Attr(acctest.WebNode, "user_data")))
	instance := fmt.Sprintf("instance_id = %q", strings.TrimSpace(machine.Shell("cloud-init query instance_id")))
	w.Write(web, readyBlock(instance), acctest.CountingDeployment(acctest.WebNode, instance))
	w.Apply()
	w.Expect(readyAddress, "cloud_init_status", "done")
	w.Expect(address, "outputs.seen", machine.Name+" 1")
	if modes := machine.Shell("stat -c %a /etc/heat-agent/config.json /etc/heat-agent/boot.env"); modes != "600\n600\n" {
		t.Fatalf("files with signed URLs have the modes %q", modes)
	}

	machine.Do("reboot")
	w.Write(web, acctest.CountingDeployment(acctest.WebNode, instance, "triggers = 2"))
	acctest.Lacks(t, w.Apply(), "rebuilt")
	w.Expect(address, "outputs.seen", machine.Name+" 2")
	acctest.Lacks(t, machine.Shell("journalctl --no-pager"), acctest.Signature(), "ordering cycle")
	acctest.Contains(t, machine.Console(), `msg="run started" name=count`)
	acctest.Lacks(t, machine.Console(), acctest.Signature())
}

func TestAccNodeBootScriptWaitsForTheRightAgentWithoutSystemd(t *testing.T) {
	t.Parallel()
	var stage atomic.Int32
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch stage.Load() {
		case 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 1:
			_, _ = w.Write([]byte("#!/bin/sh\ntouch /tampered\n"))
		default:
			http.ServeFile(w, r, acctest.Binary(t, "heat-agent"))
		}
	}))
	defer mirror.Close()
	address, _ := url.Parse(mirror.URL)
	port, _ := strconv.Atoi(address.Port())

	project := acctest.NewProject(t)
	w := project.Workspace()
	web := acctest.NodeWith(`name = "web"`, "agent = data.heat_agent.linux.artifact", fmt.Sprintf("agent_url = %q", mirror.URL+`/it's/$(touch /tampered)/[a-b]`))
	w.Write(web)
	w.Apply()
	// Without this directory a machine looks as if it had another init.
	script := strings.ReplaceAll(w.Attr(acctest.WebNode, "user_data"), "/run/systemd/system", "/run/no-systemd")
	machine := acctest.Boot(t, []byte(script), port)
	awaitBootError := func(phrase string) {
		acctest.Eventually(t, "the boot script reports "+phrase, func() bool {
			status, _ := project.Nodes().Status(context.Background(), w.Attr(acctest.WebNode, "id"))
			return status != nil && strings.Contains(status.BootError, phrase)
		})
	}
	awaitBootError("cannot download the agent")
	stage.Add(1)
	awaitBootError("SHA-256 digest")
	w.Write(web, acctest.CountingDeployment(acctest.WebNode, `timeouts { create = "10s" }`))
	w.ApplyFails("The boot script reported", "the downloaded agent has the SHA-256 digest")

	stage.Add(1)
	w.Write(web, acctest.CountingDeployment(acctest.WebNode))
	w.Apply()
	acctest.Contains(t, machine.Shell("test ! -e /tampered; cat /var/log/cloud-init-output.log"), "running without a unit")
	if stored := project.AgentNames(); len(stored) > 0 {
		t.Fatalf("a mirrored agent was stored too: %v", stored)
	}
}
