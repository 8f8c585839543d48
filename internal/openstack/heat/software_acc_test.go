//go:build acceptance

package heat_test

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat/heattest"
)

func TestAccHeatKeepsTheContract(t *testing.T) {
	t.Parallel()
	heattest.Contract(t, acctest.NewProject(t).Heat)
}
