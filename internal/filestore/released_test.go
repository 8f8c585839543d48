package filestore

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

func TestReleasedIndexesOpenWhole(t *testing.T) {
	releasetest.OpensWhole[index](t, "file-index.json")
}
