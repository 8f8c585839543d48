package openstack

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gophercloud/gophercloud/v2"
)

const hangUp = 0

// faultyService answers with each status in turn, then with 200.
func faultyService(t *testing.T, body string, statuses ...int) (Service, *atomic.Int32) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close") // or Go itself repeats a request on a reused connection
		if call := int(calls.Add(1)); call <= len(statuses) && statuses[call-1] == hangUp {
			panic(http.ErrAbortHandler)
		} else if call <= len(statuses) {
			w.WriteHeader(statuses[call-1])
		}
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(server.Close)
	cloud := NewCloud(Options{MaxRetries: 2})
	cloud.current = &session{client: &gophercloud.ProviderClient{}, settings: Settings{EndpointOverrides: map[string]string{"test": server.URL}}}
	return Service{Cloud: cloud, Type: "test", Name: "Heat"}, &calls
}

func TestOnlySafeRequestsAreRepeated(t *testing.T) {
	landed := func(answer bool) func(context.Context) (bool, error) {
		return func(context.Context) (bool, error) { return answer, nil }
	}
	for name, test := range map[string]struct {
		request   Request
		body      string
		statuses  []int
		wantCalls int32
		wantOK    bool
	}{
		"GET after 503 and a reset":  {Request{Method: "GET"}, "", []int{503, hangUp}, 3, true},
		"GET gives up":               {Request{Method: "GET"}, "", []int{502, 502, 502}, 3, false},
		"GET after 404":              {Request{Method: "GET"}, "", []int{404}, 1, false},
		"DELETE refused with a 500":  {Request{Method: "DELETE"}, `{"error":{"type":"InvalidRestrictedAction"}}`, []int{500}, 1, false},
		"POST after 429":             {Request{Method: "POST"}, "", []int{429}, 2, true},
		"POST after 503":             {Request{Method: "POST"}, "", []int{503}, 1, false},
		"POST after a reset":         {Request{Method: "POST"}, "", []int{hangUp}, 1, false},
		"POST that landed":           {Request{Method: "POST", Landed: landed(true)}, "", []int{hangUp}, 1, true},
		"POST that did not land":     {Request{Method: "POST", Landed: landed(false)}, "", []int{hangUp}, 2, true},
		"POST that may be repeated":  {Request{Method: "POST", Repeatable: true}, "", []int{504}, 2, true},
		"a reply beyond its limit":   {Request{Method: "GET", MaxReplyBytes: 3}, "four", nil, 1, false},
		"a path that would climb up": {Request{Method: "DELETE", Path: []string{"stacks", ".."}}, "", nil, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service, calls := faultyService(t, test.body, test.statuses...)
			if _, err := service.Do(t.Context(), test.request); (err == nil) != test.wantOK || calls.Load() != test.wantCalls {
				t.Errorf("%d calls and error %v; want %d calls and success %t", calls.Load(), err, test.wantCalls, test.wantOK)
			}
		})
	}
}

func TestOnlyTheServiceItselfSaysThatAnObjectIsGone(t *testing.T) {
	for body, want := range map[string]bool{`{"error":{"type":"NotFound"}}`: true, "<h1>nginx: not found</h1>": false} {
		service, _ := faultyService(t, body, http.StatusNotFound)
		if _, err := service.Do(t.Context(), Request{Method: "GET"}); IsNotFound(err) != want {
			t.Errorf("IsNotFound(%v) is not %t", err, want)
		}
	}
}

func TestFaultsLoseTracebacksAndRows(t *testing.T) {
	for _, body := range []string{
		`{"error":{"type":"RemoteError","message":"Data too long [SQL: INSERT hunter2]"}}`,
		`{"error":{"type":"ValueError","message":"Data too long\nTraceback (most recent call last): hunter2"}}`,
		"<html><h1>Data too</h1>\n<p>long</p></html>",
	} {
		if _, message := readFault([]byte(body)); message != "Data too long" {
			t.Errorf("%s gives %q", body, message)
		}
	}
}

// The clock in these tests is simulated.
func TestRetryAfterIsHonouredUpToALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for header, want := range map[string]time.Duration{"7": 7 * time.Second, "86400": longestRetryAfter} {
			start := time.Now()
			_ = NewCloud(Options{MaxRetries: 1}).retry(t.Context(), func() error { return &APIError{Status: 429, retryAfter: header} })
			if waited := time.Since(start); waited != want {
				t.Errorf("Retry-After %s: waited %s", header, waited)
			}
		}
	})
}

func TestRetriesEndOnlyWithTheirCountOrTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, busy := 0, &APIError{Status: 503, retryAfter: "120"}
		attempt := func() error { calls++; return busy }
		cloud := NewCloud(Options{MaxRetries: 20})
		if err := cloud.retry(t.Context(), attempt); calls != 21 || err.Error() != busy.Error() {
			t.Errorf("40 minutes of faults: %d calls, %v", calls, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := cloud.retry(ctx, attempt); calls != 22 || !errors.Is(err, busy) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a timeout: %d calls, %v", calls, err)
		}
	})
}

func TestWaitStartsFastBacksOffAndEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
		defer cancel()
		var checks []time.Time
		err := Wait(ctx, func(context.Context) (bool, error) {
			checks = append(checks, time.Now())
			return false, &APIError{Service: "Swift", Status: 503, Message: "busy"}
		})
		first, last := checks[1].Sub(checks[0]), checks[len(checks)-1].Sub(checks[len(checks)-2])
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "busy") || first != shortestPause || last != longestPause {
			t.Errorf("error %v, pauses from %s to %s", err, first, last)
		}
		extended, stop := Overtime(ctx)
		defer stop()
		start := time.Now()
		if <-extended.Done(); time.Since(start) != overtimeLimit {
			t.Errorf("the overtime lasted %s", time.Since(start))
		}
	})
}

func TestAnEndedContextIsNamedOnce(t *testing.T) {
	service, _ := faultyService(t, "")
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	_, err := service.Do(ctx, Request{Method: "GET"})
	if !errors.Is(err, context.DeadlineExceeded) || strings.Count(err.Error(), context.DeadlineExceeded.Error()) != 1 {
		t.Errorf("got %v", err)
	}
}
