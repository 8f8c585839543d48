package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"
)

// ExplainTrust is for a request that has the service make a Keystone trust. Keystone's refusal comes back as a
// 500, which would read as a fault that may pass. Any other error is returned as it is.
func (s Service) ExplainTrust(ctx context.Context, err error) error {
	if !HasStatus(err, http.StatusInternalServerError) || !s.Cloud.usesApplicationCredential(ctx) {
		return err
	}
	return fmt.Errorf("%s needs a Keystone trust, which an application credential cannot make, unless it is unrestricted and "+
		"Keystone is old enough to allow that; sign in with a password instead.\n\n%s", s.Name, err.Error())
}

// usesApplicationCredential asks the token, which may have been issued from one elsewhere.
func (c *Cloud) usesApplicationCredential(ctx context.Context) bool {
	s, err := c.session(ctx, nil)
	if err != nil {
		return false
	}
	var token struct{ Methods []string }
	reply, ok := s.client.GetAuthResult().(interface{ ExtractInto(any) error })
	return ok && reply.ExtractInto(&token) == nil && slices.Contains(token.Methods, "application_credential")
}
