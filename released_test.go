package main

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestReleasedNodeObjectsOpenWhole(t *testing.T) {
	releasetest.OpensWhole[wire.Document](t, "document.json")
	releasetest.OpensWhole[wire.Status](t, "status.json")
	releasetest.OpensWhole[node.Node](t, "node.json")
	releasetest.OpensWhole[node.Node](t, "s3/node.json")
	releasetest.OpensWhole[channel.Entry](t, "entry.json")
	releasetest.OpensWhole[wire.Manifest](t, "manifest.json")
	releasetest.OpensWhole[[]history.Entry](t, "history.json")
}

func TestReleasedTicketsOpenWhole(t *testing.T) {
	for _, path := range releasetest.Paths(t, "s3/ticket.sealed") {
		dir := filepath.Dir(path)
		record := releasetest.Open[node.Node](t, filepath.Join(dir, "node.json"))
		ticket, err := record.Ticket.Open(releasetest.Read(t, path))
		want := json.RawMessage(releasetest.Read(t, filepath.Join(dir, "ticket.json")))
		if err != nil || !jsonvalue.Equal(ticket, want) {
			t.Errorf("%s opens as %s (%v)", path, jsonvalue.Canonical(ticket), err)
		}
	}
}
