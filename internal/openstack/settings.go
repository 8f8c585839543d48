// Package openstack signs in to a cloud and makes requests to it, with one retry rule and one waiter.
package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
)

// Defaults for Options.
const (
	DefaultMaxRetries     = 6
	DefaultRequestTimeout = 2 * time.Minute
)

// Options are what the provider block says.
type Options struct {
	Settings
	// Cloud names an entry of clouds.yaml.
	Cloud          string
	MaxRetries     int
	RequestTimeout time.Duration
	AllowCaching   bool
	UserAgent      string
	// Unknown lists the arguments that Terraform cannot give yet. With any, the cloud refuses all requests.
	Unknown []string
}

// Settings are what one source (the provider block, clouds.yaml or the environment) says about signing in.
type Settings struct {
	AuthURL, Region, Interface        string
	Token, Password, CredentialSecret string
	User, Project, Credential         Ref
	UserDomain, ProjectDomain, Domain Ref
	DefaultDomain                     string
	CACert, ClientCert, ClientKey     string
	Insecure                          *bool
	EndpointOverrides                 map[string]string
}

// Ref names something in Keystone. The two fields always come from one source, and the ID beats the name.
type Ref struct{ ID, Name string }

func (r Ref) preferID() Ref {
	if r.ID != "" {
		return Ref{ID: r.ID}
	}
	return r
}

// resolve merges the three sources: the provider block beats clouds.yaml, which beats the environment.
func (o Options) resolve(getenv func(string) string) (Settings, error) {
	environment, err := environmentSettings(getenv)
	if err != nil {
		return Settings{}, err
	}
	var file Settings
	if name := cmp.Or(o.Cloud, getenv("OS_CLOUD")); name != "" {
		if file, err = fileSettings(getenv, name, o.Region, environment.Region); err != nil {
			return Settings{}, err
		}
	}
	merged := o.over(file).over(environment)
	merged.Interface = strings.TrimSuffix(cmp.Or(merged.Interface, "public"), "URL")
	if merged.Interface != "public" && merged.Interface != "internal" && merged.Interface != "admin" {
		return Settings{}, fmt.Errorf("the endpoint type %q is not public, internal or admin", merged.Interface)
	}
	if merged.AuthURL == "" {
		return Settings{}, errors.New("no cloud is configured: set cloud or auth_url in the provider block, or OS_CLOUD or OS_AUTH_URL")
	}
	if !IsHTTPURL(merged.AuthURL) {
		return Settings{}, errors.New("auth_url must be an http:// or https:// URL with no user name in it")
	}
	return merged, nil
}

// IsHTTPURL reports whether text is an absolute http or https URL that holds no credentials.
func IsHTTPURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" && parsed.User == nil
}

// over fills what s leaves unset from a weaker source.
func (s Settings) over(weak Settings) Settings {
	// A weaker source must not switch to another way of signing in, and so to another identity.
	switch {
	case s.Token != "", s.Password != "":
		weak.Token, weak.Credential, weak.CredentialSecret = "", Ref{}, ""
	case s.Credential != Ref{}, s.CredentialSecret != "":
		weak.Token = ""
	case s.User != Ref{}:
		weak.Token, weak.Credential.ID = "", ""
	}
	if s.Domain != (Ref{}) {
		weak.UserDomain, weak.ProjectDomain = Ref{}, Ref{}
	}
	overrides := map[string]string{}
	maps.Copy(overrides, weak.EndpointOverrides)
	maps.Copy(overrides, s.EndpointOverrides)
	return Settings{
		AuthURL: cmp.Or(s.AuthURL, weak.AuthURL), Region: cmp.Or(s.Region, weak.Region), Interface: cmp.Or(s.Interface, weak.Interface),
		Token: cmp.Or(s.Token, weak.Token), Password: cmp.Or(s.Password, weak.Password),
		Credential: cmp.Or(s.Credential, weak.Credential), CredentialSecret: cmp.Or(s.CredentialSecret, weak.CredentialSecret),
		User: cmp.Or(s.User, weak.User), Project: cmp.Or(s.Project, weak.Project),
		UserDomain: cmp.Or(s.UserDomain, weak.UserDomain), ProjectDomain: cmp.Or(s.ProjectDomain, weak.ProjectDomain),
		Domain: cmp.Or(s.Domain, weak.Domain), DefaultDomain: cmp.Or(s.DefaultDomain, weak.DefaultDomain),
		CACert: cmp.Or(s.CACert, weak.CACert), ClientCert: cmp.Or(s.ClientCert, weak.ClientCert), ClientKey: cmp.Or(s.ClientKey, weak.ClientKey),
		Insecure: cmp.Or(s.Insecure, weak.Insecure), EndpointOverrides: overrides,
	}
}

func environmentSettings(getenv func(string) string) (Settings, error) {
	first := func(names ...string) string {
		for _, name := range names {
			if value := getenv("OS_" + name); value != "" {
				return value
			}
		}
		return ""
	}
	ref := func(prefix string) Ref { return Ref{first(prefix + "_ID"), first(prefix + "_NAME")} }
	settings := Settings{
		AuthURL: first("AUTH_URL"), Region: first("REGION_NAME"), Interface: first("ENDPOINT_TYPE", "INTERFACE"),
		Token: first("TOKEN", "AUTH_TOKEN"), Password: first("PASSWORD"),
		Credential: ref("APPLICATION_CREDENTIAL"), CredentialSecret: first("APPLICATION_CREDENTIAL_SECRET"),
		User:       Ref{first("USER_ID"), first("USERNAME")},
		Project:    Ref{first("TENANT_ID", "PROJECT_ID"), first("TENANT_NAME", "PROJECT_NAME")},
		UserDomain: ref("USER_DOMAIN"), ProjectDomain: ref("PROJECT_DOMAIN"), Domain: ref("DOMAIN"), DefaultDomain: first("DEFAULT_DOMAIN"),
		CACert: first("CACERT"), ClientCert: first("CERT"), ClientKey: first("KEY"),
	}
	if text := first("INSECURE"); text != "" {
		insecure, err := strconv.ParseBool(text)
		if err != nil {
			return Settings{}, fmt.Errorf("OS_INSECURE is %q; use true or false", text)
		}
		settings.Insecure = &insecure
	}
	return settings, nil
}

// authOptions picks one way of signing in: a token, else an application credential, else a password.
func (s Settings) authOptions() (*gophercloud.AuthOptions, error) {
	fallback := cmp.Or(s.Domain, Ref{ID: cmp.Or(s.DefaultDomain, "default")})
	project := s.Project.preferID()
	options := &gophercloud.AuthOptions{Scope: &gophercloud.AuthScope{ProjectID: project.ID, ProjectName: project.Name}}
	if project.Name != "" {
		domain := cmp.Or(s.ProjectDomain, fallback).preferID()
		options.Scope.DomainID, options.Scope.DomainName = domain.ID, domain.Name
	}
	if s.Token != "" {
		options.TokenID = s.Token
		return options, nil
	}
	user := s.User.preferID()
	options.UserID, options.Username = user.ID, user.Name
	if user.Name != "" {
		domain := cmp.Or(s.UserDomain, fallback).preferID()
		options.DomainID, options.DomainName = domain.ID, domain.Name
	}
	switch {
	case s.Credential != Ref{} && s.CredentialSecret == "":
		return nil, errors.New("the application credential has no secret: set application_credential_secret or OS_APPLICATION_CREDENTIAL_SECRET")
	case s.Credential.ID == "" && s.Credential.Name != "" && user == Ref{}:
		return nil, errors.New("an application credential given by name needs its user: set user_name or user_id")
	case s.Credential != Ref{}:
		options.ApplicationCredentialID, options.ApplicationCredentialName = s.Credential.ID, s.Credential.Name
		options.ApplicationCredentialSecret = s.CredentialSecret
	case s.Password == "":
		return nil, errors.New("no credentials are configured: give a password, a token or an application credential")
	case user == Ref{}:
		return nil, errors.New("the password has no user: set user_name or OS_USERNAME")
	default:
		options.Password = s.Password
	}
	return options, nil
}
