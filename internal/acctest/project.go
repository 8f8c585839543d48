package acctest

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
)

// Password is the password of every user in the lab.
const Password = "lab-password"

// Project is a fresh project in the lab, with one member of the same name. All that is in it belongs to one test.
type Project struct {
	t                         testing.TB
	ID, Name, UserID, AuthURL string
	userName                  string
	Cloud                     *openstack.Cloud
	Heat                      *heat.Client
	Swift                     *swift.Client
	// Objects is the project's store, of whichever kind.
	Objects store.Store
	// S3 is set if that is a bucket.
	S3  *bucket.Settings
	key Key
}

func labOptions(authURL, user, project string) openstack.Options {
	domain := openstack.Ref{ID: "default"}
	return openstack.Options{MaxRetries: openstack.DefaultMaxRetries, Settings: openstack.Settings{
		AuthURL: authURL, Region: Region(), Password: Password,
		User: openstack.Ref{Name: user}, Project: openstack.Ref{Name: project}, UserDomain: domain, ProjectDomain: domain,
	}}
}

// Options returns what signs in to the project, with endpoint overrides.
func (p *Project) Options(overrides map[string]string) openstack.Options {
	options := labOptions(p.AuthURL, p.userName, p.Name)
	options.EndpointOverrides = overrides
	return options
}

var admin struct {
	sync.Once
	cloud *openstack.Cloud
}

// AdminKeystone returns the identity API, signed in as the lab's administrator.
func AdminKeystone(t testing.TB) openstack.Service {
	address := authURL(t)
	admin.Do(func() { admin.cloud = openstack.NewCloud(labOptions(address, "admin", "admin")) })
	return openstack.Service{Cloud: admin.cloud, Type: "identity", Name: "Keystone"}
}

// NewProject makes a project. It stays in the lab, where it can be looked at after a failure.
func NewProject(t testing.TB) *Project {
	t.Helper()
	p := &Project{t: t, Name: Name("test"), AuthURL: authURL(t)}
	var made struct{ Project struct{ ID string } }
	p.keystone(openstack.Request{Method: http.MethodPost, Path: []string{"projects"}, Into: &made, JSON: keystoneBody{"project": {"name": p.Name, "domain_id": "default"}}})
	p.ID = made.Project.ID
	p = p.withUser(p.Name, "member")
	if Has(S3) {
		p.makeBucket()
	}
	return p
}

// As returns the project as a new user with the given roles sees it. One who is only a reader has a key that only reads.
func (p *Project) As(roles ...string) *Project {
	p.t.Helper()
	user := p.withUser(Name("user"), roles...)
	if Has(S3) && slices.Equal(roles, []string{"reader"}) {
		return user.WithKey(p.NewReadOnlyKey())
	}
	return user
}

type keystoneBody = map[string]map[string]string

func (p *Project) keystone(request openstack.Request) {
	p.t.Helper()
	_, err := AdminKeystone(p.t).Do(context.Background(), request)
	Must(p.t, err)
}

func (p Project) withUser(name string, roles ...string) *Project {
	p.t.Helper()
	var made struct {
		User  struct{ ID string }
		Roles []struct{ ID string }
	}
	p.keystone(openstack.Request{Method: http.MethodPost, Path: []string{"users"}, Into: &made, JSON: keystoneBody{"user": {"name": name, "domain_id": "default", "password": Password}}})
	p.UserID, p.userName = made.User.ID, name
	for _, role := range roles {
		p.keystone(openstack.Request{Method: http.MethodGet, Path: []string{"roles"}, Into: &made, Query: url.Values{"name": {role}}})
		p.keystone(openstack.Request{Method: http.MethodPut, Path: []string{"projects", p.ID, "users", p.UserID, "roles", made.Roles[0].ID}})
	}
	p.Cloud = openstack.NewCloud(p.Options(nil))
	p.Heat, p.Swift = heat.New(p.Cloud), swift.New(p.Cloud, "")
	p.Objects = p.NewStore()
	return &p
}

// Provider returns a provider block for the project, with any further lines in it.
func (p *Project) Provider(lines ...string) string {
	return fmt.Sprintf(`
provider "heat" {
  auth_url    = %q
  region      = %q
  user_name   = %q
  tenant_name = %q
  password    = %q
  domain_id   = "default"
  %s
  %s
}
`, p.AuthURL, Region(), p.userName, p.Name, Password, p.s3Argument(), strings.Join(lines, "\n  "))
}

// Env returns the OS_* variables for the project, and those of its bucket.
func (p *Project) Env() []string {
	return append(p.StoreEnv(),
		"OS_AUTH_URL="+p.AuthURL, "OS_IDENTITY_API_VERSION=3", "OS_REGION_NAME="+Region(), "OS_USERNAME="+p.userName,
		"OS_PROJECT_NAME="+p.Name, "OS_PASSWORD="+Password, "OS_USER_DOMAIN_ID=default", "OS_PROJECT_DOMAIN_ID=default",
	)
}

// OpenStack runs the real `openstack` command in the project, and returns its standard output. A call takes seconds.
func (p *Project) OpenStack(args ...string) string {
	p.t.Helper()
	return output(p.t, p.Env(), "openstack", args...)
}

// Do makes a raw request that must succeed, to a service type such as openstack.Orchestration.
func (p *Project) Do(serviceType string, request openstack.Request) openstack.Response {
	p.t.Helper()
	response, err := openstack.Service{Cloud: p.Cloud, Type: serviceType, Name: serviceType}.Do(context.Background(), request)
	Must(p.t, err)
	return response
}
