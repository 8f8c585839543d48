package s3store

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

func TestReleasedOwnersOpenWhole(t *testing.T) {
	releasetest.OpensWhole[owner](t, "s3/owner.json")
}
