//go:build linux

package stock

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func serve(t *testing.T, handler http.HandlerFunc) (*web.Client, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := web.NewClient("", "test")
	if err != nil {
		t.Fatal(err)
	}
	return client, server.URL
}

func TestARefusedCFNSignalSaysWhetherItIsTooOld(t *testing.T) {
	client, base := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), http.StatusForbidden) })
	for signedAt, want := range map[string]string{
		"2020-01-01T00:00:00Z":                "CFN_SIGNAL allows 15 minutes",
		time.Now().UTC().Format(time.RFC3339): "may have been revoked",
	} {
		target := report.Target{Verb: http.MethodPost, URL: base + "/?Timestamp=" + signedAt + "&sig=SECRET"}
		err := Signals{}.Send(t.Context(), client, target, wire.Result{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s gives %v, want %q", signedAt, err, want)
		}
	}
}

func TestAnExpiredTokenIsRenewedOnce(t *testing.T) {
	signIns := 0
	client, base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v3/auth/tokens" {
			signIns++
			w.Header().Set("X-Subject-Token", fmt.Sprint(signIns))
			_, _ = fmt.Fprintf(w, `{"token": {"catalog": [{"type": "orchestration", "endpoints": [
				{"interface": "public", "region": "far", "url": "http://%[1]s/far"}, {"interface": "internal", "region": "near", "url": "http://%[1]s/internal"},
				{"interface": "public", "region": "near", "url": "http://%[1]s/near"}]}]}}`, r.Host)
		} else if r.Header.Get(web.TokenHeader) == "1" || r.URL.Path != "/near/stacks/s/1/resources/my server/metadata" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	session := heatSession{Client: client, Resource: report.StackResource{AuthURL: base + "/v2.0/", Region: "near", StackID: "s/1", Name: "my server"}}
	for i, want := range []int{http.StatusUnauthorized, 0, 0} {
		if _, err := session.Do(t.Context(), web.Request{Method: http.MethodGet, URL: "metadata"}); web.Code(err) != want || (want == 0 && err != nil) {
			t.Errorf("request %d: %v", i, err)
		}
	}
	if signIns != 2 {
		t.Errorf("signed in %d times", signIns)
	}
}
