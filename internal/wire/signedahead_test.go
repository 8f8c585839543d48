package wire_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAURLSignedAheadHasAValidTermAtEveryHour(t *testing.T) {
	const day = 24 * time.Hour
	first := time.Date(2027, time.December, 30, 0, 0, 0, 0, time.UTC)
	for _, life := range []time.Duration{time.Second, 7 * day, 7*day + time.Second, 13 * day, 61 * day, 550 * day} {
		end := first.Add(life)
		terms := map[string][2]time.Time{}
		text := wire.SignAhead(first, end, func(date time.Time, lifetime time.Duration) string {
			query := url.Values{
				"X-Amz-Credential": {"a/key/" + date.Format("20060102") + "/region/s3/aws4_request"},
				"X-Amz-Date":       {date.Format("20060102T150405Z")}, "X-Amz-Expires": {fmt.Sprint(int(lifetime.Seconds()))},
			}.Encode()
			signed := fmt.Sprintf("https://s3.invalid/bucket/a%%3Fb?%s&X-Amz-Signature=%x", query, sha256.Sum256([]byte(query)))
			terms[signed] = [2]time.Time{date, date.Add(lifetime)}
			if lifetime > wire.MaxTerm || lifetime <= 0 || date.Add(lifetime).After(end) {
				t.Errorf("a URL for %s has a term of %s from %s", life, lifetime, date)
			}
			return signed
		})
		ahead, ok := wire.ParseSignedAhead(text + wire.LinesWanted)
		plain, _, _ := strings.Cut(text, "#")
		if !ok || !ahead.End.Equal(end) || ahead.At(first) != plain {
			t.Fatalf("a URL for %s is read as %+v (%t)", life, ahead, ok)
		}
		for now := first; now.Before(end); now = now.Add(time.Hour) {
			for _, clockError := range []time.Duration{-11 * time.Hour, 0, 11 * time.Hour} {
				term, signed := terms[ahead.At(now.Add(clockError))]
				if !signed || now.Before(term[0]) || !now.Before(term[1]) {
					t.Fatalf("at %s, with a clock off by %s, a URL for %s has the term %v", now, clockError, life, term)
				}
			}
		}
	}
}

func TestOtherURLsAreNotTakenForSignedAhead(t *testing.T) {
	for _, text := range []string{"", "https://swift.invalid/o?temp_url_sig=1#lines", "https://mirror.invalid/?X-Amz-Date=20270101T000000Z", "https://a.invalid/#later=soon", "%#later=1"} {
		if _, ok := wire.ParseSignedAhead(text); ok {
			t.Errorf("%q is taken for one", text)
		}
	}
}

func TestATicketOpensOnlyUnchangedAndWithItsKey(t *testing.T) {
	ref := wire.NewTicketRef("https://s3.invalid/ticket")
	grant := wire.Grant{Method: "GET", URL: "https://s3.invalid/document?secret"}
	sealed, err := ref.Seal(wire.Ticket{Format: wire.TicketFormat, Grants: []wire.Grant{grant}})
	if err != nil || bytes.Contains(sealed, []byte("secret")) {
		t.Fatalf("the ticket is sealed as %q (%v)", sealed, err)
	}
	opened, err := ref.Open(sealed)
	if err != nil || opened.Grants[0] != grant {
		t.Fatalf("it opens as %+v (%v)", opened, err)
	}
	if _, err := wire.NewTicketRef(ref.URL).Open(sealed); !errors.Is(err, wire.ErrBadTicket) {
		t.Errorf("another key gives %v", err)
	}
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 1
		_, changedErr := ref.Open(changed)
		_, cutErr := ref.Open(sealed[:i])
		if !errors.Is(changedErr, wire.ErrBadTicket) || !errors.Is(cutErr, wire.ErrBadTicket) {
			t.Fatalf("a change at byte %d gives %v, and a cut there %v", i, changedErr, cutErr)
		}
	}
	newer, _ := ref.Seal(wire.Ticket{Format: wire.TicketFormat + 1})
	if _, err := ref.Open(newer); err == nil || errors.Is(err, wire.ErrBadTicket) {
		t.Errorf("a newer format gives %v", err)
	}
}
