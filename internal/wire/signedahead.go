package wire

import (
	"net/url"
	"strconv"
	"strings"
	"time"
)

// An S3 signature lasts seven days at most, but may be dated in the future. So a URL that must last longer is signed
// once for each of a row of terms. It is written as the URL for the first term, with the fragment
// "later=END.SIGNATURE.SIGNATURE…". A client that knows nothing of this drops the fragment, and has the first term.
const (
	// MaxTerm is the longest that one signature lasts.
	MaxTerm = 7 * 24 * time.Hour
	// termStep makes terms overlap by a day, so that a clock which is some hours off still picks a valid one.
	termStep = 6 * 24 * time.Hour

	laterMark = "#later="

	dateParameter       = "X-Amz-Date"
	lifetimeParameter   = "X-Amz-Expires"
	credentialParameter = "X-Amz-Credential"
	signatureParameter  = "X-Amz-Signature"
	dateLayout          = "20060102T150405Z"
	dayLayout           = "20060102"
)

// SignAhead returns a URL that lasts from first until end, which are whole seconds. presign signs for one term.
func SignAhead(first, end time.Time, presign func(date time.Time, lifetime time.Duration) string) string {
	var text strings.Builder
	text.WriteString(presign(first, termFrom(first, end)))
	text.WriteString(laterMark + strconv.FormatInt(end.Unix(), 10))
	for date := first; date.Add(MaxTerm).Before(end); {
		date = date.Add(termStep)
		_, signature, _ := strings.Cut(presign(date, termFrom(date, end)), signatureParameter+"=")
		signature, _, _ = strings.Cut(signature, "&")
		text.WriteString("." + signature)
	}
	return text.String()
}

func termFrom(date, end time.Time) time.Duration { return min(end.Sub(date), MaxTerm) }

// SignedAhead is a URL from SignAhead.
type SignedAhead struct {
	// End is when the last term ends.
	End time.Time
	// Signatures has one for each term.
	Signatures []string

	first   time.Time
	address url.URL
}

// ParseSignedAhead returns false for any other URL. It passes over a further fragment, such as LinesWanted.
func ParseSignedAhead(text string) (SignedAhead, bool) {
	plain, later, marked := strings.Cut(text, laterMark)
	if !marked {
		return SignedAhead{}, false
	}
	address, err := url.Parse(plain)
	if err != nil {
		return SignedAhead{}, false
	}
	later, _, _ = strings.Cut(later, "#")
	fields := strings.Split(later, ".")
	query := address.Query()
	end, endErr := strconv.ParseInt(fields[0], 10, 64)
	first, firstErr := time.Parse(dateLayout, query.Get(dateParameter))
	if endErr != nil || firstErr != nil {
		return SignedAhead{}, false
	}
	signatures := append([]string{query.Get(signatureParameter)}, fields[1:]...)
	return SignedAhead{End: time.Unix(end, 0).UTC(), Signatures: signatures, first: first, address: *address}, true
}

// At returns the plain URL for the term that best covers a time.
func (s SignedAhead) At(now time.Time) string {
	const halfOverlap = (MaxTerm - termStep) / 2
	term := int(now.Add(-halfOverlap).Sub(s.first) / termStep)
	term = min(max(term, 0), len(s.Signatures)-1)
	date := s.first.Add(time.Duration(term) * termStep)

	query := s.address.Query()
	// A credential ends in DAY/REGION/s3/aws4_request, and the key's name before that may have slashes.
	scope := strings.Split(query.Get(credentialParameter), "/")
	scope[max(len(scope)-4, 0)] = date.Format(dayLayout)
	query.Set(credentialParameter, strings.Join(scope, "/"))
	query.Set(dateParameter, date.Format(dateLayout))
	query.Set(lifetimeParameter, strconv.Itoa(int(termFrom(date, s.End).Seconds())))
	query.Set(signatureParameter, s.Signatures[term])
	s.address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return s.address.String()
}
