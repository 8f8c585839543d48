//go:build linux

package install

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

func TestReleasedLedgersOpenWhole(t *testing.T) {
	releasetest.OpensWhole[ledger](t, "ledger.json")
}
