//go:build linux

package jobs

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

func TestReleasedSecretDigestsOpenWhole(t *testing.T) {
	releasetest.OpensWhole[lastSecrets](t, "secrets.json")
}
