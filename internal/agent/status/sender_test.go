//go:build linux

package status

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestTheStatusIsSentWhenItChangesOrGrowsOld(t *testing.T) {
	var puts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { puts.Add(1) }))
	defer server.Close()
	client, err := web.NewClient("", "test")
	if err != nil {
		t.Fatal(err)
	}
	sender := NewSender(client, activity.NewRecorder(t.TempDir(), slog.New(slog.DiscardHandler), activity.Agent{}), wire.Status{})
	if err := sender.Announce(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		name   string
		change func()
		want   int32
	}{
		{"no URL", func() {}, 0},
		{"a URL", func() { sender.SetURL(server.URL) }, 1},
		{"no change", func() {}, 0},
		{"a run", func() { sender.SetRunning("a") }, 1},
		{"time", func() { sender.acceptedAt = sender.acceptedAt.Add(-wire.StatusInterval * 4 / 5) }, 1},
		{"another URL", func() { sender.SetURL(server.URL + "/new") }, 1},
	} {
		step.change()
		err := sender.Flush(t.Context())
		if got := puts.Swap(0); got != step.want || err != nil {
			t.Errorf("%s: sent %d times, want %d: %v", step.name, got, step.want, err)
		}
	}
}

func TestDriftLeavesAStatusWithinItsLimit(t *testing.T) {
	full := wire.Status{Hostname: strings.Repeat("h", 30_000), Drift: map[string]wire.Drift{}}
	for i := range 100 {
		full.Drift[fmt.Sprint(i)] = wire.Drift{RunID: "run", Text: strings.Repeat("/etc/shop.conf: content changed\n", 20)}
	}
	fitted := fit(full)
	if size := len(wire.Encode(fitted)); size > wire.MaxStatusBytes || len(fitted.Drift) != 100 {
		t.Errorf("the status has %d bytes and %d deployments", size, len(fitted.Drift))
	}
}
