package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
)

// CutSuffix ends a service's message or reason that has been cut short.
const CutSuffix = " [cut]"

const longestMessage = 4000

// ErrReplyTooLarge means that a reply was longer than its request allowed.
var ErrReplyTooLarge = errors.New("the reply is too large")

// APIError is a service's refusal or failure.
type APIError struct {
	Service, Method, URL string
	Status               int
	// Type is Heat's or Senlin's name for the error, such as "StackExists".
	Type      string
	Message   string
	RequestID string

	retryAfter string
	// fromSwift is set by Swift's own header, as its errors have no type.
	fromSwift bool
	// outside is set for a service that knows nothing of Keystone's roles.
	outside bool
}

func (e *APIError) Error() string {
	return fmt.Sprintf("%s answered %s: %s", e.Service, strings.TrimSpace(fmt.Sprint(e.Status, " ", e.Type)), e.Message)
}

// ConnectionError is a request that got no whole reply.
type ConnectionError struct {
	Service string
	Err     error
}

func (e *ConnectionError) Error() string {
	return fmt.Sprintf("no reply from %s: %v", e.Service, e.Err)
}
func (e *ConnectionError) Unwrap() error { return e.Err }

// SignInError is a failure to get a token. Its status says nothing about the object that was asked for.
type SignInError struct{ Err error }

func (e *SignInError) Error() string { return "signing in: " + e.Err.Error() }
func (e *SignInError) Unwrap() error { return e.Err }

// RewordedError replaces an error's text, and keeps its causes.
type RewordedError struct {
	Text string
	Err  error
}

func (e *RewordedError) Error() string { return e.Text }
func (e *RewordedError) Unwrap() error { return e.Err }

// TooLargeError is a request that was not sent because the service would refuse it.
type TooLargeError struct {
	Service     string
	Size, Limit int
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the request takes %d bytes as JSON, and %s accepts %d", e.Size, e.Service, e.Limit)
}

// LimitError is a write that was refused because the project holds as many objects of some kind as it may.
type LimitError struct {
	// Advice names the limit, and says how to get below it.
	Advice string
	Err    error
}

func (e *LimitError) Error() string { return fmt.Sprintf("%v\n\n%s", e.Err, e.Advice) }
func (e *LimitError) Unwrap() error { return e.Err }

// IsLimit reports whether err is a LimitError.
func IsLimit(err error) bool {
	_, ok := errors.AsType[*LimitError](err)
	return ok
}

// MissingServiceError is a service that the cloud's catalog lacks.
type MissingServiceError struct {
	service                           Service
	catalogType, availability, region string
	regions                           []string
}

func (e *MissingServiceError) Error() string {
	message := fmt.Sprintf("the cloud's catalog has no %s endpoint for %s (service type %q)", e.availability, e.service.Name, e.catalogType)
	if e.region != "" {
		message += fmt.Sprintf(" in region %q", e.region)
	}
	message += "; " + e.service.NeededBy
	if len(e.regions) > 0 {
		message += ". Check region and endpoint_type: the service is listed in " + strings.Join(e.regions, ", ")
	}
	return message
}

// HasStatus reports whether err is an APIError with one of the statuses.
func HasStatus(err error, statuses ...int) bool {
	api, ok := errors.AsType[*APIError](err)
	return ok && slices.Contains(statuses, api.Status)
}

// HasType reports whether err is an APIError of one of Heat's or Senlin's error types.
func HasType(err error, types ...string) bool {
	api, ok := errors.AsType[*APIError](err)
	return ok && slices.Contains(types, api.Type)
}

// IsNotFound reports whether the service itself said that the object does not exist.
// Any other 404 comes from a proxy or a wrong endpoint, and must not make Terraform forget what exists.
func IsNotFound(err error) bool {
	api, ok := errors.AsType[*APIError](err)
	_, signingIn := errors.AsType[*SignInError](err)
	return ok && !signingIn && api.Status == http.StatusNotFound && (api.fromSwift || api.Type != "")
}

// IsStoreRefusal reports whether the object store itself turned a request down, and not something in front of it.
func IsStoreRefusal(err error) bool {
	api, ok := errors.AsType[*APIError](err)
	return ok && api.fromSwift && !IsTransient(api)
}

// isFromSwift holds for RadosGW's Swift API too.
func isFromSwift(header http.Header) bool { return header.Get("X-Trans-Id") != "" }

// IgnoreNotFound is for deletes: what is already gone counts as deleted.
func IgnoreNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

// translate turns gophercloud's errors into ours.
func translate(service string, err error) error {
	if reply, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		api := &APIError{
			Service: service, Method: reply.Method, URL: reply.URL, Status: reply.Actual,
			RequestID: requestID(reply.ResponseHeader), retryAfter: reply.ResponseHeader.Get("Retry-After"),
			fromSwift: service == "Swift" && isFromSwift(reply.ResponseHeader),
		}
		api.Type, api.Message = readFault(reply.Body)
		if location := reply.ResponseHeader.Get("Location"); location != "" {
			api.Message = "redirected to " + location
		}
		api.Message = cmp.Or(api.Message, http.StatusText(api.Status))
		return api
	}
	if _, ok := errors.AsType[*url.Error](err); ok || isBrokenReply(err) {
		return &ConnectionError{service, err}
	}
	return err
}

// isBrokenReply is for the replies that gophercloud reads itself, such as a token.
func isBrokenReply(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded)
}

var markup = regexp.MustCompile(`<[^>]*>`)

func codeIn(raw json.RawMessage) (code string) {
	_ = json.Unmarshal(raw, &code)
	return code
}

func readFault(body []byte) (kind, message string) {
	var fault struct {
		Explanation string
		// Code is RadosGW's only word on an error. Heat's is a number.
		Code  json.RawMessage
		Error struct{ Type, Message string }
	}
	if json.Unmarshal(body, &fault) == nil {
		// A traceback can hold the request's values.
		message, _, _ = strings.Cut(cmp.Or(fault.Error.Message, fault.Explanation, codeIn(fault.Code)), "\nTraceback (most recent call last)")
	} else {
		message = strings.Join(strings.Fields(markup.ReplaceAllString(string(body), " ")), " ")
	}
	if fault.Error.Type == "RemoteError" { // a database error quotes the whole row
		message, _, _ = strings.Cut(message, "[SQL:")
	}
	if len(message) > longestMessage {
		message = strings.ToValidUTF8(message[:longestMessage], "") + CutSuffix
	}
	return fault.Error.Type, strings.TrimSpace(message)
}
