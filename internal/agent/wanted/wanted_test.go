//go:build linux

package wanted

import (
	"net/http"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAOneOffsTimeGoesByTheStoresClock(t *testing.T) {
	store := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	header := func(times ...time.Time) http.Header {
		header := http.Header{}
		for i, at := range times {
			header.Set([]string{"Date", "Last-Modified"}[i], at.Format(http.TimeFormat))
		}
		return header
	}
	for name, c := range map[string]struct {
		header       http.Header
		startBy, now time.Time
		want         time.Duration
	}{
		"both other clocks are wrong":   {header(store, store.Add(-20*time.Second)), store.Add(-time.Hour), store.AddDate(1, 0, 0), 40 * time.Second},
		"it is over, whatever they say": {header(store, store.Add(-90*time.Second)), store.Add(time.Hour), time.Unix(0, 0), -30 * time.Second},
		"only a date":                   {header(store), store.Add(time.Second), time.Unix(0, 0), time.Second},
		"no time at all":                {header(), store.Add(time.Second), store, time.Second},
	} {
		run := wire.Config{Inputs: []wire.Input{wire.TextInput(wire.InputTimeout, "60")}, Delivery: wire.Delivery{StartBy: c.startBy}}
		if got := timeLeft(run, c.header, c.now); got != c.want {
			t.Errorf("%s: %s left, want %s", name, got, c.want)
		}
	}
}
