package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// ReaderRole is Keystone's role for those who may only look.
const ReaderRole = "reader"

// onlyReads reports whether reader is all that a token has. Any other role may be one to which the cloud has given more.
func onlyReads(roles []tokens.Role) bool {
	isOther := func(role tokens.Role) bool { return !strings.EqualFold(role.Name, ReaderRole) }
	return len(roles) > 0 && !slices.ContainsFunc(roles, isOther)
}

// ReaderError is a request that a service has refused to credentials with only the reader role.
type ReaderError struct{ Err error }

func (e *ReaderError) Error() string {
	return fmt.Sprintf("the role %q, which is all that these credentials have in the project, is not enough: %v", ReaderRole, e.Err)
}
func (e *ReaderError) Unwrap() error { return e.Err }

// IsRefusedToReader reports whether err is a ReaderError.
func IsRefusedToReader(err error) bool {
	_, ok := errors.AsType[*ReaderError](err)
	return ok
}

// isRoleRefusal reports whether a service itself has turned down a token that Keystone stands by. Swift answers 403 to
// a role that it does not serve. RadosGW answers 401, as it does to a token that has expired, so the caller has renewed that.
func (s Service) isRoleRefusal(err error) bool {
	_, signingIn := errors.AsType[*SignInError](err)
	switch {
	case signingIn:
		return false
	case s.Type == ObjectStore:
		return IsStoreRefusal(err) && HasStatus(err, http.StatusUnauthorized, http.StatusForbidden)
	}
	return HasStatus(err, http.StatusForbidden)
}

// sendAsReader is sendPastRefusals for the reader role. A store that has not let it in at all is not asked again, since
// each such request would sign in anew several times.
func (s Service) sendAsReader(ctx context.Context, session *session, request Request) (Response, error) {
	shutOut := s.Cloud.shutOut.Load()
	if shutOut != nil && s.Type == ObjectStore {
		return Response{}, shutOut
	}
	response, err := s.sendWithRenewals(ctx, session, request)
	if !s.isRoleRefusal(err) {
		return response, err
	}
	refusal := &ReaderError{err}
	if HasStatus(err, http.StatusUnauthorized) && ctx.Err() == nil {
		s.Cloud.shutOut.Store(refusal)
	}
	return response, refusal
}
