package s3store

import (
	"crypto/rand"
	"testing"

	"github.com/google/uuid"
)

func TestOnlyFoldersWithOurRandomNamesAreSwept(t *testing.T) {
	for folder, want := range map[string]bool{
		"heat-node-" + uuid.NewString():             true,
		"heat-run-ABCDEFGH234567AB" + rand.Text():   true,
		"heat-node-" + uuid.NewString() + "-backup": false,
		"heat-prod":       false,
		"heat-node-probe": false,
		"heat-run-logs":   false,
	} {
		if swept := sweptName.MatchString(folder); swept != want {
			t.Errorf("%s: swept is %t", folder, swept)
		}
	}
}
