package openstack

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
)

// refuseSignIn gives the service's cloud a Keystone that answers every request with a status, and counts them.
func refuseSignIn(t *testing.T, service Service, status int) *atomic.Int32 {
	var attempts atomic.Int32
	keystone := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		attempts.Add(1)
		w.WriteHeader(status)
	}))
	t.Cleanup(keystone.Close)
	service.Cloud.options.Settings = Settings{AuthURL: keystone.URL + "/v3", User: Ref{ID: "user"}, Password: "secret", Project: Ref{ID: "project"}}
	return &attempts
}

func TestATokenThatCannotBeRenewedIsStillUsed(t *testing.T) {
	for name, test := range map[string]struct {
		keystoneStatus, refusals int
		wantAttempts             int32
	}{
		"the credentials have expired": {http.StatusUnauthorized, 1, 1},
		"several refusals in a row":    {http.StatusUnauthorized, 3, 1},
		"Keystone is down":             {http.StatusServiceUnavailable, 3, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service, _ := faultyService(t, "", slices.Repeat([]int{http.StatusUnauthorized}, test.refusals)...)
			attempts := refuseSignIn(t, service, test.keystoneStatus)
			for range 2 {
				if _, err := service.Do(t.Context(), Request{Method: http.MethodPost}); err != nil {
					t.Fatal(err)
				}
			}
			if attempts.Load() != test.wantAttempts {
				t.Errorf("%d attempts to sign in, want %d", attempts.Load(), test.wantAttempts)
			}
		})
	}
}

func TestATokenThatStaysRefusedSaysWhyItWasNotRenewed(t *testing.T) {
	t.Parallel()
	service, _ := faultyService(t, "", slices.Repeat([]int{http.StatusUnauthorized}, 100)...)
	attempts := refuseSignIn(t, service, http.StatusUnauthorized)
	for range 2 {
		_, err := service.Do(t.Context(), Request{Method: http.MethodGet})
		if _, signingIn := errors.AsType[*SignInError](err); !signingIn {
			t.Errorf("got %v", err)
		}
	}
	if attempts.Load() != 1 {
		t.Errorf("the refused credentials were tried %d times", attempts.Load())
	}
}
