package openstack

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
)

const testClouds = `
clouds:
  prod:
    profile: acme
    cacert: ~/ca.pem
    verify: false
    interface: internalURL
    regions:
      - east
      - name: west
        values: {auth: {project_name: western}, orchestration_endpoint_override: "https://heat.west"}
    auth: {username: filed, project_name: 0123, user_domain_name: users, project_domain_id: projects}
  sso: {auth_type: v3oidcpassword, auth: {auth_url: "https://k", scopes: openid}}
  odd: {auth: {password: [hunter2]}, verify: hunter2}
  lost: {profile: nowhere}
`

func settingsHome(t *testing.T, clouds string) string {
	home := t.TempDir()
	dir := filepath.Join(home, ".config", "openstack")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clouds.yaml":        clouds,
		"secure.yml":         "clouds: {prod: {auth: {password: secured}}}",
		"clouds-public.yaml": "public-clouds: {acme: {auth: {auth_url: 'https://acme/v3', username: public}}}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func environment(home, assignments string) func(string) string {
	values := map[string]string{"HOME": home}
	for assignment := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		values["OS_"+name] = value
	}
	return func(name string) string { return values[name] }
}

func TestBlockBeatsFileBeatsEnvironment(t *testing.T) {
	home := settingsHome(t, testClouds)
	type scope = gophercloud.AuthScope
	for name, test := range map[string]struct {
		block Options
		env   string
		want  gophercloud.AuthOptions
	}{
		"environment alone": {
			env:  "AUTH_URL=http://k USERNAME=u PASSWORD=p PROJECT_NAME=n USER_DOMAIN_NAME=d",
			want: gophercloud.AuthOptions{Username: "u", Password: "p", DomainName: "d", Scope: &scope{ProjectName: "n", DomainID: "default"}},
		},
		"ids beat names": {
			env:  "AUTH_URL=http://k USERNAME=u USER_ID=ui PASSWORD=p PROJECT_NAME=n TENANT_ID=pi DOMAIN_NAME=d",
			want: gophercloud.AuthOptions{UserID: "ui", Password: "p", Scope: &scope{ProjectID: "pi"}},
		},
		"file beats another identity in the environment": {
			env:  "CLOUD=prod TOKEN=t USER_ID=ui PROJECT_ID=pi PASSWORD=p",
			want: gophercloud.AuthOptions{Username: "filed", Password: "secured", DomainName: "users", Scope: &scope{ProjectName: "0123", DomainID: "projects"}},
		},
		"block beats file, and picks the region's values": {
			block: Options{Cloud: "prod", Settings: Settings{Password: "typed", Region: "west", Domain: Ref{Name: "all"}}},
			want:  gophercloud.AuthOptions{Username: "filed", Password: "typed", DomainName: "all", Scope: &scope{ProjectName: "western", DomainName: "all"}},
		},
		"a token drops the user": {
			block: Options{Settings: Settings{Token: "t"}}, env: "AUTH_URL=http://k USERNAME=u PASSWORD=p PROJECT_ID=pi",
			want: gophercloud.AuthOptions{TokenID: "t", Scope: &scope{ProjectID: "pi"}},
		},
		"an application credential beats a weaker token and password": {
			block: Options{Settings: Settings{Credential: Ref{ID: "c"}}}, env: "AUTH_URL=http://k TOKEN=t PASSWORD=p APPLICATION_CREDENTIAL_SECRET=s",
			want: gophercloud.AuthOptions{ApplicationCredentialID: "c", ApplicationCredentialSecret: "s", Scope: &scope{}},
		},
	} {
		settings, err := test.block.resolve(environment(home, test.env))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, err := settings.authOptions(); err != nil || !reflect.DeepEqual(*got, test.want) {
			t.Errorf("%s: got %+v (%v), want %+v", name, got, err, test.want)
		}
	}
}

func TestFileSettingsAsPeopleSaveThem(t *testing.T) {
	windows := "\ufeff" + strings.ReplaceAll(testClouds, "\n", "\r\n")
	utf16 := []byte{0xff, 0xfe}
	for _, b := range []byte(testClouds) {
		utf16 = append(utf16, b, 0)
	}
	for _, text := range []string{testClouds, windows, string(utf16)} {
		home := settingsHome(t, text)
		got, err := Options{Cloud: "prod"}.resolve(environment(home, "REGION_NAME=west INSECURE=false"))
		if err != nil || got.AuthURL != "https://acme/v3" || !slices.Equal(got.Interfaces, []string{"internal"}) || !*got.Insecure ||
			got.CACert != filepath.Join(home, "ca.pem") || got.EndpointOverrides[Orchestration] != "https://heat.west" {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestSettingsErrorsNameTheCauseAndNoSecret(t *testing.T) {
	home := settingsHome(t, testClouds)
	for env, want := range map[string]string{
		"":                                "no cloud is configured",
		"CLOUD=prdo":                      `did you mean "prod"?`,
		"CLOUD=sso":                       `auth_type "v3oidcpassword"`,
		"CLOUD=odd":                       "line 14",
		"CLOUD=lost":                      `the profile "nowhere"`,
		"AUTH_URL=keystone:5000":          "must be an http",
		"AUTH_URL=http://u:hunter2@k":     "no user name",
		"AUTH_URL=http://k":               "no credentials",
		"AUTH_URL=http://k PASSWORD=p":    "has no user",
		"AUTH_URL=http://k INSECURE=yep":  "use true or false",
		"AUTH_URL=http://k INTERFACE=pub": "not public, internal or admin",
		"AUTH_URL=http://k APPLICATION_CREDENTIAL_ID=c":         "has no secret",
		"AUTH_URL=http://k TOKEN=t KEY=hunter2":                 "without its certificate",
		"AUTH_URL=http://k TOKEN=t CERT=-----BEGIN KEY=hunter2": "reading the client key",
		"AUTH_URL=http://k TOKEN=t CACERT=-----BEGIN":           "holds no PEM certificate",
	} {
		settings, err := Options{}.resolve(environment(home, env))
		if err == nil {
			_, err = settings.authOptions()
		}
		if err == nil {
			_, _, err = settings.httpClient()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", env, err, want)
		}
	}
}
