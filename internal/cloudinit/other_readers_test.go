package cloudinit

import (
	"strings"
	"testing"
)

func TestAPartMayBeForAnotherReader(t *testing.T) {
	for _, test := range []struct{ contentType, content, warning, refusal string }{
		{"text/x-vendor-settings", "size = 3\n", "", ""},
		{"text/x-cfninitdata", `{"a": 1}`, "", ""},
		{"text/x-app-config", "a: 1\n", "", ""},
		{"application/json", "{}", "", ""},
		{"text/x-vendor-settings", "#!/bin/sh\n", "unless another program reads it", ""},
		{"text/cloud-confg", "a: 1\n", "", `did you mean "text/cloud-config"?`},
		{"text/x-shellscripts-1", "#!/bin/sh\n", "", `did you mean "text/x-shellscript"?`},
	} {
		result, err := Multipart([]Part{{Content: test.content, ContentType: test.contentType}}, Options{})
		if test.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("%s: got %v, want %s", test.contentType, err, test.refusal)
			}
			continue
		}
		if err != nil || !strings.Contains(result.Text, "Content-Type: "+test.contentType) || !strings.Contains(result.Text, test.content) {
			t.Errorf("%s: %v\n%s", test.contentType, err, result.Text)
		}
		warnings := strings.Join(result.Warnings, "\n")
		if !strings.Contains(warnings, test.warning) || (warnings == "") != (test.warning == "") {
			t.Errorf("%s: the warnings are %q, want %q", test.contentType, warnings, test.warning)
		}
	}
}
