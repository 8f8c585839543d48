package heattest

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Contract checks what the provider relies on. The project must be empty.
func Contract(t *testing.T, api heat.Software) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server, otherServer := uuid.NewString(), uuid.NewString()
	newConfig := func(serverID string) string {
		inputs := []wire.Input{wire.TextInput(wire.InputServerID, serverID)}
		id, err := api.CreateConfig(ctx, wire.Config{Name: "site", Group: wire.GroupScript, Config: wire.Quote("true"), Inputs: inputs})
		must(err)
		return id
	}
	expectUnused := func(want ...string) {
		t.Helper()
		unused, err := api.UnusedConfigs(ctx)
		must(err)
		var got []string
		for _, config := range unused {
			got = append(got, config.ID)
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("the unused configs are %v, want %v", got, want)
		}
	}

	t.Log("a config reads back, and counts towards the project's size")
	first, second, others := newConfig(server), newConfig(server), newConfig(otherServer)
	config, err := api.GetConfig(ctx, first)
	if err != nil || config.ID != first || wire.Text(config.Config) != "true" || config.InputText(wire.InputServerID) != server {
		t.Fatalf("%+v (%v)", config, err)
	}
	for count, want := range map[int]bool{3: false, 4: true} {
		smaller, err := api.IsSmallerThan(ctx, count)
		if err != nil || smaller != want {
			t.Fatalf("smaller than %d: %t (%v)", count, smaller, err)
		}
	}

	t.Log("an update replaces the fields that it has, and keeps the others")
	values := func(name string) map[string]json.RawMessage { return map[string]json.RawMessage{name: wire.Quote("1")} }
	row, err := api.CreateDeployment(ctx, heat.Deployment{
		ServerID: server, ConfigID: first, Action: wire.ActionCreate, Status: heat.DeploymentInProgress, StatusReason: "waiting", InputValues: values("a"),
	})
	must(err)
	_, err = api.UpdateDeployment(ctx, row.ID, heat.Deployment{Status: heat.DeploymentComplete, OutputValues: wire.Encode(values("old"))})
	must(err)
	updated, err := api.UpdateDeployment(ctx, row.ID, heat.Deployment{ConfigID: second, InputValues: values("b"), OutputValues: wire.Encode(values("new"))})
	must(err)
	shown, err := api.PickUpSignal(ctx, row.ID)
	must(err)
	want := heat.Deployment{
		ID: row.ID, ServerID: server, ConfigID: second, Action: wire.ActionCreate, Status: heat.DeploymentComplete, StatusReason: "waiting",
		InputValues: values("b"), OutputValues: wire.Encode(values("new")),
	}
	same := func(a, b heat.Deployment) bool { return jsonvalue.Equal(a, b) }
	if !same(updated, want) || !same(shown, want) {
		t.Fatalf("the update gave %s, and a look %s", wire.Encode(updated), wire.Encode(shown))
	}

	t.Log("a listing goes by server")
	for serverID, want := range map[string][]heat.Deployment{server: {want}, "": {want}, otherServer: nil} {
		rows, err := api.ListDeployments(ctx, serverID)
		if err != nil || !slices.EqualFunc(rows, want, same) {
			t.Fatalf("server %q has %s (%v)", serverID, wire.Encode(rows), err)
		}
	}
	rows, err := api.ScanDeployments(ctx, "", func(row heat.Deployment) (heat.Deployment, bool) { return row, false })
	if err != nil || len(rows) > 0 {
		t.Fatalf("a scan kept %d rows that were not wanted (%v)", len(rows), err)
	}

	t.Log("a config stays while it is in use, and so does another server's")
	if err := api.DeleteConfig(ctx, second); !heat.IsConfigInUse(err) {
		t.Fatalf("deleting a config that is in use gave %v", err)
	}
	expectUnused(first, others)
	for _, id := range []string{first, second, others} {
		must(api.DeleteDerivedConfig(ctx, id, server))
	}
	expectUnused(others)

	t.Log("a delete can be repeated, and what is gone is not found")
	for range 2 {
		must(api.DeleteDeployment(ctx, row.ID))
		must(api.DeleteConfig(ctx, second))
		must(api.DeleteDerivedConfig(ctx, first, server))
	}
	_, configErr := api.GetConfig(ctx, second)
	_, rowErr := api.UpdateDeployment(ctx, row.ID, heat.Deployment{Status: heat.DeploymentFailed})
	if !openstack.IsNotFound(configErr) || !openstack.IsNotFound(rowErr) {
		t.Fatalf("got %v and %v", configErr, rowErr)
	}
	expectUnused(others)
}
