//go:build acceptance

package node_test

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// TestAccChannelContract covers the healthy cluster.
func TestAccReplicasKeepTheChannelContract(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*acctest.Replicas, int){
		"a server is down": (*acctest.Replicas).Stop,
		"a disk is blank":  (*acctest.Replicas).Blank,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := acctest.NewProject(t)
			replicas := project.OwnReplicas()
			project.NewNode("earlier") // so that the fault hits an account and a shared container that exist
			fault(replicas, 0)
			channelContract(t, project)
		})
	}
}
