//go:build acceptance

package heat_test

import (
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccListingSurvivesDeletesBesideIt(t *testing.T) {
	t.Parallel()
	client, ctx := acctest.NewProject(t).Heat, t.Context()
	const server, count = "server", 40
	var rows []heat.Deployment
	for range count {
		configID, err := client.CreateConfig(ctx, wire.Config{Name: "run", Group: "script", Config: wire.Quote("true")})
		acctest.Must(t, err)
		row, err := client.CreateDeployment(ctx, heat.Deployment{ServerID: server, ConfigID: configID, Action: "CREATE", Status: heat.DeploymentComplete})
		acctest.Must(t, err)
		rows = append(rows, row)
	}
	var work errgroup.Group
	work.SetLimit(6)
	for i := range rows {
		row := rows[count-1-i] // a listing comes to the newest last
		work.Go(func() error {
			if _, err := client.ListDeployments(ctx, server); err != nil {
				return err
			}
			if err := client.DeleteDeployment(ctx, row.ID); err != nil {
				return err
			}
			return client.DeleteConfig(ctx, row.ConfigID)
		})
	}
	acctest.Must(t, work.Wait())
}
