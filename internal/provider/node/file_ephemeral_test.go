package node

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
)

func TestContentIsExactOrNull(t *testing.T) {
	for content, isText := range map[string]bool{"": true, "token\n": true, "caf\u00e9": true, "\ufeffa\x00b": true, "cafe\u0301": false, "caf\xe9": false} {
		var model fileModel
		model.setContent([]byte(content))
		if model.Content.IsNull() == isText || isText && model.Content.ValueString() != content {
			t.Errorf("%q has the content %s", content, model.Content)
		}
		if decoded, _ := base64.StdEncoding.DecodeString(model.ContentBase64.ValueString()); string(decoded) != content {
			t.Errorf("%q has the bytes %q", content, decoded)
		}
	}
}

func TestFilePathIsAbsolute(t *testing.T) {
	for path, valid := range map[string]bool{"/a b/$c": true, "": false, "a": false, "~/a": false, "/a\x00": false, "/" + strings.Repeat("a", 4095): false} {
		if err := oneoff.CheckPath(path); (err == nil) != valid {
			t.Errorf("%.20q: %v", path, err)
		}
	}
}
