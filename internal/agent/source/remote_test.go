//go:build linux

package source

import (
	"net/http"
	"testing"
	"time"
)

func TestStartByFollowsTheMachinesClock(t *testing.T) {
	store := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, test := range []struct {
		date         string
		ahead, moved time.Duration
	}{
		{store.Format(http.TimeFormat), time.Hour, time.Hour},
		{store.Format(http.TimeFormat), -time.Minute, -time.Minute},
		{store.Format(http.TimeFormat), time.Second, 0},
		{"", time.Hour, 0},
	} {
		document := Document{Runs: make([]Run, 2)}
		document.Runs[0].Delivery.StartBy = store
		document.useOwnClock(test.date, store.Add(test.ahead))
		if moved := document.Runs[0].Delivery.StartBy.Sub(store); moved != test.moved || !document.Runs[1].Delivery.StartBy.IsZero() {
			t.Errorf("%+v: moved by %s, and a run with no limit has %s", test, moved, document.Runs[1].Delivery.StartBy)
		}
	}
}
