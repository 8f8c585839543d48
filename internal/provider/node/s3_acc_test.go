//go:build acceptance

package node_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	day         = 24 * time.Hour
	onlyRenewal = "0 to add, 1 to change, 0 to destroy"
)

var anySignature = regexp.MustCompile(`(X-Amz-Signature=|#later=\S*)[0-9a-f]{64}`)

// laterStore stands between machines and the store, and gives the store another date. The store still checks each
// signature. Runs' own URLs are let through, as the provider signs those by the real date.
type laterStore struct {
	address string
	port    int
	ahead   atomic.Int64
	refused atomic.Int32
}

func newLaterStore(t *testing.T, endpoint string) *laterStore {
	s := &laterStore{}
	target, err := url.Parse(endpoint)
	acctest.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ModifyResponse = func(reply *http.Response) error {
		reply.Header.Set("Date", s.now().Format(http.TimeFormat))
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.refuses(r) {
			w.Header().Set("Date", s.now().Format(http.TimeFormat))
			w.WriteHeader(http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.address, s.port = server.URL, int(netip.MustParseAddrPort(server.Listener.Addr().String()).Port())
	return s
}

func (s *laterStore) now() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())).UTC() }

func (s *laterStore) refuses(r *http.Request) bool {
	object := path.Base(r.URL.Path)
	if object != "document" && object != "status" {
		return false
	}
	from, _ := time.Parse("20060102T150405Z", r.URL.Query().Get("X-Amz-Date"))
	seconds, _ := strconv.Atoi(r.URL.Query().Get("X-Amz-Expires"))
	if s.now().Before(from) || s.now().After(from.Add(time.Duration(seconds)*time.Second)) {
		s.refused.Add(1)
		return true
	}
	return false
}

func useKey(w *acctest.Workspace, project *acctest.Project, key acctest.Key) {
	w.Env = append(w.Env, project.WithKey(key).StoreEnv()...)
}

func TestAccStoreOnS3MachineTakesRunsAfter400DaysAndANewKey(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.S3)
	const address = "heat_software_deployment.count"
	project := acctest.NewProject(t)
	later := newLaterStore(t, project.S3.Endpoint)
	w := acctest.NewWorkspace(t)
	write := func(as *acctest.Project, more ...string) {
		web := acctest.NodeWith(`name = "web"`, "agent = data.heat_agent.linux.artifact", `poll_interval = "1s"`)
		w.Write(append(more, as.ProviderWithNodesAt(later.address), web)...)
	}
	write(project)
	w.Apply()
	userData := w.Attr(acctest.WebNode, "user_data")
	machine := acctest.Boot(t, []byte(userData), later.port)
	write(project, acctest.CountingDeployment(acctest.WebNode))
	w.Apply()
	w.Expect(address, "outputs.seen", machine.Name+" 1")

	t.Log("400 days pass with no apply")
	later.ahead.Store(int64(400 * day))
	write(project, acctest.CountingDeployment(acctest.WebNode, "triggers = 2"))
	w.Apply()
	w.Expect(address, "outputs.seen", machine.Name+" 2")
	if later.refused.Load() == 0 {
		t.Fatal("the machine's first signature was never refused")
	}

	t.Log("the key is rotated")
	later.ahead.Store(0)
	rotated := project.WithKey(project.NewKey())
	write(rotated, acctest.CountingDeployment(acctest.WebNode, "triggers = 2"))
	acctest.Contains(t, w.Apply(), onlyRenewal, "urls_valid_until")
	project.RemoveKey(project.Key())
	write(rotated, acctest.CountingDeployment(acctest.WebNode, "triggers = 3"))
	w.Apply()
	w.Expect(address, "outputs.seen", machine.Name+" 3")
	w.Expect(acctest.WebNode, "user_data", userData)
	w.PlanIsEmpty()
	acctest.Lacks(t, machine.Shell("journalctl --no-pager"), "X-Amz-Signature", "#later=")
	acctest.Lacks(t, machine.Shell("cat /etc/heat-agent/config.json /etc/heat-agent/boot.env"), project.Key().Secret)
}

func ticketOf(t *testing.T, agentConfig string) (ref wire.TicketRef, name string) {
	var config wire.AgentConfig
	acctest.Must(t, json.Unmarshal([]byte(agentConfig), &config))
	return *config.Bootstrap.Ticket, path.Base(config.Bootstrap.Ticket.URL)
}

// ageTicket puts in a ticket's place what an apply would have written some time ago.
func ageTicket(t *testing.T, project *acctest.Project, w *acctest.Workspace, age time.Duration) {
	ref, name := ticketOf(t, w.Attr(acctest.WebNode, "agent_config"))
	stored, err := project.Objects.Get(t.Context(), "public", name, wire.MaxTicketBytes)
	acctest.Must(t, err)
	ticket, err := ref.Open(stored.Body)
	acctest.Must(t, err)
	ticket.Until, ticket.Grants = ticket.Until.Add(-age), nil
	signer := bucket.New(project.Cloud, *project.S3).Signer()
	for object, method := range map[string]string{"document": http.MethodGet, "status": http.MethodPut} {
		signed := wire.SignAhead(time.Now().UTC().Add(-age).Truncate(day), ticket.Until, func(date time.Time, lifetime time.Duration) string {
			return signer.URL(method, w.Attr(acctest.WebNode, "container")+"/"+object, date, lifetime, bucket.NoGuard)
		})
		ticket.Grants = append(ticket.Grants, wire.Grant{Method: method, URL: signed})
	}
	sealed, err := ref.Seal(ticket)
	acctest.Must(t, err)
	acctest.Must(t, project.Objects.Put(t.Context(), "public", name, sealed))
}

func TestAccStoreOnS3PlanProposesARenewalWhenOneIsDue(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.S3)
	project, ctx := acctest.NewProject(t), t.Context()
	w := project.Workspace()
	w.Write(acctest.WebNodeBlock)
	w.Apply()
	id, agentConfig := w.Attr(acctest.WebNode, "id"), w.Attr(acctest.WebNode, "agent_config")
	_, ticket := ticketOf(t, agentConfig)

	t.Log("a ticket of 400 days ago still works, and is renewed in place")
	ageTicket(t, project, w, 400*day)
	agent := acctest.StartAgent(t, agentConfig, "")
	acctest.Eventually(t, "the machine reports", func() bool {
		status, err := project.Nodes().Channel(id).Status(ctx)
		return err == nil && status != nil
	})
	agent.Kill()
	planned := w.Run(2, "plan", "-detailed-exitcode", "-out=renewal")
	acctest.Lacks(t, planned, "Warning: The node")
	acctest.Contains(t, planned, "A renewal of URLs changes no user_data")
	acctest.Contains(t, w.Run(0, "apply", "renewal"), "0 added, 1 changed, 0 destroyed")
	if until := w.Attr(acctest.WebNode, "urls_valid_until"); until < time.Now().Add(548*day).Format(time.DateOnly) {
		t.Fatalf("the URLs last until %s", until)
	}

	t.Log("a younger one, or a plan's own key, changes nothing")
	ageTicket(t, project, w, 100*day)
	useKey(w, project, project.NewReadOnlyKey())
	w.PlanIsEmpty()
	useKey(w, project, project.Key())

	t.Log("a run renews it")
	out := t.TempDir()
	w.Write(acctest.WebNodeBlock, fmt.Sprintf(`
resource "heat_software_deployment" "site" {
  name      = "site"
  server_id = heat_node.web.id
  files     = { "%s/page" = { content = "sent under the first key" } }
  script    = "#!/bin/sh\nenv; cat %[1]s/page >$heat_outputs_path.page"
  wait      = false
}`, out))
	w.Apply()
	node, err := project.Nodes().Get(ctx, id)
	acctest.Must(t, err)
	renewal, err := project.Nodes().CheckRenewal(ctx, node)
	if err != nil || time.Until(renewal.Until) < 548*day {
		t.Fatalf("after a run, the ticket is %+v (%v)", renewal, err)
	}

	t.Log("the run and its files outlive a key that is withdrawn before the apply")
	rotated := project.WithKey(project.NewKey())
	project.RemoveKey(project.Key())
	useKey(w, rotated, rotated.Key())
	agent.Restart()
	acctest.Contains(t, w.Apply(), "the access key that signed its URLs was withdrawn", "0 added, 1 changed, 0 destroyed")
	acctest.Eventually(t, "the result arrives", func() bool {
		return strings.Contains(strings.Join(rotated.SwiftNames(node.Container(), "run-"), " "), "-result")
	})
	w.Apply("-refresh-only")
	w.Expect("heat_software_deployment.site", "outputs.page", "sent under the first key")
	printed := w.Attr("heat_software_deployment.site", "stdout")
	acctest.Contains(t, printed, "deploy_signal_id=")
	if anySignature.MatchString(printed) {
		t.Errorf("a signature is in the output:\n%s", printed)
	}

	t.Log("a ticket that is lost is written again")
	acctest.Must(t, rotated.Objects.Delete(ctx, "public", ticket))
	acctest.Contains(t, w.Apply(), "its ticket is missing", "0 added, 1 changed, 0 destroyed")
	w.PlanIsEmpty()
	w.Expect(acctest.WebNode, "agent_config", agentConfig)
	state, err := os.ReadFile(filepath.Join(w.Dir, "terraform.tfstate"))
	acctest.Must(t, err)
	acctest.Lacks(t, string(state), project.Key().Secret, rotated.Key().Secret)

	t.Log("a destroyed node leaves nothing, and its machine says so")
	w.Destroy()
	acctest.Eventually(t, "the agent finds the node destroyed", func() bool { return strings.Contains(agent.Output(), "the node was destroyed") })
	acctest.Lacks(t, rotated.AdminS3(http.MethodGet, "/"+project.S3.Bucket, nil, ""), ticket, "files-", "/document")
}

func TestAccStoreOnS3SettingsThatLeadToAnotherStoreGiveAnError(t *testing.T) {
	t.Parallel()
	project := acctest.NewProjectOnS3(t)
	stores := map[string][]string{"its bucket": project.StoreEnv(), "another bucket": acctest.NewProjectOnS3(t).StoreEnv()}
	homes := []string{"its bucket"}
	if acctest.Has(acctest.SwiftAPI) {
		stores["the catalog's"] = []string{"HEAT_S3_ENDPOINT=", "HEAT_S3_BUCKET="}
		homes = append(homes, "the catalog's")
	}
	for _, home := range homes {
		nodes, releases := project.Workspace(), project.Workspace()
		use := func(name string) {
			nodes.Env, releases.Env = append(nodes.Env, stores[name]...), append(releases.Env, stores[name]...)
		}
		use(home)
		nodes.Write(acctest.WebNodeBlock)
		nodes.Apply()
		acctest.StartAgent(t, nodes.Attr(acctest.WebNode, "agent_config"), "")
		releases.Write(fmt.Sprintf(`
resource "heat_node_ready" "web" { server_id = %q }
resource "heat_software_deployment" "site" {
  name      = %q
  server_id = %[1]q
  script    = "#!/bin/sh\necho deployed"
}`, nodes.Attr(acctest.WebNode, "id"), acctest.Name("site")))
		releases.Apply()
		for name := range stores {
			if name == home {
				continue
			}
			t.Logf("from %s to %s", home, name)
			use(name)
			nodes.PlanFails("A node cannot move to another store")
			acctest.Contains(t, nodes.Run(1, "destroy", "-auto-approve", "-refresh=false"), "A node cannot move to another store")
			releases.PlanFails("Cannot read the deployment", "Cannot reach the node", "A node cannot move to another store")
		}
		use(home)
		nodes.PlanIsEmpty()
		releases.PlanIsEmpty()
	}
}
