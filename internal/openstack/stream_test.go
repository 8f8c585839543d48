package openstack

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/gophercloud/gophercloud/v2"
)

// slowLink takes a byte of a body after each pause.
type slowLink struct {
	pause time.Duration
	tries int
}

func (l *slowLink) RoundTrip(request *http.Request) (*http.Response, error) {
	l.tries++
	for range request.ContentLength {
		if err := Sleep(request.Context(), l.pause); err != nil {
			return nil, err
		}
		if _, err := io.ReadFull(request.Body, make([]byte, 1)); err != nil {
			return nil, err
		}
	}
	return &http.Response{StatusCode: http.StatusCreated, Body: http.NoBody}, nil
}

func TestAStreamMayBeSlowButMustMove(t *testing.T) {
	for name, test := range map[string]struct {
		pause     time.Duration
		source    io.Reader
		wantTries int
		wantError string
	}{
		"far longer than the timeout": {50 * time.Second, strings.NewReader("0123456789"), 1, ""},
		"standing still":              {time.Hour, strings.NewReader("0123456789"), 3, "stood still for 1m0s"},
		"a source that fails":         {0, iotest.ErrReader(errors.New("bad disk")), 1, "bad disk"},
		"a source that is too short":  {0, strings.NewReader("01234"), 1, "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				link, cloud := &slowLink{pause: test.pause}, NewCloud(Options{MaxRetries: 2, RequestTimeout: time.Minute})
				cloud.current = &session{
					client:   &gophercloud.ProviderClient{HTTPClient: http.Client{Transport: loggingTransport{link}}},
					settings: Settings{EndpointOverrides: map[string]string{"test": "http://127.0.0.1"}},
				}
				stream := &Stream{Size: 10, Open: func() (io.ReadCloser, error) { return io.NopCloser(test.source), nil }}
				_, err := Service{Cloud: cloud, Type: "test", Name: "Swift"}.Do(t.Context(), Request{Method: http.MethodPut, Stream: stream})
				if link.tries != test.wantTries || (err == nil) != (test.wantError == "") || err != nil && !strings.Contains(err.Error(), test.wantError) {
					t.Errorf("after %d tries: %v", link.tries, err)
				}
			})
		})
	}
}
