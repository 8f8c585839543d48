package openstack

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// resolveEntry resolves with a cloud entry in flow style, or with none.
func resolveEntry(t *testing.T, block Settings, entry, env string) (Settings, error) {
	if entry != "" {
		env += " CLOUD=c"
	}
	return Options{Settings: block}.resolve(environment(settingsHome(t, "clouds: {c: {"+entry+"}}"), "AUTH_URL=http://k "+env))
}

// sentToKeystone names the credentials that would be used, or the refusal.
func sentToKeystone(settings Settings) string {
	auth, err := settings.authOptions()
	switch {
	case err != nil:
		return err.Error()
	case settings.method() == byClientCredentials:
		return "client " + settings.oidc.clientSecret + " at " + cmp.Or(settings.oidc.tokenURL, settings.oidc.discoveryURL) + auth.Password
	case settings.method() == byAccessToken:
		return "access " + settings.oidc.accessToken + auth.Password
	}
	return strings.Join(strings.Fields(fmt.Sprintln("sends", auth.TokenID, auth.ApplicationCredentialSecret, auth.Password, auth.Scope.TrustID)), " ") + "."
}

func TestWhichCredentialsAreUsed(t *testing.T) {
	const (
		password   = " USERNAME=u PASSWORD=env-password"
		leftovers  = " TOKEN=env-token APPLICATION_CREDENTIAL_ID=i APPLICATION_CREDENTIAL_SECRET=env-secret"
		federation = " IDENTITY_PROVIDER=i PROTOCOL=openid ACCESS_TOKEN=env-access CLIENT_ID=c CLIENT_SECRET=env-client ACCESS_TOKEN_ENDPOINT=http://env"
		sso        = "auth_type: v3oidcpassword, auth: {username: u, password: file-password}"
		refused    = `auth_type "v3oidcpassword" (from`
	)
	user := Ref{Name: "u"}
	for _, test := range []struct {
		block            Settings
		entry, env, want string
	}{
		{env: password + leftovers, want: "sends env-token."},
		{env: "AUTH_TYPE=password" + password + leftovers, want: "sends env-password."},
		{env: "AUTH_TYPE=v3password" + password + leftovers, want: "sends env-password."},
		{env: "AUTH_TYPE=v3applicationcredential" + password + leftovers, want: "sends env-secret."},
		{env: "AUTH_TYPE=v3token" + password + leftovers, want: "sends env-token."},
		{env: "AUTH_TYPE=password TOKEN=env-token", want: "sends env-token."},
		{env: "AUTH_TYPE=v3oidcaccesstoken" + password + leftovers + federation, want: "access env-access"},
		{env: "AUTH_TYPE=v3oidcclientcredentials" + password + leftovers + federation, want: "client env-client at http://env"},
		{env: "AUTH_TYPE=v3oidcaccesstoken PROTOCOL=p" + password, want: `auth_type "v3oidcaccesstoken" needs identity_provider (OS_IDENTITY_PROVIDER), access_token (`},
		{env: "AUTH_TYPE=v3oidcclientcredentials" + federation + " ACCESS_TOKEN_ENDPOINT=idp", want: `auth_type "v3oidcclientcredentials" needs an http`},
		{env: "AUTH_TYPE=v3oidcpassword" + password, want: refused},
		{env: "AUTH_TYPE=v3multifactor" + password, want: `auth_type "v3multifactor"`},
		{env: "AUTH_TYPE=v3oidcpassword" + password + leftovers, want: "sends env-token."},
		{env: "TRUST_ID=trust" + password, want: "sends env-password trust."},

		{entry: "auth_type: password", env: password + leftovers, want: "sends env-password."},
		{entry: "auth_type: v3applicationcredential, password: old", env: password + leftovers, want: "sends env-secret."},
		{entry: "auth_type: token, username: u", env: password + leftovers, want: "sends env-token."},
		{entry: "username: u", env: leftovers, want: `no credentials are configured for the user "u"`},
		{entry: "username: u", env: "AUTH_TYPE=v3oidcaccesstoken" + password + federation, want: `no credentials are configured for the user "u"`},
		{entry: "username: u, password: flat, auth: {password: nested}", env: "AUTH_TYPE=token" + leftovers, want: "sends flat."},
		{entry: "auth-type: password, token: old, auth: {user-name: u, password: 0123}", want: "sends 0123."},
		{entry: "trust_id: trust", env: "PROJECT_ID=p" + password, want: "sends env-password trust."},
		{entry: "auth_type: v3oidcclientcredentials, discovery_endpoint: 'http://file'", env: password + leftovers + federation, want: "client env-client at http://file"},
		{entry: "auth_type: password, username: u", env: "AUTH_TYPE=v3oidcpassword" + password, want: refused},
		{entry: "username: u", env: "AUTH_TYPE=v3oidcpassword" + password, want: refused},
		{entry: "username: u, password: file-password", env: "AUTH_TYPE=v3oidcpassword" + password, want: "sends file-password."},
		{entry: sso, env: "AUTH_TYPE=password" + password, want: refused},
		{entry: sso, env: "TOKEN=env-token", want: "sends env-token."},
		{entry: sso, env: "AUTH_TYPE=v3applicationcredential" + leftovers, want: "sends env-secret."},

		{block: Settings{Token: "typed"}, entry: sso, want: "sends typed."},
		{block: Settings{Token: "typed"}, env: "AUTH_TYPE=password" + password, want: "sends typed."},
		{block: Settings{Token: "typed"}, env: "AUTH_TYPE=v3oidcaccesstoken" + federation, want: "sends typed."},
		{block: Settings{Password: "typed"}, entry: sso, env: password, want: refused},
		{block: Settings{Password: "typed"}, env: "AUTH_TYPE=v3oidcpassword" + password, want: refused},
		{block: Settings{Password: "typed"}, env: "AUTH_TYPE=token" + password + leftovers, want: "sends typed."},
		{block: Settings{User: user, Password: "typed"}, entry: sso, env: leftovers, want: "sends typed."},
		{block: Settings{User: user}, entry: sso, env: password, want: refused},
		{block: Settings{User: user}, entry: "auth_type: v3oidcaccesstoken, password: file-password", want: `no credentials are configured for the user "u"`},
		{block: Settings{Credential: Ref{ID: "i"}, CredentialSecret: "typed"}, env: "AUTH_TYPE=password" + password, want: "sends typed."},
	} {
		settings, err := resolveEntry(t, test.block, test.entry, test.env)
		if got := sentToKeystone(settings); err != nil || !strings.HasPrefix(got, test.want) || strings.Contains(strings.TrimPrefix(got, test.want), "-password") {
			t.Errorf("block %+v, entry {%s}, environment %q:\ngot %s (%v), want %s", test.block, test.entry, test.env, got, err, test.want)
		}
	}
}

func TestWhichEndpointsAreUsed(t *testing.T) {
	held := token{Project: &tokens.Project{}}
	for serviceType, places := range map[string]string{Orchestration: "a/public a/internal b/public", ObjectStore: "b/public c/public c/internal"} {
		entry := tokens.CatalogEntry{Type: serviceType}
		for place := range strings.FieldsSeq(places) {
			region, kind, _ := strings.Cut(place, "/")
			entry.Endpoints = append(entry.Endpoints, tokens.Endpoint{Region: region, Interface: kind, URL: place})
		}
		held.Catalog = append(held.Catalog, entry)
	}
	for _, test := range []struct{ blockRegion, entry, want string }{ // Keystone, the recorded region, Heat, Swift
		{"", "region_name: a, object_store_region_name: c", "http://k a a/public c/public"},
		{"", "region_name: c, orchestration_region_name: a, object_store_interface: internalURL", "http://k a a/public c/internal"},
		{"", "orchestration_region_name: b", "http://k b b/public b/public"},
		{"", "region_name: b, object_store_region_name: a", "http://k b b/public "},
		{"", "regions: [a, b], object-store-region-name: b, interface: [internal, public]", "http://k a a/internal b/public"},
		{"", "region_name: 'b,a', auth: {auth_url: 'http://{region_name}.k'}", "http://b.k b b/public b/public"},
		{"", "region_name: [b, a], object_store_endpoint_override: 'http://{region_name}.s'", "http://k b b/public http://b.s"},
		{"a", "region_name: b, object_store_region_name: c, auth_url: 'http://{region_name}.k'", "http://a.k a a/public c/public"},
		{"b", "orchestration_region_name: a, object_store_region_name: c", "http://k b b/public b/public"},
	} {
		settings, err := resolveEntry(t, Settings{Region: test.blockRegion}, test.entry, "")
		s := &session{settings: settings, token: held}
		err = cmp.Or(err, s.findScope())
		heat, _ := Service{Type: Orchestration}.endpoint(s)
		swift, _ := Service{Type: ObjectStore}.endpoint(s)
		if got := strings.Join([]string{settings.AuthURL, s.scope.Region, heat, swift}, " "); err != nil || got != test.want {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

func TestATokenIsKeptOnlyForItsOwnScope(t *testing.T) {
	held := token{Project: &tokens.Project{ID: "1", Name: "web", Domain: tokens.Domain{ID: "2", Name: "corp"}}}
	for env, want := range map[string]bool{
		"": true, "PROJECT_ID=1 PROJECT_NAME=db": true, "PROJECT_NAME=Web": true, "PROJECT_NAME=web PROJECT_DOMAIN_NAME=corp": true,
		"PROJECT_ID=3 PROJECT_NAME=web": false, "PROJECT_NAME=db": false, "PROJECT_NAME=web DOMAIN_ID=default": false, "TRUST_ID=4": false,
	} {
		if settings, err := environmentSettings(environment("", env)); err != nil || held.isFor(settings) != want {
			t.Errorf("%q: want %t (%v)", env, want, err)
		}
	}
}

func TestFaultsInCloudsYAMLAreExplained(t *testing.T) {
	const top = "clouds:\n  c:\n    auth:\n"
	for text, want := range map[string]string{
		top + "\tpassword: hunter2\n":                      "line 4: not valid YAML: found character that cannot start any token; indent with spaces",
		top + "      a: b\n     password: hunter2\n":       "line 5: not valid YAML",
		top + "      password: *hunter2\n":                 "line 4: not valid YAML: a value that starts with *",
		top + "      password: !hunter2\n":                 "line 4: password must be a string, and is a YAML tag; put it in quotes",
		top + "      password: {hunter2}\n":                "line 4: password must be a string, and is a mapping",
		top + "      password: hunter2\xe9\n":              "line 4: the text is not UTF-8",
		top + "      password:hunter2\n":                   "line 4: auth must be a mapping",
		top + "      auth_uri: http://k\n":                 `cloud "c" has no auth_url`,
		top + "      auth_url: http://{region_name}.k\n":   "holds {region_name}: set region",
		top + "      auth_url: http://{zone}.k\n":          "holds {zone}",
		top + "    verify: hunter2\n":                      "line 4: verify must be true or false",
		"```yaml\n" + top + "```\n":                        "remove the Markdown fence",
		"clouds:\n\u00a0 c:\n\u00a0   password: hunter2\n": "no-break space",
		"clouds: {}\n---\n" + top:                          "line 2: a second YAML document",
		"a: &a [*a]\n":                                     "contains itself",
	} {
		_, err := Options{Cloud: "c"}.resolve(environment(settingsHome(t, text), ""))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestOtherFormsOfCloudsYAML(t *testing.T) {
	for name, text := range map[string]string{
		"clouds.json": "{\n\t\"clouds\": {\"c\":{\"auth\":{\"auth_url\":\"http:\\/\\/k\"}, \"verify\": \"/ca.pem\"}}\n}",
		"clouds.yml":  "---\nclouds:\n  other: {password: !vault x}\n  c: {auth_url: old, auth_url: 'http://k', verify: yes, cacert: /ca.pem}\n---\n",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Options{Cloud: "c"}.resolve(environment("", "CLIENT_CONFIG_FILE="+filepath.Join(dir, "missing")))
		if err != nil || got.AuthURL != "http://k" || got.CACert != "/ca.pem" || *got.Insecure {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}
