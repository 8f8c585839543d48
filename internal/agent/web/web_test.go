package web

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc) (*Client, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := NewClient("", "test")
	if err != nil {
		t.Fatal(err)
	}
	return client, server.URL
}

func TestErrorsSayWhyAndHideTheURL(t *testing.T) {
	client, base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/reset":
			panic(http.ErrAbortHandler)
		case "/bad-location":
			w.Header().Set("Location", "/%zz?"+r.URL.RawQuery)
			w.WriteHeader(http.StatusFound)
		case "/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, r.URL.String())
			}
		default:
			http.Error(w, r.URL.String(), http.StatusForbidden)
		}
	})
	for address, want := range map[string]string{
		"/reset?":                           "EOF",
		"/bad-location?":                    "Location",
		"/loop?":                            "302 Found",
		"/endless?":                         "more than the limit of 100 bytes",
		"/%zz?":                             "not a valid",
		"/?temp_url_expires=1&":             "expired at 1970-01-01T00:00:01Z",
		"/?Timestamp=2020-01-01T00:00:00Z&": "CFN_SIGNAL allows 15 minutes",
	} {
		_, err := client.Do(t.Context(), Request{Method: http.MethodGet, URL: base + address + "sig=SECRET", Limit: 100})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s gives %v, want %q", address, err, want)
		}
	}
}

func TestAReplyThatStallsIsGivenUp(t *testing.T) {
	client, base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	client.patience = time.Millisecond
	if _, err := client.Do(t.Context(), Request{Method: http.MethodGet, URL: base, Limit: 100}); err == nil || !strings.Contains(err.Error(), "stopped part-way") {
		t.Errorf("got %v", err)
	}
}

func TestARedirectDoesNotPassTheSignedURLOn(t *testing.T) {
	client, base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/first" {
			http.Redirect(w, r, "/second", http.StatusFound)
		} else {
			_, _ = io.WriteString(w, "from "+r.Referer())
		}
	})
	reply, err := client.Do(t.Context(), Request{Method: http.MethodGet, URL: base + "/first?sig=SECRET", Limit: 100})
	if err != nil || string(reply.Body) != "from " {
		t.Errorf("got %q, %v", reply.Body, err)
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
		} else if r.Header.Get(tokenHeader) == "1" || r.URL.Path != "/near/stacks/s/1/resources/my server/metadata" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	session := HeatSession{Client: client, Resource: StackResource{AuthURL: base + "/v2.0/", Region: "near", StackID: "s/1", Name: "my server"}}
	for i, want := range []int{http.StatusUnauthorized, 0, 0} {
		if _, err := session.Do(t.Context(), Request{Method: http.MethodGet, URL: "metadata"}); Code(err) != want || (want == 0 && err != nil) {
			t.Errorf("request %d: %v", i, err)
		}
	}
	if signIns != 2 {
		t.Errorf("signed in %d times", signIns)
	}
}
