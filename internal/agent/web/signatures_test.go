package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const day = 24 * time.Hour

// datedStore gives the refusals that no real store gives on demand: those of another day. Like MinIO, it also refuses
// a URL before its date.
type datedStore struct {
	t   *testing.T
	url string
	ref *wire.TicketRef

	mutex    sync.Mutex
	ahead    time.Duration
	key      string
	ticket   []byte
	gone     bool
	requests []string
}

func newDatedStore(t *testing.T, ahead time.Duration) (*datedStore, *Client) {
	s := &datedStore{t: t, ahead: ahead, key: "first"}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url, s.ref = server.URL, wire.NewTicketRef(server.URL+"/ticket")
	s.renew()
	client, err := NewClient("", "test")
	if err == nil {
		err = client.UseTicket(*s.ref, s.url+"/document")
	}
	if err != nil {
		t.Fatal(err)
	}
	return s, client
}

func (s *datedStore) signature(method, path, date, lifetime string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(s.key+method+path+date+lifetime)))
}

func (s *datedStore) sign(method, path string, life time.Duration) string {
	first := time.Now().Add(s.ahead).UTC().Truncate(time.Second)
	return wire.SignAhead(first, first.Add(life), func(from time.Time, lifetime time.Duration) string {
		date, seconds := from.Format("20060102T150405Z"), strconv.Itoa(int(lifetime.Seconds()))
		return fmt.Sprintf("%s%s?X-Amz-Credential=key&X-Amz-Date=%s&X-Amz-Expires=%s&X-Amz-Signature=%s", s.url, path, date, seconds, s.signature(method, path, date, seconds))
	})
}

func (s *datedStore) renew(more ...wire.Grant) {
	grants := append(more, wire.Grant{Method: "GET", URL: s.sign("GET", "/document", 550*day)}, wire.Grant{Method: "PUT", URL: s.sign("PUT", "/status", 550*day)})
	s.ticket, _ = s.ref.Seal(wire.Ticket{Grants: grants})
}

func (s *datedStore) change(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
}

func (s *datedStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now, query := time.Now().Add(s.ahead), r.URL.Query()
	from, _ := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	seconds, _ := strconv.Atoi(query.Get("X-Amz-Expires"))
	inTerm := !now.Before(from) && now.Before(from.Add(time.Duration(seconds)*time.Second))
	signed := query.Get("X-Amz-Signature") == s.signature(r.Method, r.URL.Path, query.Get("X-Amz-Date"), query.Get("X-Amz-Expires"))
	status := http.StatusOK
	switch {
	case r.URL.Path != "/ticket" && (!inTerm || !signed || len(query) != 4):
		status = http.StatusForbidden
	case s.gone && r.Method == http.MethodGet:
		status = http.StatusNotFound
	}
	s.requests = append(s.requests, fmt.Sprint(r.URL.Path[1:], " ", status))
	w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
	w.WriteHeader(status)
	if r.URL.Path == "/ticket" {
		_, _ = w.Write(s.ticket)
	}
}

// expect sends a request, and checks what the store has had since the last check.
func (s *datedStore) expect(client *Client, method, address, want string) error {
	s.t.Helper()
	_, err := client.Do(s.t.Context(), Request{Method: method, URL: address, Fresh: true})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	got := strings.Join(s.requests, ", ")
	s.requests = nil
	if got != want {
		s.t.Errorf("the store had %q (%v), want %q", got, err, want)
	}
	return err
}

func TestTheSignatureFollowsTheStoresClock(t *testing.T) {
	s, client := newDatedStore(t, 0)
	document := s.url + "/document"
	_ = s.expect(client, "GET", document, "ticket 200, document 200")
	for _, ahead := range []time.Duration{400 * day, 8 * day} {
		s.change(func() { s.ahead = ahead })
		_ = s.expect(client, "GET", document, "document 403, ticket 200, document 200")
		_ = s.expect(client, "PUT", s.url+"/status?first-week&call=1", "status 200")
	}
	s.change(func() { s.ahead = 551 * day })
	err := s.expect(client, "GET", document, "document 403, ticket 200, document 403")
	if !Permanent(err) || !strings.Contains(err.Error(), "expired at") || strings.Contains(err.Error(), "X-Amz") {
		t.Errorf("an expired ticket gives %v", err)
	}
	s.change(func() { s.renew() })
	_ = s.expect(client, "GET", document, "document 403, ticket 200, document 200")
}

func TestAMachineWhoseClockIsOffGetsThrough(t *testing.T) {
	for _, ahead := range []time.Duration{-30 * day, -day, day, 30 * day} {
		s, client := newDatedStore(t, ahead)
		result := s.sign("PUT", "/result", 30*day)
		for range 29 * 4 {
			s.change(func() { s.ahead += 6 * time.Hour })
			_, documentErr := client.Do(t.Context(), Request{URL: s.url + "/document"})
			_, resultErr := client.Do(t.Context(), Request{Method: "PUT", URL: result})
			if documentErr != nil || resultErr != nil {
				t.Fatalf("with the store's clock %s ahead at first and now %s: %v, %v", ahead, s.ahead, documentErr, resultErr)
			}
		}
	}
}

func TestARunsURLOutlivesItsFirstWeekWithNoTicket(t *testing.T) {
	s, _ := newDatedStore(t, 0)
	client, _ := NewClient("", "test")
	result := s.sign("PUT", "/result", 30*day)
	s.change(func() { s.ahead = 29 * day })
	_ = s.expect(client, "PUT", result+wire.LinesWanted, "result 403, result 200")
	s.change(func() { s.ahead = 31 * day })
	if err := s.expect(client, "PUT", result, "result 403"); !Permanent(err) {
		t.Errorf("after its end it gives %v", err)
	}
}

func TestTheTicketStandsInForURLsOfAWithdrawnKey(t *testing.T) {
	s, client := newDatedStore(t, 0)
	_ = s.expect(client, "GET", s.url+"/document", "ticket 200, document 200")
	result := s.sign("PUT", "/result", 30*day)
	s.change(func() { s.key = "second" })
	if err := s.expect(client, "PUT", result, "result 403, ticket 200"); !Refused(err) || Permanent(err) {
		t.Errorf("before the renewal, the result gives %v", err)
	}
	s.change(func() { s.renew(wire.Grant{Method: "PUT", URL: s.sign("PUT", "/result", 30*day)}) })
	_ = s.expect(client, "PUT", result, "result 403, ticket 200, result 200")
	_ = s.expect(client, "GET", s.url+"/document", "document 200")

	t.Log("a URL that is newer than the ticket's still gets its try")
	s.change(func() { s.key = "third" })
	_ = s.expect(client, "PUT", s.sign("PUT", "/result", 30*day), "result 403, result 200")
}

func TestADestroyedNodeWritesNothing(t *testing.T) {
	s, client := newDatedStore(t, 0)
	document, status := s.url+"/document", s.url+"/status?first-week"
	_ = s.expect(client, "GET", document, "ticket 200, document 200")
	s.change(func() { s.gone = true })
	if err := s.expect(client, "GET", document, "document 404, ticket 404"); err == nil || !strings.Contains(err.Error(), "destroyed") {
		t.Errorf("the poll gives %v", err)
	}
	if err := s.expect(client, "PUT", status, ""); !Refused(err) {
		t.Errorf("the status gives %v", err)
	}
	s.change(func() { s.gone = false })
	_ = s.expect(client, "GET", document, "document 200")
	_ = s.expect(client, "PUT", status, "status 200")
}

func TestATicketWithABadAddressIsReadAgain(t *testing.T) {
	s, client := newDatedStore(t, 0)
	closed := httptest.NewServer(nil)
	closed.Close()
	astray := strings.Replace(s.sign("GET", "/document", 550*day), s.url, closed.URL, 1)
	s.change(func() { s.ticket, _ = s.ref.Seal(wire.Ticket{Grants: []wire.Grant{{Method: "GET", URL: astray}}}) })
	document := s.url + "/document"
	if err := s.expect(client, "GET", document, "ticket 200"); err == nil {
		t.Error("the poll reached a closed port")
	}
	s.change(func() { s.renew() })
	_ = s.expect(client, "GET", document, "ticket 200, document 200")
	_ = s.expect(client, "GET", document, "document 200")
}
