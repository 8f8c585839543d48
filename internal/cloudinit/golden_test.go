package cloudinit

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// The values here and in testdata/golden are released. A difference would rebuild users' servers: mend the code, never them.

func checkGolden(t *testing.T, name, got string) {
	t.Helper()
	want, err := os.ReadFile("testdata/golden/" + name)
	if err != nil || got != string(want) {
		t.Errorf("%s has changed (%v):\n%s", name, err, got)
	}
}

func goldenConfig(t *testing.T) string {
	t.Helper()
	object, err := jsonvalue.Decode([]byte(`{
		"users": ["default", {"name": "ops", "groups": ["sudo", "adm"], "uid": 1001, "lock_passwd": false, "sudo": null}],
		"ssh_pwauth": "no", "final_message": "Gr\u00fc\u00dfe \ud83d\ude00\t\"\\\r", "apt": {}, "mounts": [], "swap": {"size": 1e21, "a": -0.5, "b": 2.0, "c": 1e-7},
		"runcmd": [["sh", "-c", "echo $HOME"], "systemctl enable --now nginx", []],
		"write_files": [{"path": "/etc/a", "permissions": "0644", "content": "a\n\n  b\n"}, {"content": "a\nb"}, {"content": "a\n\n"}, {"content": " a\n"}]
	}`))
	if err != nil {
		t.Fatal(err)
	}
	result, err := CloudConfig(object)
	if err != nil {
		t.Fatal(err)
	}
	return result.Text
}

func TestGoldenBytes(t *testing.T) {
	config := goldenConfig(t)
	checkGolden(t, "cloud-config.txt", config)
	bundle := mustRender(t, numbered(
		Part{Content: script, Filename: "z.sh"},
		Part{Content: config},
		Part{Content: "#!/bin/sh\r\necho windows\r\n", Filename: "grüße 1.sh"},
		Part{Content: script + strings.Repeat("echo é\n", 12), ContentType: typePerBoot, Filename: "boot.sh"},
		Part{Content: "## template: jinja\n" + header + "hostname: {{ v1.local_hostname }}", MergeType: "dict(replace)"},
		Part{Content: heatBundle},
	), Options{}).Text
	checkGolden(t, "bundle.txt", bundle)
	checkGolden(t, "bundle.gz.b64", GzipBase64(bundle))
}

func TestGoldenDigestsOfLargeGzip(t *testing.T) {
	for want, text := range map[string]string{
		"84d1767a46b7fa810658973d872de5c54403892d317ba75c0c469828ae3968d2": commands(700_000),
		"ebd8221b24fb93803629bf41b96523c5fce92ea7ea486a08b8c83c0a0ca71f81": randomBytes(100_000),
		"d8dc5c2e4ae245bcd0e4dacf18bee49da149f1beb725f122bea562922774aee1": strings.Repeat(randomBytes(windowSize-1), 3),
	} {
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(GzipBase64(text)))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
