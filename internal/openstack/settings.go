// Package openstack signs in to a cloud and makes requests to it, with one retry rule and one waiter.
package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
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
	AuthURL, AuthType, Region string
	// Interfaces are the catalog's, such as "public", the preferred one first.
	Interfaces                        []string
	Token, Password, CredentialSecret string
	User, Project, Credential         Ref
	UserDomain, ProjectDomain, Domain Ref
	DefaultDomain                     Ref
	CACert, ClientCert, ClientKey     string
	Insecure                          *bool
	EndpointOverrides                 map[string]string

	trustID string
	oidc    oidcSettings
	// services holds, by service type, what clouds.yaml says in place of Region and Interfaces.
	services map[string]endpointFilter
}

// endpointFilter picks an endpoint from the catalog. Each list has the preferred value first.
type endpointFilter struct{ regions, interfaces []string }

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
	name := cmp.Or(o.Cloud, getenv("OS_CLOUD"))
	if name != "" {
		file, err = fileSettings(getenv, name, o.Region, environment.Region)
		if err != nil {
			return Settings{}, err
		}
	}
	merged := o.over(file).over(environment)
	if merged.AuthURL == "" && name != "" {
		return Settings{}, fmt.Errorf("cloud %q has no auth_url under \"auth:\"; check its spelling and indentation", name)
	} else if merged.AuthURL == "" {
		return Settings{}, errors.New("no cloud is configured: set cloud or auth_url in the provider block, or OS_CLOUD or OS_AUTH_URL")
	}
	merged.AuthURL, err = fillRegion(merged.AuthURL, merged.Region)
	if err != nil {
		return Settings{}, fmt.Errorf("auth_url %w", err)
	}
	if !IsHTTPURL(merged.AuthURL) {
		return Settings{}, errors.New("auth_url must be an http:// or https:// URL with no user name in it")
	}
	if merged.Interfaces, err = interfaceNames(firstList(merged.Interfaces, []string{"public"})); err != nil {
		return Settings{}, err
	}
	for serviceType, own := range merged.services {
		own.interfaces, err = interfaceNames(own.interfaces)
		if err != nil {
			return Settings{}, err
		}
		merged.services[serviceType] = own
	}
	return merged, nil
}

var placeholder = regexp.MustCompile(`\{\w*\}`)

// fillRegion fills in a URL that serves all regions of a cloud, as the public profiles have.
func fillRegion(address, region string) (string, error) {
	for _, found := range placeholder.FindAllString(address, -1) {
		if found != "{region_name}" {
			return "", fmt.Errorf("holds %s, and only {region_name} is filled in", found)
		} else if region == "" {
			return "", errors.New("holds {region_name}: set region or OS_REGION_NAME")
		}
	}
	return strings.ReplaceAll(address, "{region_name}", url.PathEscape(region)), nil
}

func interfaceNames(written []string) (names []string, err error) {
	for _, name := range written {
		name = strings.TrimSuffix(name, "URL")
		if name != "public" && name != "internal" && name != "admin" {
			return nil, fmt.Errorf("the endpoint type %q is not public, internal or admin", name)
		}
		names = append(names, name)
	}
	return names, nil
}

// firstList is cmp.Or for lists.
func firstList(preferred, other []string) []string {
	if len(preferred) > 0 {
		return preferred
	}
	return other
}

// splitList reads values that are separated by commas.
func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// IsHTTPURL reports whether text is an absolute http or https URL that holds no credentials.
func IsHTTPURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" && parsed.User == nil
}

// over fills what s leaves unset from a weaker source.
func (s Settings) over(weak Settings) Settings {
	s, weak = dropRivalCredentials(s, weak)
	if s.trustID != "" {
		weak.Project = Ref{}
	}
	if s.Domain != (Ref{}) {
		weak.UserDomain, weak.ProjectDomain = Ref{}, Ref{}
	}
	overrides := map[string]string{}
	maps.Copy(overrides, weak.EndpointOverrides)
	maps.Copy(overrides, s.EndpointOverrides)
	// A service's own region or interface still serves if the catalog has nothing for the stronger source's.
	services := map[string]endpointFilter{}
	for serviceType, own := range weak.services {
		if len(own.regions) > 0 && s.Region != "" {
			own.regions = slices.Concat([]string{s.Region}, own.regions)
		}
		if len(own.interfaces) > 0 {
			own.interfaces = slices.Concat(s.Interfaces, own.interfaces)
		}
		services[serviceType] = own
	}
	maps.Copy(services, s.services)
	return Settings{
		AuthURL: cmp.Or(s.AuthURL, weak.AuthURL), AuthType: cmp.Or(s.AuthType, weak.AuthType),
		Region: cmp.Or(s.Region, weak.Region), Interfaces: firstList(s.Interfaces, weak.Interfaces), services: services,
		trustID: cmp.Or(s.trustID, weak.trustID), oidc: s.oidc.over(weak.oidc),
		Token: cmp.Or(s.Token, weak.Token), Password: cmp.Or(s.Password, weak.Password),
		Credential: cmp.Or(s.Credential, weak.Credential), CredentialSecret: cmp.Or(s.CredentialSecret, weak.CredentialSecret),
		User: cmp.Or(s.User, weak.User), Project: cmp.Or(s.Project, weak.Project),
		UserDomain: cmp.Or(s.UserDomain, weak.UserDomain), ProjectDomain: cmp.Or(s.ProjectDomain, weak.ProjectDomain),
		Domain: cmp.Or(s.Domain, weak.Domain), DefaultDomain: cmp.Or(s.DefaultDomain, weak.DefaultDomain),
		CACert: cmp.Or(s.CACert, weak.CACert), ClientCert: cmp.Or(s.ClientCert, weak.ClientCert), ClientKey: cmp.Or(s.ClientKey, weak.ClientKey),
		Insecure: cmp.Or(s.Insecure, weak.Insecure), EndpointOverrides: overrides,
	}
}

// lookup returns the first of the named settings that has a value. The names are those of clouds.yaml.
type lookup func(names ...string) string

// authSettings reads what has the same name under "auth:" in clouds.yaml and, after OS_, in the environment.
func authSettings(first lookup) Settings {
	ref := func(prefix string) Ref { return Ref{first(prefix + "_id"), first(prefix + "_name")} }
	return Settings{
		AuthURL: first("auth_url"), Token: first("token", "auth_token"), Password: first("password"),
		Credential: ref("application_credential"), CredentialSecret: first("application_credential_secret"),
		User: Ref{first("user_id"), first("username", "user_name")}, Project: cmp.Or(ref("project"), ref("tenant")), trustID: first("trust_id"),
		UserDomain: ref("user_domain"), ProjectDomain: ref("project_domain"), Domain: ref("domain"),
		DefaultDomain: Ref{first("default_domain", "default_domain_id"), first("default_domain_name")},
		oidc: oidcSettings{
			identityProvider: first("identity_provider"), protocol: first("protocol"), accessToken: strings.TrimSpace(first("access_token")),
			clientID: first("client_id"), clientSecret: first("client_secret"), scope: first("openid_scope"),
			tokenURL: first("access_token_endpoint"), discoveryURL: first("discovery_endpoint"), tokenField: first("access_token_type"),
		},
	}
}

func environmentSettings(getenv func(string) string) (Settings, error) {
	first := func(names ...string) string {
		for _, name := range names {
			if value := getenv("OS_" + strings.ToUpper(name)); value != "" {
				return value
			}
		}
		return ""
	}
	settings := authSettings(first)
	settings.Project = Ref{first("tenant_id", "project_id"), first("tenant_name", "project_name")} // the openstack provider's order
	settings.AuthType, settings.Region, settings.Interfaces = first("auth_type"), first("region_name"), splitList(first("endpoint_type", "interface"))
	settings.CACert, settings.ClientCert, settings.ClientKey = first("cacert"), first("cert"), first("key")
	if text := first("insecure"); text != "" {
		insecure, err := strconv.ParseBool(text)
		if err != nil {
			return Settings{}, fmt.Errorf("OS_INSECURE is %q; use true or false", text)
		}
		settings.Insecure = &insecure
	}
	return settings, nil
}
