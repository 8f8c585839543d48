package web

import (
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
		"/reset?":               "EOF",
		"/bad-location?":        "Location",
		"/loop?":                "302 Found",
		"/endless?":             "more than the limit of 100 bytes",
		"/%zz?":                 "not a valid",
		"/?temp_url_expires=1&": "expired at 1970-01-01T00:00:01Z",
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
	client.idleTimeout = time.Millisecond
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
