//go:build acceptance

package provider_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// keystoneFront passes requests on to the lab's Keystone, whatever host they name, and keeps the tokens that it issues.
type keystoneFront struct {
	*httptest.Server
	mutex    sync.Mutex
	attempts int
	tokens   []string
}

func newKeystoneFront(t *testing.T) *keystoneFront {
	front := &keystoneFront{}
	front.Server = httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", fmt.Sprintf("127.0.0.1:%d", acctest.Port(t, acctest.KeystonePort))
		},
		ModifyResponse: func(response *http.Response) error {
			front.mutex.Lock()
			defer front.mutex.Unlock()
			front.attempts++
			front.tokens = append(front.tokens, response.Header.Values("X-Subject-Token")...)
			return nil
		},
	})
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(front.Close)
	return front
}

func (f *keystoneFront) seen() (attempts int, tokens []string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.attempts, f.tokens
}

// signInProbes has each provider block look for a config, which is only reported missing after signing in.
func signInProbes(t *testing.T, w *acctest.Workspace, blocks map[string]string) string {
	var parts []string
	for alias, arguments := range blocks {
		parts = append(parts, fmt.Sprintf("provider \"heat\" {\nalias = %q\n%s\n}\ndata \"heat_software_config\" %[1]q {\nprovider = heat.%[1]s\nname = %[1]q\n}",
			alias, strings.ReplaceAll(arguments, "; ", "\n")))
	}
	w.Write(parts...)
	printed := w.PlanFails()
	for alias := range blocks {
		if phrase := fmt.Sprintf("no software config named %q", alias); strings.HasPrefix(alias, "ok_") {
			acctest.Contains(t, printed, phrase)
		} else {
			acctest.Lacks(t, printed, phrase)
		}
	}
	return printed
}

// heatRegions has two names once the lab has run RadosGW.
func heatRegions(p *acctest.Project) (regions []string) {
	var reply struct {
		Catalog []struct {
			Type      string
			Endpoints []struct{ Region string }
		}
	}
	p.Do("identity", openstack.Request{Method: http.MethodGet, Path: []string{"auth", "catalog"}, Into: &reply})
	for _, service := range reply.Catalog {
		for _, endpoint := range service.Endpoints {
			if service.Type == openstack.Orchestration {
				regions = append(regions, endpoint.Region)
			}
		}
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

func TestAccSignInMethods(t *testing.T) {
	t.Parallel()
	p := acctest.NewProject(t)
	front := newKeystoneFront(t)
	front.Start()
	credentialID, secret := p.NewApplicationCredential()
	token := strings.TrimSpace(p.OpenStack("token", "issue", "-f", "value", "-c", "id"))
	keystone := fmt.Sprintf("auth_url = %q; ", p.AuthURL)
	user := fmt.Sprintf("user_name = %q; tenant_name = %[1]q; password = %q; ", p.Name, acctest.Password)

	// Only the proxy, which is ours, ever sees the made-up host.
	w := acctest.NewWorkspace(t, "HTTP_PROXY="+front.URL, "http_proxy="+front.URL, "NO_PROXY=", "no_proxy=", "OS_REGION_NAME="+acctest.Region())
	w.WriteFile("clouds.yaml", fmt.Sprintf("clouds:\n  lab:\n    auth: {auth_url: %q, username: %s, project_id: %q}\n", p.AuthURL, p.Name, p.ID))
	w.WriteFile("secure.yaml", "clouds: {lab: {auth: {password: "+acctest.Password+"}}}")
	printed := signInProbes(t, w, map[string]string{
		"ok_ids":              keystone + fmt.Sprintf("user_id = %q; tenant_id = %q; password = %q", p.UserID, p.ID, acctest.Password),
		"ok_token":            keystone + fmt.Sprintf("token = %q", token),
		"ok_scoped_token":     keystone + fmt.Sprintf("token = %q; tenant_name = %q", token, p.Name),
		"ok_credential":       keystone + fmt.Sprintf("application_credential_id = %q; application_credential_secret = %q", credentialID, secret),
		"ok_named_credential": keystone + fmt.Sprintf(`user_name = %q; application_credential_name = "pipeline"; application_credential_secret = %q`, p.Name, secret),
		"ok_file":             `cloud = "lab"; endpoint_type = "internalURL"`,
		"ok_unversioned_url":  user + fmt.Sprintf("auth_url = %q", strings.TrimSuffix(p.AuthURL, "/v3")),
		"ok_proxy":            user + `auth_url = "http://keystone.invalid/v3"`,
		"ok_override":         user + keystone + fmt.Sprintf(`region = "Elsewhere"; endpoint_overrides = { orchestration = "http://127.0.0.1:%d/v1/%%(project_id)s" }`, acctest.Port(t, acctest.HeatPort)),
		"wrong_password":      `cloud = "lab"; password = "hunter2"`,
		"wrong_region":        `cloud = "lab"; region = "Nowhere"`,
		"dead_token":          keystone + `token = "hunter2"`,
		"no_project":          keystone + fmt.Sprintf("user_id = %q; password = %q", p.UserID, acctest.Password),
	})
	acctest.Contains(t, printed, "Keystone answered 401", "the token has expired", "name no project",
		`no public endpoint for Heat (service type "orchestration") in region "Nowhere"`, "the service is listed in "+strings.Join(heatRegions(p), ", "))
	acctest.Lacks(t, printed, "hunter2", token, secret)
}

// tokenIssue asks the openstack command, which must sign in to the project, and returns its token.
func tokenIssue(t *testing.T, w *acctest.Workspace, p *acctest.Project, args ...string) string {
	t.Helper()
	var issued struct {
		ID      string
		Project string `json:"project_id"`
	}
	acctest.Must(t, json.Unmarshal([]byte(w.OpenStack(append(args, "token", "issue", "-f", "json")...)), &issued))
	if issued.Project != p.ID {
		t.Fatalf("the openstack command signed in to %q, want %q", issued.Project, p.ID)
	}
	return issued.ID
}

func TestAccSignInAsTheOpenStackCommandDoes(t *testing.T) {
	t.Parallel()
	p, other := acctest.NewProject(t), acctest.NewProject(t)
	id, secret := p.NewApplicationCredential()
	var trust struct{ Trust struct{ ID string } }
	p.Do("identity", openstack.Request{Method: http.MethodPost, Path: []string{"OS-TRUST", "trusts"}, Into: &trust, Body: fmt.Appendf(nil,
		`{"trust": {"trustor_user_id": %q, "trustee_user_id": %q, "project_id": %q, "impersonation": false, "roles": [{"name": "member"}]}}`, p.UserID, other.UserID, p.ID)})
	fill := strings.NewReplacer("$URL", p.AuthURL, "$REGION", acctest.Region(), "$NAME", p.Name, "$PASSWORD", acctest.Password,
		"$PORT", fmt.Sprint(acctest.Port(t, acctest.KeystonePort)), "$ID", id, "$SECRET", secret, "$TRUSTEE", other.UserID, "$TRUST", trust.Trust.ID)
	w := acctest.NewWorkspace(t)
	w.WriteFile("clouds.yaml", fill.Replace(`clouds:
  flat:
    region_name: "$PORT" # so that the URL leads to Keystone or nowhere
    orchestration_region_name: $REGION
    orchestration_interface: [admin, public]
    username: $NAME
    password: $PASSWORD
    project_name: $NAME
    auth: {auth_url: "http://127.0.0.1:{region_name}", domain_name: Default}
  credential:
    auth_type: v3applicationcredential
    region_name: $REGION
    auth: {auth_url: "$URL", application_credential_id: $ID, application_credential_secret: "$SECRET"}
  trust:
    region_name: $REGION
    auth: {auth_url: "$URL", user_id: $TRUSTEE, password: $PASSWORD, trust_id: $TRUST}
  sso:
    auth_type: v3oidcpassword
    region_name: $REGION
    auth: {auth_url: "$URL", username: $NAME, password: $PASSWORD, project_name: $NAME}
`))
	tokenIssue(t, w, p, "--os-cloud=flat")
	// Keystone scopes neither of these again.
	credentialToken, trustToken := tokenIssue(t, w, p, "--os-cloud=credential"), tokenIssue(t, w, p, "--os-cloud=trust")
	printed := signInProbes(t, w, map[string]string{
		"ok_flat":        `cloud = "flat"`,
		"ok_credential":  `cloud = "credential"`,
		"ok_trust":       `cloud = "trust"`,
		"ok_trust_token": fmt.Sprintf(`cloud = "sso"; token = %q`, trustToken),
		"ok_token_by_id": fmt.Sprintf(`cloud = "sso"; token = %q; tenant_id = %q`, credentialToken, p.ID),
		"other_project":  fmt.Sprintf(`cloud = "sso"; token = %q; tenant_name = %q`, credentialToken, other.Name),
		"other_type":     `cloud = "sso"`,
	})
	acctest.Contains(t, printed, `auth_type "v3oidcpassword"`, fmt.Sprintf(`the token is for the project %q in the domain "Default", and Keystone will not scope it to %q`, p.Name, other.Name))
	acctest.Lacks(t, printed, credentialToken, trustToken, secret)
	w.Env = append(w.Env, "OS_TOKEN="+credentialToken)
	signInProbes(t, w, map[string]string{"ok_token_for_other_type": `cloud = "sso"`})

	front := newKeystoneFront(t)
	front.Start()
	openrc := p.Workspace()
	openrc.Env = append(openrc.Env, "OS_AUTH_URL="+front.URL, "OS_AUTH_TYPE=v3samlpassword")
	acctest.Contains(t, signInProbes(t, openrc, map[string]string{"other_type": ""}), `auth_type "v3samlpassword"`)
	if attempts, _ := front.seen(); attempts != 0 {
		t.Fatalf("Keystone got %d requests from an openrc file of another type", attempts)
	}
	openrc.Env = append(openrc.Env, "OS_AUTH_TYPE=", "OS_TOKEN=dead", "OS_APPLICATION_CREDENTIAL_ID=dead", "OS_APPLICATION_CREDENTIAL_SECRET=dead")
	acctest.Contains(t, signInProbes(t, openrc, map[string]string{"no_type": ""}), "The password was not tried")
	openrc.Env = append(openrc.Env, "OS_AUTH_TYPE=password")
	tokenIssue(t, openrc, p, "--os-token=") // the command itself trips over a token here
	signInProbes(t, openrc, map[string]string{"ok_leftovers": ""})
}

func TestAccSignInHonoursTLSSettings(t *testing.T) {
	t.Parallel()
	p := acctest.NewProject(t)
	plain, mutual := newKeystoneFront(t), newKeystoneFront(t)
	mutual.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	plain.StartTLS()
	mutual.StartTLS()
	key, err := x509.MarshalPKCS8PrivateKey(plain.TLS.Certificates[0].PrivateKey)
	acctest.Must(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: plain.Certificate().Raw}))
	w := p.Workspace()
	w.WriteFile("cert.pem", certificate)
	w.WriteFile("both.pem", certificate+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	w.WriteFile("clouds.yaml", fmt.Sprintf(`clouds:
  trusted:    {auth: {auth_url: %q}, cacert: cert.pem}
  unverified: {auth: {auth_url: %[1]q}, verify: false}
  mutual:     {auth: {auth_url: %q}, cacert: cert.pem, cert: cert.pem, key: both.pem}
`, plain.URL, mutual.URL))
	acctest.Contains(t, signInProbes(t, w, map[string]string{
		"ok_cacert":      `cloud = "trusted"`,
		"ok_unverified":  `cloud = "unverified"`,
		"ok_client_pair": `cloud = "mutual"`,
		"ok_pem_text":    fmt.Sprintf(`auth_url = %q; cacert_file = file("cert.pem"); cert = file("both.pem")`, mutual.URL),
		"block_verifies": `cloud = "unverified"; insecure = false`,
		"no_client_pair": fmt.Sprintf(`auth_url = %q; cacert_file = "cert.pem"; max_retries = 0`, mutual.URL),
	}), "certificate signed by unknown authority")

	// Nodes are given the authority, and nothing else from its file.
	w.Write(`provider "heat" { cacert_file = "both.pem" }`, `resource "heat_node" "web" { name = "web" }`)
	w.Apply()
	acctest.Contains(t, w.Attr(acctest.WebNode, "agent_config"), "BEGIN CERTIFICATE")
	acctest.Lacks(t, w.Attr(acctest.WebNode, "user_data"), "PRIVATE KEY")
}

func TestAccSignInIsLazyOnceAndRenewed(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w, web := project.Workspace(), project.NewNode("web")
	front := newKeystoneFront(t)
	front.Start()
	w.Env = append(w.Env, "OS_AUTH_URL="+front.URL)
	expectAttempts := func(want int) {
		t.Helper()
		if attempts, _ := front.seen(); attempts != want {
			t.Fatalf("%d requests to Keystone, want %d", attempts, want)
		}
	}

	w.Write(`data "heat_agent" "a" {}`, `resource "heat_node" "web" { name = "unmade" }`)
	w.PlanChanges()
	expectAttempts(0)

	w.Write(`provider "heat" { password = "wrong" }`, `data "heat_node" "many" {`, "count = 5", `name = "web"`, "}")
	w.PlanFails("Keystone answered 401")
	expectAttempts(1)

	// An argument that is not known yet never falls back to the environment.
	w.Write(`resource "terraform_data" "later" {}`, `provider "heat" { tenant_id = terraform_data.later.id }`, `data "heat_node" "n" { name = "web" }`)
	w.PlanFails("the provider's arguments are not known yet (tenant_id)")
	w.Write(`provider "heat" { endpoint_overrides = { object-store = "none" } }`, `data "heat_node" "n" { name = "web" }`)
	noBucket := *w
	noBucket.Env = append(slices.Clone(w.Env), "HEAT_S3_ENDPOINT=", "HEAT_S3_BUCKET=")
	noBucket.PlanFails("no public endpoint for Swift", "heat_node and software deployments need it", "the provider's s3")
	expectAttempts(2)

	w.Write(`resource "heat_software_config" "note" {`, `name = "note"`, `config = "true"`, "inputs = { value = {} }", "}", acctest.OnServer(fmt.Sprintf("%q", web.ID), "site"))
	apply := w.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the run is listed", func() bool {
		document, err := project.Objects.Get(t.Context(), web.Container(), "document", wire.MaxDocumentBytes)
		acctest.Must(t, err)
		return strings.Contains(string(document.Body), `"name":"site"`)
	})
	expectAttempts(3)
	_, tokens := front.seen()
	_, err := acctest.AdminKeystone(t).Do(context.Background(), openstack.Request{
		Method: http.MethodDelete, Path: []string{"auth", "tokens"}, Header: map[string]string{"X-Subject-Token": tokens[len(tokens)-1]},
	})
	acctest.Must(t, err)
	acctest.Eventually(t, "the provider signs in again", func() bool { attempts, _ := front.seen(); return attempts > 3 })
	acctest.StartAgent(t, web.AgentConfig, "")
	printed, _ := apply.Wait()
	acctest.Contains(t, printed, "Apply complete")
	expectAttempts(4)
}
