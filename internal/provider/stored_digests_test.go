package provider

import (
	"encoding/json"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

func TestAnOldStateKeepsOnlyTheDigestsOfSources(t *testing.T) {
	const digests = `"files_sha256": "all", "file_digests": {"/a/f": "one", "/b": "two"}`
	const sources = `"files": {"value": {"/a": {"source": "x"}, "/b": {"source": "y", "content": null, "owner": 7}}}`
	const content = `"files": {"value": {"/a": {"source": "x"}, "//b": {"content": ""}}}`
	for old, want := range map[string]string{
		sources + "," + digests:    sources + "," + digests + `, "sensitive_files_sha256": "all"`,
		content + "," + digests:    content + `, "files_sha256": null, "file_digests": {"/a/f": "one"}, "sensitive_files_sha256": "all"`,
		`"files": null,` + digests: `"files": null, "files_sha256": null, "file_digests": null, "sensitive_files_sha256": "all"`,
		`"files_sha256": null`:     `"files_sha256": null`,
		`"files": {"a.yaml": "x"}`: `"files": {"a.yaml": "x"}`,
	} {
		got := hideDigests([]byte("{" + old + "}"))
		if !jsonvalue.Equal(json.RawMessage(got), json.RawMessage("{"+want+"}")) {
			t.Errorf("%s became %s", old, got)
		}
		if again := hideDigests(got); string(again) != string(got) {
			t.Errorf("%s became %s", got, again)
		}
	}
}
