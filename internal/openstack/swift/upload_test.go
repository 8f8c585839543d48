package swift

import (
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

func TestARefusedWriteNamesTheLimit(t *testing.T) {
	for _, test := range []struct {
		status        int
		message, want string
	}{
		{413, "Upload exceeds quota.", "quota in the object store"},
		{413, "QuotaExceeded", "quota in the object store"},
		{413, "Your request is too large.", "max_file_size"},
		{400, "EntityTooLarge", "rgw_max_put_size"},
		{507, "Insufficient Storage", "disks have no room for an object of 42 bytes"},
		{403, "Forbidden", ""},
	} {
		err := explainRefusal(&openstack.APIError{Status: test.status, Message: test.message}, 42)
		if openstack.IsLimit(err) != (test.want != "") || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%d %s: %v", test.status, test.message, err)
		}
	}
}
