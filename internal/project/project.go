// Package project puts together what works on one OpenStack project, for the provider and for heatctl alike.
// It is the one place that chooses a store.
package project

import (
	"os"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/nova"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/swiftstore"
)

// Settings are what a front end was told. The environment and clouds.yaml fill in what they leave out.
type Settings struct {
	Cloud openstack.Options
	// NodeObjectStoreURL is the object store's address as machines reach it, if that is not the public one.
	NodeObjectStoreURL string
	// S3 chooses a bucket as the store. Without it, the environment may.
	S3 *bucket.Settings
	// KeepAddresses takes the address at which machines reach the store from each node.
	KeepAddresses bool
	// Owner is the provider block's name for its state, if it has one.
	Owner string
	// AllowHTTP lets new nodes use a store without TLS.
	AllowHTTP bool
	// Reason goes into the history with each run. history.Reason finds and checks it.
	Reason string
}

// Project is one project's services.
type Project struct {
	Cloud    *openstack.Cloud
	Heat     *heat.Client
	Nodes    *node.Nodes
	Configs  *softwareconfig.Configs
	Deployer *deployment.Deployer
	Reader   *Reader
}

// Open makes no request. The first one signs in.
func Open(settings Settings) *Project {
	cloud := openstack.NewCloud(settings.Cloud)
	heatClient := heat.New(cloud)
	nodes := node.New(node.Config{
		Store: chooseStore(cloud, settings), Heat: heatClient, Nova: nova.New(cloud), Cloud: cloud, KeepAddresses: settings.KeepAddresses,
		Owner: settings.Owner, AllowHTTP: settings.AllowHTTP, Reason: settings.Reason,
	})
	configs := softwareconfig.New(heatClient)
	deployer := deployment.New(heatClient, configs, nodes.Channels(), settings.Owner)
	deployer.Files = nodes.Files()
	reader := &Reader{cloud: cloud}
	deployer.Withheld = reader.Withheld
	return &Project{Cloud: cloud, Heat: heatClient, Nodes: nodes, Configs: configs, Deployer: deployer, Reader: reader}
}

func chooseStore(cloud *openstack.Cloud, settings Settings) store.Store {
	switch {
	case settings.S3 != nil:
		return s3store.New(cloud, *settings.S3)
	case bucket.IsChosenBy(os.Getenv):
		return s3store.New(cloud, bucket.Settings{})
	}
	return swiftstore.New(cloud, settings.NodeObjectStoreURL)
}
