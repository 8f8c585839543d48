package openstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	gopherstack "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

func (c *Cloud) signIn(ctx context.Context) (*session, error) {
	if len(c.options.Unknown) > 0 {
		return nil, fmt.Errorf("%w (%s); apply what they depend on first, with -target", ErrSettingsUnknown, strings.Join(c.options.Unknown, ", "))
	}
	settings, err := c.options.resolve(os.Getenv)
	if err != nil {
		return nil, err
	}
	auth, err := settings.authOptions()
	if err != nil {
		return nil, err
	}
	s := &session{settings: settings}
	s.client, err = gopherstack.NewClient(settings.AuthURL)
	if err != nil {
		return nil, err
	}
	s.client.HTTPClient, s.authorities, err = settings.httpClient()
	if err != nil {
		return nil, err
	}
	s.client.UserAgent.Prepend(c.options.UserAgent)
	chosen := settings.method()
	switch chosen {
	case byToken:
		err = c.useToken(ctx, s, auth)
	case byClientCredentials, byAccessToken:
		auth.TokenID, err = c.federatedToken(ctx, s)
		if err == nil {
			err = c.authenticate(ctx, s, auth)
		}
	default:
		err = c.authenticate(ctx, s, auth)
	}
	if chosen != byPassword && settings.has(byPassword) && settings.AuthType == "" && HasStatus(err, http.StatusUnauthorized, http.StatusNotFound) {
		return nil, fmt.Errorf("%w\n\nThe password was not tried, as a token or an application credential comes first. Remove that, or set auth_type or OS_AUTH_TYPE to password", err)
	}
	if err != nil {
		return nil, err
	}
	return s, s.findScope()
}

// attempt repeats one step of signing in after transient faults.
func (c *Cloud) attempt(ctx context.Context, service string, step func(context.Context) error) error {
	return c.retry(ctx, func() error {
		limited, cancel := context.WithTimeout(ctx, c.options.RequestTimeout)
		defer cancel()
		return translate(service, step(limited))
	})
}

// authenticate gives the session a token. One that comes without a scope is only validated.
func (c *Cloud) authenticate(ctx context.Context, s *session, auth *gophercloud.AuthOptions) error {
	err := c.attempt(ctx, "Keystone", func(ctx context.Context) error {
		s.client.SetToken("")
		return gopherstack.AuthenticateV3(ctx, s.client, auth, gophercloud.EndpointOpts{})
	})
	if err != nil {
		return err
	}
	reply, ok := s.client.GetAuthResult().(interface{ ExtractInto(any) error })
	if !ok {
		return errors.New("the reply from Keystone holds no token")
	}
	s.token = token{}
	if err := reply.ExtractInto(&s.token); err != nil {
		return fmt.Errorf("reading the token: %w", err)
	}
	return nil
}

// useToken takes a token as it is if it has the right scope, since Keystone refuses to exchange some.
func (c *Cloud) useToken(ctx context.Context, s *session, auth *gophercloud.AuthOptions) error {
	err := c.authenticate(ctx, s, &gophercloud.AuthOptions{TokenID: auth.TokenID})
	mayNotValidate := HasStatus(err, http.StatusForbidden) && *auth.Scope != gophercloud.AuthScope{}
	if held := s.token; mayNotValidate || err == nil && !held.isFor(s.settings) {
		err = c.authenticate(ctx, s, auth)
		if held.Project != nil && HasStatus(err, http.StatusUnauthorized, http.StatusForbidden) {
			return fmt.Errorf("the token is for the project %q in the domain %q, and Keystone will not scope it to %q: %w",
				held.Project.Name, held.Project.Domain.Name, cmp.Or(auth.Scope.ProjectID, auth.Scope.ProjectName, auth.Scope.TrustID), err)
		}
	}
	if HasStatus(err, http.StatusUnauthorized, http.StatusNotFound) {
		return fmt.Errorf("the token has expired, was revoked or is not for this project; a token cannot renew itself: %w", err)
	}
	return err
}

func (s *session) findScope() error {
	if s.token.Project == nil {
		return errors.New("the credentials name no project, and a domain or system scope will not do: set tenant_name, tenant_id or OS_PROJECT_NAME")
	}
	admin := slices.ContainsFunc(s.token.Roles, func(role tokens.Role) bool { return strings.EqualFold(role.Name, "admin") })
	user := User{s.token.User.ID, s.token.User.Name, s.token.User.Domain.Name}
	s.scope = Scope{s.token.Project.ID, s.token.firstRegion(Orchestration, s.filter(Orchestration).regions), admin, onlyReads(s.token.Roles), user}
	if s.scope.Region != "" {
		return nil
	}
	switch regions := s.token.regionsOf(Orchestration); len(regions) {
	case 0:
	case 1:
		s.scope.Region = regions[0]
	default:
		return fmt.Errorf("the cloud has several regions (%s): set region or OS_REGION_NAME", strings.Join(regions, ", "))
	}
	return nil
}

// filter says which of a service's endpoints to use. With no region set, it is Heat's.
func (s *session) filter(serviceType string) endpointFilter {
	own := s.settings.services[serviceType]
	return endpointFilter{
		firstList(own.regions, []string{cmp.Or(s.settings.Region, s.scope.Region)}),
		firstList(own.interfaces, s.settings.Interfaces),
	}
}
