package openstack

import (
	"cmp"
	"context"
	"encoding/pem"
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

// Service types, as the catalog names them.
const (
	Orchestration = "orchestration"
	ObjectStore   = "object-store"
	Clustering    = "clustering"
)

// ErrSettingsUnknown means that the provider block depends on values that only an apply can give.
// Plan-time checks that need the cloud are put off when they see it.
var ErrSettingsUnknown = errors.New("the provider's arguments are not known yet")

// Cloud is one project of one cloud. It reads its settings and signs in on first use.
type Cloud struct {
	options Options
	// signingIn guards the fields below. It is a channel so that a cancelled caller can stop waiting for it.
	signingIn chan struct{}
	current   *session
	refusal   error
}

// Scope says where objects live.
type Scope struct {
	ProjectID, Region string
	// Admin is set for the admin role, to which services show the objects of other projects too.
	Admin bool
}

// session is one token and what came with it. It never changes.
type session struct {
	client      *gophercloud.ProviderClient
	settings    Settings
	authorities []byte
	catalog     []tokens.CatalogEntry
	scope       Scope
}

// NewCloud makes no request and reads no file.
func NewCloud(options Options) *Cloud {
	options.RequestTimeout = cmp.Or(options.RequestTimeout, DefaultRequestTimeout)
	return &Cloud{options: options, signingIn: make(chan struct{}, 1)}
}

// Scope returns the project and region that the credentials lead to.
func (c *Cloud) Scope(ctx context.Context) (Scope, error) {
	s, err := c.session(ctx, nil)
	if err != nil {
		return Scope{}, err
	}
	return s.scope, nil
}

// Authorities returns the certificates of the configured CA setting, and nothing else that its file may hold.
func (c *Cloud) Authorities(ctx context.Context) (string, error) {
	s, err := c.session(ctx, nil)
	if err != nil {
		return "", err
	}
	var certificates strings.Builder
	for block, rest := pem.Decode(s.authorities); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates.Write(pem.EncodeToMemory(block))
		}
	}
	return certificates.String(), nil
}

// session returns the current session, after signing in if there is none or it is the expired one.
func (c *Cloud) session(ctx context.Context, expired *session) (*session, error) {
	select {
	case c.signingIn <- struct{}{}:
		defer func() { <-c.signingIn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c.refusal != nil {
		return nil, c.refusal
	}
	if c.current == nil || c.current == expired {
		fresh, err := c.signIn(ctx)
		if err != nil {
			// Trying a wrong password once for each resource could lock the account.
			if HasStatus(err, http.StatusUnauthorized) {
				c.refusal = &SignInError{err}
			}
			return nil, &SignInError{err}
		}
		c.current = fresh
	}
	return c.current, nil
}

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
	if s.client, err = gopherstack.NewClient(settings.AuthURL); err != nil {
		return nil, err
	}
	if s.client.HTTPClient, s.authorities, err = settings.httpClient(); err != nil {
		return nil, err
	}
	s.client.UserAgent.Prepend(c.options.UserAgent)
	err = c.retry(ctx, func() error {
		attempt, cancel := context.WithTimeout(ctx, c.options.RequestTimeout)
		defer cancel()
		return translate("Keystone", gopherstack.AuthenticateV3(attempt, s.client, auth, gophercloud.EndpointOpts{}))
	})
	if settings.Token != "" && HasStatus(err, http.StatusUnauthorized, http.StatusNotFound) {
		return nil, fmt.Errorf("the token has expired, was revoked or is not for this project; only a password or an application credential can renew itself: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return s, s.readToken()
}

func (s *session) readToken() error {
	token, ok := s.client.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
		ExtractServiceCatalog() (*tokens.ServiceCatalog, error)
		ExtractRoles() ([]tokens.Role, error)
	})
	if !ok {
		return errors.New("the reply from Keystone holds no token")
	}
	project, projectErr := token.ExtractProject()
	catalog, catalogErr := token.ExtractServiceCatalog()
	roles, rolesErr := token.ExtractRoles()
	if err := cmp.Or(projectErr, catalogErr, rolesErr); err != nil {
		return fmt.Errorf("reading the token: %w", err)
	}
	if project == nil {
		return errors.New("the credentials name no project: set tenant_name, tenant_id or OS_PROJECT_NAME")
	}
	admin := slices.ContainsFunc(roles, func(role tokens.Role) bool { return strings.EqualFold(role.Name, "admin") })
	s.catalog, s.scope = catalog.Entries, Scope{project.ID, s.settings.Region, admin}
	if s.scope.Region != "" {
		return nil
	}
	switch regions := s.regionsOf(Orchestration); len(regions) {
	case 0:
	case 1:
		s.scope.Region = regions[0]
	default:
		return fmt.Errorf("the cloud has several regions (%s): set region or OS_REGION_NAME", strings.Join(regions, ", "))
	}
	return nil
}

func (s *session) regionsOf(serviceType string) []string {
	var regions []string
	for _, entry := range s.catalog {
		for _, endpoint := range entry.Endpoints {
			if entry.Type == serviceType {
				regions = append(regions, cmp.Or(endpoint.RegionID, endpoint.Region))
			}
		}
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

// catalogURL returns "" if the catalog has no such endpoint in the session's region.
func (s *session) catalogURL(serviceType, availability string) string {
	for _, entry := range s.catalog {
		for _, endpoint := range entry.Endpoints {
			inRegion := s.scope.Region == "" || s.scope.Region == endpoint.RegionID || s.scope.Region == endpoint.Region
			if entry.Type == serviceType && endpoint.Interface == availability && inRegion {
				return strings.TrimRight(endpoint.URL, "/")
			}
		}
	}
	return ""
}
