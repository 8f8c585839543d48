//go:build acceptance

package node_test

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func frontOf(t *testing.T, port int) *httptest.Server {
	server := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", port)}))
	t.Cleanup(server.Close)
	return server
}

func TestAccNewNodeIsRefusedOnPlainHTTP(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w := acctest.NewWorkspace(t)
	keystone, front := frontOf(t, acctest.Port(t, acctest.KeystonePort)), frontOf(t, acctest.StorePort(t))
	keystone.StartTLS()
	front.Start()
	w.WriteFile("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: keystone.Certificate().Raw})))
	// This is no loopback address, and yet it leads to the test's own listener.
	address := strings.Replace(front.URL, "127.0.0.1", "0.0.0.0", 1)
	secure := *project
	secure.AuthURL = keystone.URL + "/v3"
	provider := func(lines ...string) string {
		return secure.ProviderWithNodesAt(address, append(lines, `cacert_file = "ca.pem"`, `owner = "shop"`)...)
	}
	refusal := []string{address + " without TLS", "allow_http = true"}

	w.Write(provider(), acctest.NodeWith(`name = "web"`))
	w.ApplyFails(refusal...)
	w.Write(provider("allow_http = terraform_data.later.output"), `resource "terraform_data" "later" { input = false }`, acctest.NodeWith(`name = "web"`))
	w.ApplyFails(refusal...)
	if containers := project.SwiftNames("", ""); len(containers) > 0 {
		t.Fatalf("a refused node left %v", containers)
	}
	w.Write(provider("allow_http = true"), acctest.NodeWith(`name = "web"`))
	w.Apply()
	id := w.Attr(acctest.WebNode, "id")

	t.Log("a node that exists is imported, changed and destroyed, but not lost to a replacement that cannot be made")
	w.Write(provider(), acctest.NodeWith(`name = "web"`))
	w.Run(0, "state", "rm", acctest.WebNode)
	w.Run(0, "import", acctest.WebNode, id)
	acctest.Contains(t, w.Run(1, "apply", "-auto-approve", "-replace="+acctest.WebNode), refusal...)
	w.Write(provider(), acctest.NodeWith(`name = "renamed"`, `poll_interval = "1s"`))
	w.Apply()
	w.Expect(acctest.WebNode, "id", id)
	w.Destroy()
}

func TestAccNodeDestroyNamesTheDeploymentsLeftOnIt(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	machines, apps := project.Workspace(), project.Workspace()
	machines.Write(acctest.WebNodeBlock)
	machines.Apply()
	apps.Write(fmt.Sprintf(`
resource "heat_software_deployment" "app" {
  for_each  = toset(["shop", "mail"])
  name      = each.key
  server_id = %q
  script    = "true"
  wait      = false
}`, machines.Attr(acctest.WebNode, "id")))
	apps.Apply()
	rows, err := project.Heat.ListDeployments(t.Context(), "")
	if len(rows) != 2 {
		t.Fatalf("Heat has %v (%v)", rows, err)
	}
	acctest.Contains(t, machines.Destroy(), "Deployments were left on the node", `"mail" (`, `"shop" (`, rows[0].ID, rows[1].ID, "DELETE did not run")
	apps.Destroy()
}
