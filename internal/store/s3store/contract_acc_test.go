//go:build acceptance

package s3store_test

import (
	"net/http"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/storetest"
)

// The server is SeaweedFS or RadosGW, as the cloud has it.
func TestAccStoreContractOfS3(t *testing.T) {
	t.Parallel()
	project := acctest.NewProjectOnS3(t)
	storetest.Run(t, storetest.Subject{Open: project.NewStore, Machine: http.DefaultClient})
}
