//go:build acceptance

package node_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccTheDocumentHasOneOffsAndDeployments(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	web := project.NewNode("web")
	pipeline := func() channel.Channel { return project.Nodes().Channel(web.ID) }
	expect := func(deployments []string, runs ...string) {
		t.Helper()
		object, err := project.Objects.Get(ctx, web.Container(), "document", wire.MaxDocumentBytes)
		acctest.Must(t, err)
		var document wire.Document
		acctest.Must(t, json.Unmarshal(object.Body, &document))
		var listed []string
		for _, run := range document.Deployments {
			listed = append(listed, run.ID)
		}
		slices.Sort(listed)
		if has := document.Settings.Deployments; has == nil || !slices.Equal(has, deployments) || !slices.Equal(listed, runs) {
			t.Fatalf("the document has the deployments %#v and the runs %v", has, listed)
		}
	}
	add := func(way channel.Channel, id string, startBy time.Duration, reports ...string) channel.Mailbox {
		box, inputs, err := way.Open(ctx, id, time.Now().Add(time.Hour))
		acctest.Must(t, err)
		run := wire.Config{ID: id, Name: id, Inputs: inputs, Delivery: wire.Delivery{OneOff: true, StartBy: time.Now().Add(startBy)}}
		for _, input := range reports {
			acctest.Signed(t, http.MethodPut, run.InputText(input), "{}")
		}
		acctest.Must(t, way.Sweep(ctx, id, nil))
		acctest.Must(t, way.AddOneOff(ctx, box, run))
		acctest.Must(t, way.Deliver(ctx, id))
		return box
	}
	expect(nil)

	acctest.Must(t, pipeline().Announce(ctx))
	announced, err := project.Objects.Get(ctx, web.Container(), "document", wire.MaxDocumentBytes)
	acctest.Must(t, err)
	acctest.Contains(t, string(announced.Body), `"soon":"`)

	t.Log("a write keeps what another pipeline has published since its reads, and brings nothing back")
	waiter, other := pipeline(), pipeline()
	acctest.Must(t, waiter.Publish(ctx))
	theirs := add(other, "theirs", time.Hour)
	acctest.Must(t, waiter.Publish(ctx))
	expect(nil, "theirs")
	acctest.Must(t, other.RemoveOneOff(ctx, theirs))
	acctest.Must(t, waiter.Publish(ctx))
	expect(nil)

	t.Log("another pipeline keeps what may be waited for, and removes the rest")
	first := pipeline()
	answered := add(first, "answered", time.Hour, wire.InputProgressURL, wire.InputSignalID)
	late := add(first, "late", -time.Hour, wire.InputProgressURL)
	expect(nil, "answered", "late")
	add(pipeline(), "waiting", time.Hour)
	expect(nil, "answered", "waiting")
	if left := project.SwiftNames(web.Container(), channel.RunPrefix+late.Token); len(left) > 0 {
		t.Fatalf("left behind: %v", left)
	}
	if result, err := first.Result(ctx, answered); result == nil {
		t.Fatalf("the result is lost (%v)", err)
	}
	acctest.Must(t, first.RemoveOneOff(ctx, late))
	acctest.Must(t, first.RemoveOneOff(ctx, answered))

	t.Log("a deployment is named until it is removed")
	configID, err := project.Heat.CreateConfig(ctx, wire.Config{Name: "site", Group: wire.GroupScript, Config: wire.Quote("true")})
	acctest.Must(t, err)
	row, err := project.Heat.CreateDeployment(ctx, heat.Deployment{ServerID: web.ID, ConfigID: configID, Action: wire.ActionCreate, Status: heat.DeploymentComplete})
	acctest.Must(t, err)
	acctest.Must(t, first.Publish(ctx))
	expect([]string{row.ID}, "waiting")
	acctest.Must(t, project.Heat.DeleteDeployment(ctx, row.ID))
	archive, _ := first.Archive()
	acctest.Must(t, archive.RemoveEntry(ctx, row))
	expect(nil, "waiting")
}
