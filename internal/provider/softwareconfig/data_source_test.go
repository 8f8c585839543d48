package softwareconfig

import (
	"context"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/project"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

type closedToReaders struct{ store.Store }

func (closedToReaders) FindShared(context.Context) (string, error) {
	return "", &openstack.ReaderError{Err: store.ErrDenied}
}

func TestDigestsThatAReaderMayNotReadFailTheDataSource(t *testing.T) {
	var source DataSource
	source.Services = &tf.Services{Files: filestore.New(closedToReaders{}), Reader: &project.Reader{}}
	var diags diag.Diagnostics
	source.fileDigests(t.Context(), "app", filestore.Ref{Owner: filestore.ConfigOwner("id"), Manifest: "digest"}, &diags)
	if !diags.HasError() || !strings.Contains(diags[0].Detail(), `the config "app" has files, whose digests the role "reader"`) {
		t.Errorf("got %v", diags)
	}
}
