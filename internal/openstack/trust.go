package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"
)

// ExplainTrust is for a request that has the service make a Keystone trust. Keystone's refusal comes back as a 500,
// which would read as a fault that may pass, or as a list of role ids. Any other error is returned as it is.
func (s Service) ExplainTrust(ctx context.Context, err error) error {
	failed, lacksRoles := HasStatus(err, http.StatusInternalServerError), HasType(err, "MissingCredentialError")
	if !failed && !lacksRoles {
		return err
	}
	// The token is asked, and not the settings, as it may have been issued elsewhere.
	session, signInErr := s.Cloud.session(ctx)
	switch {
	case signInErr != nil:
	case failed && slices.Contains(session.token.Methods, "application_credential"):
		return fmt.Errorf("%s needs a Keystone trust, which an application credential cannot make, unless it is unrestricted and "+
			"Keystone is old enough to allow that; sign in with a password or OpenID Connect instead.\n\n%s", s.Name, err.Error())
	case lacksRoles && session.token.User.Federation != nil:
		return fmt.Errorf("%s needs a Keystone trust, which cannot pass on roles that a federated user has only through a mapped group; "+
			"have the roles given to the user directly.\n\n%w", s.Name, err)
	}
	return err
}
