//go:build linux

package stock

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
)

const stockINI = `# Written by os-apply-config
[DEFAULT]
command = os-refresh-config
  --timeout 14400
polling-interval: 7.5
collectors = ec2
collectors = heat
collectors = local

[heat]
auth_url = https://keystone.example:5000/v3
user_id = u
password = "p=a#ss;"
project_id = p
stack_id = name/id
resource_name = server
region_name =
`

const bootMetadata = `{"deployments": [], "os-collect-config": {
  "collectors": ["ec2", "heat", "local"], "polling_interval": 7.5,
  "cfn": {"metadata_url": null, "path": null},
  "heat": {"auth_url": "https://keystone.example:5000/v3", "user_id": "u", "password": "p=a#ss;", "project_id": "p",
           "stack_id": "name/id", "resource_name": "server", "region_name": null}}}`

func TestBothFormsOfAConfigurationAgree(t *testing.T) {
	want, err := parseConfig([]byte(bootMetadata))
	if err != nil || want.Collect.Heat.Password != "p=a#ss;" || want.Collect.Interval() != 7500*time.Millisecond {
		t.Fatalf("got %+v, %v", want, err)
	}
	for _, text := range []string{stockINI, "\ufeff" + strings.ReplaceAll(stockINI, "\n", "\r\n"), "\ufeff\n" + bootMetadata} {
		if got, err := parseConfig([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
	if set, err := newCollectorSet(want.Collect, nil, t.TempDir()); err != nil || strings.Join(set.names, " ") != "heat local" {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestABadConfigurationSaysWhyWithoutQuotingIt(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                                    "the file is empty",
		`"{\"os-collect-config\": \"SECRET\"}"`: "terraform output -raw",
		"<<EOT\n{}\nEOT":                        "terraform output -raw",
		"{\n  \"é\": \"SECRET\",\r\n  }":        "invalid JSON at line 3, column 3",
		`{"os-collect-config": {"collectors": "request"}}`:                 `"os-collect-config.collectors" has the wrong type: expected a list`,
		`{"heat-agent": {"format": "1"}}`:                                  `"heat-agent.format" has the wrong type: expected a whole number`,
		`{}`:                                                               "no collector is configured",
		"[DEFAULT]\ncollectors = ec2":                                      "no collector is configured",
		"[DEFAULT]\ncollectors = request,local":                            "no such collector",
		"[DEFAULT]\npolling_interval = soon":                               "must be a number",
		"[zaqar]\nqueue_id = q":                                            "zaqar collector is not supported",
		"[heat]\nauth_url = https://k\nuser_id=u":                          "missing password, project_id, stack_id, resource_name",
		"[request]\nmetadata_url = swift/?s=SECRET":                        "not a valid http or https URL",
		"[heat]\npassword = x\n SECRET":                                    "line 3",
		"password = SECRET":                                                "line 1",
		"\xff\xfe{\x00}\x00":                                               "not UTF-8",
		`{"os-collect-config": SECRET}`:                                    "invalid JSON at line 1, column 23",
		`{"os-collect-config": {"heat": "SECRET"}}`:                        `"os-collect-config.heat" has the wrong type: expected an object`,
		`{"os-collect-config": {"polling_interval": "N/A"}}`:               "must be a number",
		`{"heat-agent": {"format": 3}}`:                                    "format 3",
		`{"os-collect-config": {"collectors": ["ec2", "zaqar", "local"]}}`: "zaqar collector is not supported",
	} {
		config, err := parseConfig([]byte(text))
		if err == nil {
			_, err = newCollectorSet(config.Collect, nil, t.TempDir())
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestTheAuthoritiesFileHasALimit(t *testing.T) {
	var config Config
	config.Collect.CFN.CAFile = "/dev/zero"
	if _, err := config.Authorities(); err == nil || !strings.Contains(err.Error(), "ca_certificate: /dev/zero is larger than") {
		t.Errorf("got %v", err)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(stockINI)
	f.Add(bootMetadata)
	f.Fuzz(func(t *testing.T, text string) {
		config, err := parseConfig([]byte(text))
		if err != nil {
			return
		}
		if _, err := json.Marshal(config); err != nil || config.Collect.Interval() < 0 {
			t.Fatalf("accepted %+v: %v", config, err)
		}
		if set, err := newCollectorSet(config.Collect, nil, "/nonexistent"); err == nil && len(set.names) == 0 {
			t.Fatal("accepted a configuration with nothing to poll")
		}
	})
}
