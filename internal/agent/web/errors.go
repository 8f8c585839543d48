package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"
)

// ErrBadURL is the error for a URL that no request can go to.
var ErrBadURL = errors.New("the URL is not a valid http or https URL")

// ErrTooLarge is wrapped by the error for a reply that is longer than its request allows.
var ErrTooLarge = errors.New("sent more than the limit")

// CheckURL returns ErrBadURL or nil.
func CheckURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return ErrBadURL
	}
	return nil
}

// query finds what is left of a URL that net/http quotes in a message, such as a bad Location.
var query = regexp.MustCompile(`\?[^\s"]+`)

func withoutURL(host string, err error) error {
	wrapper, ok := errors.AsType[*url.Error](err)
	if ok {
		err = wrapper.Err
	}
	return fmt.Errorf("reaching %s: %s", host, query.ReplaceAllString(err.Error(), ""))
}

// StatusError is an answer with a status that is no success. It omits the body, in which servers repeat the URL.
type StatusError struct {
	Host string
	Code int
	// DeniedAt is the server's time, if the status is 401 or 403.
	DeniedAt time.Time
	// ExpiredAt is set when the server refused a signed URL that its own clock puts past its end.
	ExpiredAt time.Time
	// Hint is a likely cause, which a caller who knows more about the URL may set.
	Hint       string
	RetryAfter time.Duration
	// serverTime is zero if the reply has no date.
	serverTime time.Time
}

func newStatusError(target *url.URL, response *http.Response) *StatusError {
	failure := &StatusError{Host: target.Host, Code: response.StatusCode}
	seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	if err == nil {
		failure.RetryAfter = min(time.Duration(seconds)*time.Second, time.Minute)
	}
	failure.serverTime, _ = http.ParseTime(response.Header.Get("Date"))
	if failure.Code != http.StatusUnauthorized && failure.Code != http.StatusForbidden {
		return failure
	}
	now := failure.serverTime
	if now.IsZero() {
		now = time.Now()
	}
	end, err := strconv.ParseInt(target.Query().Get("temp_url_expires"), 10, 64)
	if err == nil && end <= now.Unix() {
		failure.ExpiredAt = time.Unix(end, 0).UTC()
	}
	failure.DeniedAt = now
	return failure
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.Host, e.Code, http.StatusText(e.Code))
	switch {
	case !e.ExpiredAt.IsZero():
		return text + ": the signed URL expired at " + e.ExpiredAt.Format(time.RFC3339)
	case e.Hint != "":
		return text + ": " + e.Hint
	case e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden: // Swift answers 401, and RadosGW 403
		return text + ": the URL or credential may have been revoked"
	}
	return text
}

// Code returns the HTTP status behind err, or 0.
func Code(err error) int {
	failure, ok := errors.AsType[*StatusError](err)
	if ok {
		return failure.Code
	}
	return 0
}

// Permanent reports whether the same request can never succeed.
func Permanent(err error) bool {
	failure, ok := errors.AsType[*StatusError](err)
	return errors.Is(err, ErrBadURL) || ok && !failure.ExpiredAt.IsZero()
}

// Refused reports whether the server turned the request down, as opposed to being unreachable, broken or busy.
func Refused(err error) bool {
	code := Code(err)
	const swiftRateLimited = 498
	return code/100 == 4 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests && code != swiftRateLimited
}

// RetryAfter returns the pause that the server asked for, or 0.
func RetryAfter(err error) time.Duration {
	failure, ok := errors.AsType[*StatusError](err)
	if ok {
		return failure.RetryAfter
	}
	return 0
}
