package filestore

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestTheStoreIsAskedWhereListingAndWholeSetsDisagree(t *testing.T) {
	files := map[string]wire.FileEntry{}
	for _, digest := range []string{"both", "listed", "neither", "vouched"} {
		files[digest] = wire.FileEntry{SHA256: digest}
	}
	missing, doubtful := sortOut(files, []string{"both", "listed", "other"}, map[string]bool{"both": true, "vouched": true})
	if len(missing) != 1 || missing[0].SHA256 != "neither" {
		t.Errorf("missing: %v", missing)
	}
	if len(doubtful) != 2 || doubtful[0].SHA256+doubtful[1].SHA256 != "listedvouched" && doubtful[1].SHA256+doubtful[0].SHA256 != "listedvouched" {
		t.Errorf("doubtful: %v", doubtful)
	}
}
