//go:build linux

package agent

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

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
	sender := newStatusSender(client, newActivityRecorder(Options{StateDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}, ""), wire.Status{})
	for _, step := range []struct {
		name   string
		change func()
		want   int32
	}{
		{"no URL", func() {}, 0},
		{"a URL", func() { sender.update(server.URL, func(*wire.Status) {}) }, 1},
		{"no change", func() {}, 0},
		{"a run", func() { sender.setRunning("a") }, 1},
		{"time", func() { sender.acceptedAt = sender.acceptedAt.Add(-wire.StatusInterval * 4 / 5) }, 1},
		{"another URL", func() { sender.update(server.URL+"/new", func(*wire.Status) {}) }, 1},
	} {
		step.change()
		err := sender.flush(t.Context())
		if got := puts.Swap(0); got != step.want || err != nil {
			t.Errorf("%s: sent %d times, want %d: %v", step.name, got, step.want, err)
		}
	}
}
