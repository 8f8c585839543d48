//go:build acceptance

package swiftstore_test

import (
	"net/http"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/storetest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/swiftstore"
)

func TestAccStoreContract(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	project := acctest.NewProject(t)
	storetest.Run(t, storetest.Subject{Open: func() store.Store { return swiftstore.New(project.Cloud, "") }, Machine: http.DefaultClient})
}
