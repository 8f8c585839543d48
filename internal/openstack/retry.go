package openstack

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	firstRetryDelay   = 200 * time.Millisecond
	longestRetryDelay = 10 * time.Second
	longestRetryAfter = 2 * time.Minute
	// refusalRetries is low because a refusal mostly lasts, and each retry signs in again.
	refusalRetries = 3
	// statusRateLimited is Swift's own 429.
	statusRateLimited = 498
)

// ErrOutcomeUnknown is wrapped by the error for a write that failed in a way that does not show whether it took effect.
var ErrOutcomeUnknown = errors.New("the request may have taken effect, so it was not repeated")

// lastingFaults are refusals that Heat and Senlin send with status 500.
var lastingFaults = []string{"InvalidRestrictedAction", "ESchema"}

// IsTransient reports whether the same request could succeed later.
func IsTransient(err error) bool {
	if api, ok := errors.AsType[*APIError](err); ok {
		if api.Status == http.StatusInternalServerError {
			return !slices.Contains(lastingFaults, api.Type)
		}
		return HasStatus(api, http.StatusRequestTimeout, http.StatusTooManyRequests, statusRateLimited,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout)
	}
	if _, ok := errors.AsType[*ConnectionError](err); !ok {
		return false
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	refusedByTLS := operation != nil && operation.Op == "remote error"
	return !untrusted && !refusedByTLS && !errors.Is(err, http.ErrSchemeMismatch)
}

// neverArrived reports whether a transient fault shows that the service did not act on the request.
func neverArrived(err error) bool {
	operation, _ := errors.AsType[*net.OpError](err)
	return HasStatus(err, http.StatusTooManyRequests, statusRateLimited) ||
		operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect")
}

func (s Service) doWithRetries(ctx context.Context, request Request) (response Response, err error) {
	repeatable := request.Repeatable || request.Method != http.MethodPost && request.Method != http.MethodPatch
	mayHaveLanded := false
	err = s.Cloud.retry(ctx, func() error {
		if mayHaveLanded && request.Landed != nil {
			landed, err := request.Landed(ctx)
			if err != nil {
				return backoff.Permanent(fmt.Errorf("%w: %w", ErrOutcomeUnknown, err))
			}
			if landed {
				response = Response{Lost: true}
				return nil
			}
		}
		var err error
		response, err = s.sendPastRefusals(ctx, request)
		if _, signingIn := errors.AsType[*SignInError](err); signingIn {
			return backoff.Permanent(err) // signing in has had its own retries
		}
		if IsTransient(err) && !neverArrived(err) {
			mayHaveLanded = true
			if !repeatable && request.Landed == nil {
				return backoff.Permanent(fmt.Errorf("%w (%w)", err, ErrOutcomeUnknown))
			}
		}
		return err
	})
	if err != nil && mayHaveLanded && request.Landed != nil && ctx.Err() == nil {
		// The last try may have landed, or an earlier one late, which makes the last fail as a duplicate.
		if landed, _ := request.Landed(ctx); landed {
			return Response{Lost: true}, nil
		}
	}
	return response, err
}

// sendPastRefusals repeats a request whose token was refused, with a new token if there is one to be had.
// Otherwise it tries the old one again: a store also refuses a good token while it cannot reach Keystone.
func (s Service) sendPastRefusals(ctx context.Context, request Request) (Response, error) {
	session, err := s.Cloud.session(ctx)
	if err != nil {
		return Response{}, err
	}
	if session.scope.ReadOnly {
		return s.sendAsReader(ctx, session, request)
	}
	return s.sendWithRenewals(ctx, session, request)
}

func (s Service) sendWithRenewals(ctx context.Context, session *session, request Request) (Response, error) {
	response, err := s.send(ctx, session, request)
	if !HasStatus(err, http.StatusUnauthorized) {
		return response, err
	}
	var renewalErr error
	delays := &backoff.ExponentialBackOff{InitialInterval: firstRetryDelay, Multiplier: 2, MaxInterval: longestRetryDelay}
	_ = repeat(ctx, min(refusalRetries, s.Cloud.options.MaxRetries), delays, func() bool {
		if renewalErr == nil {
			session, renewalErr = s.Cloud.renew(ctx, session)
		}
		response, err = s.send(ctx, session, request)
		return HasStatus(err, http.StatusUnauthorized)
	}) // if ctx ends, the refusal is still the better explanation
	if renewalErr != nil && HasStatus(err, http.StatusUnauthorized) {
		return Response{}, renewalErr
	}
	return response, err
}

// retry repeats attempt after transient faults, unless it wraps them in backoff.Permanent. It returns the last fault.
func (c *Cloud) retry(ctx context.Context, attempt func() error) (fault error) {
	delays := &atLeast{BackOff: &backoff.ExponentialBackOff{InitialInterval: firstRetryDelay, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: longestRetryDelay}}
	stopped := repeat(ctx, c.options.MaxRetries, delays, func() bool {
		fault = attempt()
		if permanent, ok := errors.AsType[*backoff.PermanentError](fault); ok {
			fault = permanent.Err
			return false
		}
		delays.shortest = retryAfter(fault)
		return IsTransient(fault)
	})
	if stopped != nil && !errors.Is(fault, stopped) {
		return fmt.Errorf("%w (%w)", fault, stopped)
	}
	return fault
}

var errTryAgain = errors.New("try again")

// repeat calls attempt until it asks for no more or the retries are used up. It fails only if ctx ends before that.
func repeat(ctx context.Context, retries int, delays backoff.BackOff, attempt func() (again bool)) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if attempt() {
			return struct{}{}, errTryAgain
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(uint(max(retries, 0))+1), backoff.WithMaxElapsedTime(0))
	if err == nil || errors.Is(err, errTryAgain) {
		return nil
	}
	return ctx.Err()
}

// atLeast honours Retry-After. The library's RetryAfterError would also shorten a delay, and start the delays anew.
type atLeast struct {
	backoff.BackOff
	shortest time.Duration
}

func (a *atLeast) NextBackOff() time.Duration { return max(a.BackOff.NextBackOff(), a.shortest) }

func retryAfter(err error) time.Duration {
	api, ok := errors.AsType[*APIError](err)
	if !ok {
		return 0
	}
	if seconds, err := strconv.ParseInt(api.retryAfter, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	if when, err := http.ParseTime(api.retryAfter); err == nil {
		return min(time.Until(when), longestRetryAfter)
	}
	return 0
}
