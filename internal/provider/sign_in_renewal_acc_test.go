//go:build acceptance

package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// frontOf returns the address of a proxy that lets edit change each request.
func frontOf(t *testing.T, address string, edit func(*http.Request)) string {
	target, err := url.Parse(address)
	acctest.Must(t, err)
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		edit(r.Out)
	}})
	t.Cleanup(front.Close)
	return front.URL
}

func TestAccAnApplyOutlivesItsAccessToken(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI) // it has the store refuse a token
	project, name := acctest.NewProject(t), acctest.Name("idp")
	federation := newFederation(t, name, fmt.Sprintf(`{"projects": [{"name": %q, "roles": [{"name": "member"}]}]}`, project.Name))
	var expired, renewalRefused atomic.Bool
	keystone := frontOf(t, federation, func(r *http.Request) {
		if expired.Load() && r.Header.Get("Authorization") != "" {
			r.Header.Set("Authorization", "Bearer expired")
			renewalRefused.Store(true)
		}
	})
	// At the first write the access token expires, and the store answers 401, as when it cannot reach Keystone.
	store := frontOf(t, fmt.Sprintf("http://127.0.0.1:%d", acctest.StorePort(t)), func(r *http.Request) {
		if r.Method != http.MethodPut {
			return
		}
		wasExpired := expired.Swap(true)
		if !wasExpired {
			r.Header.Set("X-Auth-Token", "unknown")
		}
	})
	w := acctest.NewWorkspace(t, "OS_AUTH_TYPE=v3oidcaccesstoken", "OS_AUTH_URL="+keystone+"/v3", "OS_IDENTITY_PROVIDER="+name,
		"OS_PROTOCOL=mapped", "OS_ACCESS_TOKEN="+accessToken, "OS_PROJECT_ID="+project.ID, "OS_REGION_NAME="+acctest.Region())
	w.Write(fmt.Sprintf(`provider "heat" { endpoint_overrides = { object-store = %q } }`, store+project.AccountPath()), acctest.WebNodeBlock)
	acctest.Contains(t, w.Apply(), "1 added")
	if !renewalRefused.Load() {
		t.Fatal("the provider never tried the expired access token")
	}
}
