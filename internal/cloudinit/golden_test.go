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
		"f96d536ddc164d9f59e1e4c71d1428bc4a56d3ba36c280836291b9f03eed6175": commands(700_000),
		"3dea56ebc81bc33cd142bea213fdd25559d1789f61545ee97f210b7410fd6ef3": randomBytes(100_000),
		"a66b9bc2a15914c522879f1b93e5493b11d552abe6a02fc124cf4efeb38502a1": strings.Repeat(randomBytes(1<<15-1), 3),
	} {
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(GzipBase64(text)))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
