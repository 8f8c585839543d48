//go:build acceptance

package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	clientSecret = "hunter2+/ %:~"
	accessToken  = "hunter2.access.token"
)

// newFederation returns the URL of an identity provider that also does the job of Apache's OpenID Connect module in front
// of the lab's Keystone: it checks the access token and passes a claim on. Keystone maps that by the given local rules.
func newFederation(t *testing.T, name, localRules string) string {
	for _, put := range [][2]string{
		{"identity_providers/" + name, `{"identity_provider": {"enabled": true, "domain_id": "default"}}`},
		{"mappings/" + name, `{"mapping": {"rules": [{"remote": [{"type": "HTTP_OIDC_SUB"}], "local": [{"user": {"name": "{0}"}}, ` + localRules + `]}]}}`},
		{"identity_providers/" + name + "/protocols/mapped", fmt.Sprintf(`{"protocol": {"mapping_id": %q}}`, name)},
	} {
		_, err := acctest.AdminKeystone(t).Do(t.Context(), openstack.Request{Method: http.MethodPut, Path: strings.Split("OS-FEDERATION/"+put[0], "/"), Body: []byte(put[1])})
		acctest.Must(t, err)
	}
	keystone, routes := newKeystoneFront(t).Config.Handler, http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	routes.Handle("/", keystone)
	routes.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"token_endpoint": "%s/token", "grant_types_supported": ["client_credentials"]}`, server.URL)
	})
	routes.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		switch {
		case id != "ci" || secret != clientSecret || r.PostFormValue("grant_type") != "client_credentials":
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = fmt.Fprintf(w, `{"error": "invalid_client", "error_description": "%s is wrong"}`, secret)
		case r.PostFormValue("scope") == "openid id":
			_, _ = fmt.Fprintf(w, `{"access_token": "opaque", "id_token": %q}`, accessToken)
		default:
			_, _ = fmt.Fprintf(w, `{"access_token": %q, "expires_in": 300}`, accessToken)
		}
	})
	routes.HandleFunc("POST /v3/OS-FEDERATION/", func(w http.ResponseWriter, r *http.Request) {
		if given := r.Header.Get("Authorization"); given != "Bearer "+accessToken {
			http.Error(w, "refused: "+given, http.StatusUnauthorized)
			return
		}
		r.Header.Set("Oidc-Sub", name)
		keystone.ServeHTTP(w, r)
	})
	return server.URL
}

const emptyStack = `resource "heat_stack" "app" {
  name     = "app"
  template = "heat_template_version: 2018-08-31"
}`

func TestAccSignInByOpenIDConnect(t *testing.T) {
	t.Parallel()
	p, name := acctest.NewProject(t), acctest.Name("idp")
	address := newFederation(t, name, fmt.Sprintf(`{"projects": [{"name": %q, "roles": [{"name": "member"}]}]}`, p.Name))
	w := acctest.NewWorkspace(t, "OS_REGION_NAME="+acctest.Region())
	log := filepath.Join(w.Dir, "log")
	w.Env = append(w.Env, "TF_LOG_PROVIDER=TRACE", "TF_LOG_PATH="+log)
	w.WriteFile("clouds.yaml", strings.NewReplacer("$URL", address, "$IDP", name, "$PROJECT", p.Name, "$SECRET", clientSecret).Replace(`clouds:
  client: &client
    auth_type: v3oidcclientcredentials
    auth:
      auth_url: $URL/v3
      identity_provider: $IDP
      protocol: mapped
      client_id: ci
      client_secret: "$SECRET"
      discovery_endpoint: $URL/.well-known/openid-configuration
      project_name: $PROJECT
      project_domain_id: default
  id_token: {<<: *client, access_token_endpoint: "$URL/token", openid_scope: openid id, access_token_type: id_token}
  wrong_secret: {<<: *client, client_secret: hunter2-wrong}
  wrong_protocol: {<<: *client, protocol: saml2}
  wrong_discovery: {<<: *client, discovery_endpoint: "$URL/v3"}
  expired: {<<: *client, auth_type: v3oidcaccesstoken, access_token: hunter2-expired}
`))
	tokenIssue(t, w, p, "--os-cloud=client")
	blocks := map[string]string{}
	for _, alias := range []string{"ok_client", "ok_id_token", "wrong_secret", "wrong_protocol", "wrong_discovery", "expired"} {
		blocks[alias] = fmt.Sprintf("cloud = %q", strings.TrimPrefix(alias, "ok_"))
	}
	printed := signInProbes(t, w, blocks)
	acctest.Contains(t, printed, "the identity provider answered 401: invalid_client: (sensitive) is wrong", `and protocol "saml2"`,
		"names no token_endpoint", "an access token cannot renew itself")

	// An openrc file, with a password left over. Unlike an application credential, this can make the trust for a stack.
	w.Env = append(w.Env, "OS_AUTH_TYPE=v3oidcaccesstoken", "OS_AUTH_URL="+address+"/v3", "OS_IDENTITY_PROVIDER="+name, "OS_PROTOCOL=mapped",
		"OS_ACCESS_TOKEN="+accessToken, "OS_PROJECT_ID="+p.ID, "OS_PASSWORD=hunter2")
	tokenIssue(t, w, p)
	w.Write(emptyStack)
	w.Apply()
	w.Expect("heat_stack.app", "project_id", p.ID)
	w.Destroy()
	logged, err := os.ReadFile(log)
	acctest.Must(t, err)
	acctest.Contains(t, string(logged), "OS-FEDERATION")
	acctest.Lacks(t, printed+string(logged), "hunter2")
}

func TestAccStackWithRolesFromAMappedGroup(t *testing.T) {
	t.Parallel()
	p, name := acctest.NewProject(t), acctest.Name("idp")
	var made struct {
		Group struct{ ID string }
		Roles []struct{ ID string }
	}
	keystone := func(request openstack.Request) {
		_, err := acctest.AdminKeystone(t).Do(t.Context(), request)
		acctest.Must(t, err)
	}
	keystone(openstack.Request{Method: http.MethodPost, Path: []string{"groups"}, Into: &made, Body: fmt.Appendf(nil, `{"group": {"name": %q}}`, name)})
	keystone(openstack.Request{Method: http.MethodGet, Path: []string{"roles"}, Into: &made, Query: map[string][]string{"name": {"member"}}})
	keystone(openstack.Request{Method: http.MethodPut, Path: []string{"projects", p.ID, "groups", made.Group.ID, "roles", made.Roles[0].ID}})
	w := acctest.NewWorkspace(t, "OS_AUTH_URL="+newFederation(t, name, fmt.Sprintf(`{"group": {"id": %q}}`, made.Group.ID)), "OS_REGION_NAME="+acctest.Region(),
		"OS_AUTH_TYPE=v3oidcaccesstoken", "OS_IDENTITY_PROVIDER="+name, "OS_PROTOCOL=mapped", "OS_ACCESS_TOKEN="+accessToken, "OS_PROJECT_ID="+p.ID)
	w.Write(`provider "heat" { max_retries = 0 }`, emptyStack)
	w.ApplyFails("a mapped group")
}
