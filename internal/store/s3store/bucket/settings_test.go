package bucket

import (
	"fmt"
	"strings"
	"testing"
)

func environment(entries ...string) func(string) string {
	values := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

const statesKey = "AWS_ACCESS_KEY_ID=state AWS_SECRET_ACCESS_KEY=hush"

func TestOnlyItsOwnVariablesChooseS3(t *testing.T) {
	for variables, want := range map[string]bool{
		statesKey + " AWS_REGION=eu AWS_ENDPOINT_URL_S3=https://s3.test": false,
		"HEAT_S3_BUCKET=runs":              true,
		"HEAT_S3_ENDPOINT=https://s3.test": true,
	} {
		if got := IsChosenBy(environment(strings.Fields(variables)...)); got != want {
			t.Errorf("%s chooses S3: %t", variables, got)
		}
	}
}

func TestSettingsAreCompleted(t *testing.T) {
	const at, aws = "https://s3.test", "https://s3.eu-west-1.amazonaws.com"
	for name, c := range map[string]struct {
		given     Settings
		variables string
		want      Settings
	}{
		"from variables": {
			Settings{}, statesKey + " HEAT_S3_ENDPOINT=https://S3.test:443/ HEAT_S3_BUCKET=runs AWS_DEFAULT_REGION=garage",
			Settings{at, "runs", "garage", "state", "hush", at},
		},
		"a key of its own beside a temporary one": {
			Settings{at, "runs", "", "own", "secret", "http://[::1]:8333"}, statesKey + " AWS_SESSION_TOKEN=t HEAT_S3_BUCKET=other",
			Settings{at, "runs", "us-east-1", "own", "secret", "http://[::1]:8333"},
		},
		"the endpoint's region before the state's": {
			Settings{Endpoint: aws, Bucket: "runs"}, statesKey + " AWS_REGION=us-west-2",
			Settings{aws, "runs", "eu-west-1", "state", "hush", aws},
		},
	} {
		got, err := c.given.resolve(environment(strings.Fields(c.variables)...))
		if got != c.want || err != nil {
			t.Errorf("%s: got %+v (%v), want %+v", name, got, err, c.want)
		}
	}
}

func TestBadSettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	const at = "https://s3.test"
	for _, c := range []struct {
		given           Settings
		variables, want string
	}{
		{Settings{Bucket: "runs"}, statesKey, "both an endpoint and a bucket"},
		{Settings{Endpoint: at, Bucket: "runs/web"}, statesKey, "no name of an S3 bucket"},
		{Settings{Endpoint: "s3.test", Bucket: "runs"}, statesKey, "must be a URL"},
		{Settings{Endpoint: at + "/runs", Bucket: "runs"}, statesKey, "only a scheme, a host and a port"},
		{Settings{Endpoint: at, Bucket: "runs", NodeEndpoint: "https://me:hush@s3.test"}, statesKey, "node_endpoint takes only"},
		{Settings{Endpoint: at, Bucket: "runs", Region: "eu/1"}, statesKey, "no name of an S3 region"},
		{Settings{Endpoint: at, Bucket: "runs"}, "AWS_PROFILE=prod", "Profiles, roles and instance metadata are not read"},
		{Settings{Endpoint: at, Bucket: "runs", AccessKey: "own"}, statesKey, "set both access_key and secret_key"},
		{Settings{Endpoint: at, Bucket: "runs"}, statesKey + " AWS_SESSION_TOKEN=hush", "temporary"},
		{Settings{Endpoint: "https://s3.amazonaws.com", Bucket: "runs", AccessKey: "ASIA1", SecretKey: "hush"}, "", "temporary"},
		{Settings{Endpoint: at, Bucket: "runs", AccessKey: "hush\n", SecretKey: "hush"}, "", "white space"},
		{Settings{Endpoint: at, Bucket: "runs", AccessKey: "own", SecretKey: strings.Repeat("hush", 65)}, "", "at most 256 bytes"},
	} {
		_, err := c.given.resolve(environment(strings.Fields(c.variables)...))
		if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "hush") {
			t.Errorf("got %s, want %q", text, c.want)
		}
	}
}
