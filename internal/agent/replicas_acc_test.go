//go:build acceptance && linux

package agent_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccReplicasDoNotMisleadTheAgent(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	project := acctest.NewProject(t)
	replicas := project.OwnReplicas()
	node := project.NewNode("web")
	var config wire.AgentConfig
	acctest.Must(t, json.Unmarshal([]byte(node.AgentConfig), &config))
	documentURL := config.Collect.Request.MetadataURL
	client, err := web.NewClient("", "test")
	acctest.Must(t, err)
	first, err := (&source.Remote{Client: client, URL: documentURL}).Fetch(ctx)
	acctest.Must(t, err)

	t.Log("a replica has missed the order to upgrade")
	settings := *first.Settings
	settings.Upgrade = &wire.Upgrade{SHA256: "new"}
	replicas.Stop(0)
	acctest.Must(t, project.Swift.PutObject(ctx, node.Container(), "document", wire.Encode(wire.Document{Settings: &settings}), 0))
	replicas.Start(0)
	acctest.Eventually(t, "a plain read meets that replica", func() bool {
		reply, err := client.Do(ctx, web.Request{Method: http.MethodGet, URL: documentURL, Limit: wire.MaxDocumentBytes})
		return err == nil && !bytes.Contains(reply.Body, []byte(`"upgrade"`))
	})
	for start := range 10 {
		remote := &source.Remote{Client: client, URL: documentURL}
		for poll := range 3 {
			document, err := remote.Fetch(ctx)
			acctest.Must(t, err)
			if document.Settings.Upgrade == nil {
				t.Fatalf("poll %d of start %d gave the old document", poll, start)
			}
		}
	}

	t.Log("a status is dated by a clock that is ahead")
	replicas.SkewClock(time.Hour)
	acctest.Must(t, project.Swift.PutObject(ctx, node.Container(), "status", []byte("{}"), 0))
	replicas.SkewClock(0)
	err = client.PutJSON(ctx, settings.StatusURL, wire.Status{}, web.StoreTimeout)
	if web.Code(err) != http.StatusAccepted || web.Refused(err) {
		t.Errorf("a dropped PUT gives %v", err)
	}

	t.Log("a disk hangs while the agent asks whether a run is cancelled")
	replicas.Hang(0)
	defer replicas.Start(0)
	run := wire.Config{Inputs: []wire.Input{wire.TextInput(wire.InputCancelURL, documentURL)}} // an object that exists is a cancellation
	verdict, err := wanted.BeforeStart(ctx, client, run)
	if err != nil || !verdict.Cancelled {
		t.Errorf("the verdict is %+v, %v", verdict, err)
	}
}
