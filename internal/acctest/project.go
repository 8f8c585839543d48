package acctest

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
)

// Password is the password of every user in the lab.
const Password = "lab-password"

// Project is a fresh project in the lab, with one member of the same name. All that is in it belongs to one test.
type Project struct {
	t                         testing.TB
	ID, Name, UserID, AuthURL string
	Cloud                     *openstack.Cloud
	Heat                      *heat.Client
	Swift                     *swift.Client
}

func labCloud(authURL, name string) *openstack.Cloud {
	domain := openstack.Ref{ID: "default"}
	return openstack.NewCloud(openstack.Options{MaxRetries: openstack.DefaultMaxRetries, Settings: openstack.Settings{
		AuthURL: authURL, Region: Region(), Password: Password,
		User: openstack.Ref{Name: name}, Project: openstack.Ref{Name: name}, UserDomain: domain, ProjectDomain: domain,
	}})
}

var admin struct {
	sync.Once
	cloud *openstack.Cloud
}

// AdminKeystone returns the identity API, signed in as the lab's administrator.
func AdminKeystone(t testing.TB) openstack.Service {
	address := authURL(t)
	admin.Do(func() { admin.cloud = labCloud(address, "admin") })
	return openstack.Service{Cloud: admin.cloud, Type: "identity", Name: "Keystone"}
}

// NewProject makes a project. It stays in the lab, where it can be looked at after a failure.
func NewProject(t testing.TB) *Project {
	t.Helper()
	p := &Project{t: t, Name: Name("test"), AuthURL: authURL(t)}
	keystone := AdminKeystone(t)
	call := func(request openstack.Request) {
		t.Helper()
		_, err := keystone.Do(context.Background(), request)
		Must(t, err)
	}
	var made struct {
		Project, User struct{ ID string }
		Roles         []struct{ ID string }
	}
	type body = map[string]map[string]string
	call(openstack.Request{Method: http.MethodPost, Path: []string{"projects"}, Into: &made, JSON: body{"project": {"name": p.Name, "domain_id": "default"}}})
	call(openstack.Request{Method: http.MethodPost, Path: []string{"users"}, Into: &made, JSON: body{"user": {"name": p.Name, "domain_id": "default", "password": Password}}})
	call(openstack.Request{Method: http.MethodGet, Path: []string{"roles"}, Into: &made, Query: url.Values{"name": {"member"}}})
	p.ID, p.UserID = made.Project.ID, made.User.ID
	call(openstack.Request{Method: http.MethodPut, Path: []string{"projects", p.ID, "users", p.UserID, "roles", made.Roles[0].ID}})
	p.Cloud = labCloud(p.AuthURL, p.Name)
	p.Heat, p.Swift = heat.New(p.Cloud), swift.New(p.Cloud, "")
	return p
}

// Provider returns a provider block for the project, with any further lines in it.
func (p *Project) Provider(lines ...string) string {
	return fmt.Sprintf(`
provider "heat" {
  auth_url    = %q
  region      = %q
  user_name   = %q
  tenant_name = %[3]q
  password    = %q
  domain_id   = "default"
  %s
}
`, p.AuthURL, Region(), p.Name, Password, strings.Join(lines, "\n  "))
}

// Env returns the OS_* variables for the project.
func (p *Project) Env() []string {
	return []string{
		"OS_AUTH_URL=" + p.AuthURL, "OS_IDENTITY_API_VERSION=3", "OS_REGION_NAME=" + Region(), "OS_USERNAME=" + p.Name,
		"OS_PROJECT_NAME=" + p.Name, "OS_PASSWORD=" + Password, "OS_USER_DOMAIN_ID=default", "OS_PROJECT_DOMAIN_ID=default",
	}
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
