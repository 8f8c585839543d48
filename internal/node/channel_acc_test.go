//go:build acceptance

package node_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func documentURL(t *testing.T, made *node.Node) string {
	return acctest.DocumentURL(t, made.AgentConfig)
}

func expectStatus(t *testing.T, what, method, target string, want int) {
	t.Helper()
	if got := acctest.Signed(t, method, target, "{}").StatusCode; got != want {
		t.Errorf("%s: status %d, want %d", what, got, want)
	}
}

// fresh gets past caches as an agent does, which on S3 may add nothing to a URL.
func fresh(target string, count int) string {
	if acctest.Has(acctest.S3) {
		return target
	}
	return target + "&fresh=" + strconv.Itoa(count)
}

func TestAccChannelContract(t *testing.T) {
	t.Parallel()
	channelContract(t, acctest.NewProject(t))
}

// channelContract plays the machine, with nothing but its signed URLs. It is the same on every store.
func channelContract(t *testing.T, project *acctest.Project) {
	ctx := t.Context()
	web, neighbour := project.NewNode("web"), project.NewNode("neighbour")
	nodes := project.Nodes()
	way, document := nodes.Channel(web.ID), documentURL(t, web)

	box, inputs, err := way.Open(ctx, "site", time.Now().Add(time.Hour))
	acctest.Must(t, err)
	run := wire.Config{ID: "run-1", Name: "site", Inputs: inputs}
	signal, progress, cancel := run.InputText(wire.InputSignalID), run.InputText(wire.InputProgressURL), run.InputText(wire.InputCancelURL)
	configID, err := project.Heat.CreateConfig(ctx, wire.Config{Name: "site", Group: wire.GroupScript, Config: wire.Quote("true")})
	acctest.Must(t, err)
	row, err := project.Heat.CreateDeployment(ctx, heat.Deployment{ServerID: web.ID, ConfigID: configID, Action: wire.ActionCreate, Status: heat.DeploymentInProgress})
	acctest.Must(t, err)
	expectListed := func(id string, want bool) {
		t.Helper()
		acctest.Must(t, way.Publish(ctx))
		for range 3 { // from the second on, the answer is a 304
			if listed, err := way.Shows(ctx, id); listed != want || err != nil {
				t.Fatalf("%s is listed: %t (%v)", id, listed, err)
			}
		}
	}

	t.Log("only a run that the container holds is delivered")
	expectListed(configID, false)
	archive, _ := way.Archive()
	if rows, err := archive.Undeliverable(ctx, []heat.Deployment{row}); len(rows) != 1 {
		t.Fatalf("undeliverable: %v (%v)", rows, err)
	}
	acctest.Must(t, archive.WriteEntry(ctx, row, channel.Entry{ConfigID: configID, Config: &run, Pending: true}))
	expectListed(run.ID, true)
	if reply := acctest.Signed(t, http.MethodGet, fresh(document, 1), ""); reply.StatusCode != http.StatusOK || reply.Header.Get("Cache-Control") != "no-store" {
		t.Fatalf("the document comes with %s and %v", reply.Status, reply.Header)
	}

	t.Log("what the machine writes is read")
	if result, err := way.Result(ctx, box); result != nil || err != nil {
		t.Fatalf("before any answer: %v (%v)", result, err)
	}
	acctest.Signed(t, http.MethodPut, web.StatusURL, `{"hostname":"web-1"}`)
	acctest.Signed(t, http.MethodPut, progress, `{"tail":"working"}`)
	acctest.Signed(t, http.MethodPut, signal, `{"deploy_status_code":3}`)
	status, statusErr := way.Status(ctx)
	started, progressErr := way.Progress(ctx, box)
	result, resultErr := way.Result(ctx, box)
	acctest.Must(t, errors.Join(statusErr, progressErr, resultErr))
	if status.Hostname != "web-1" || status.Age < -time.Second || status.Age > time.Hour || started.Tail != "working" || result.ExitCode != 3 {
		t.Fatalf("read %+v, %+v and %+v", status, started, result)
	}

	t.Log("a URL allows one method on one object")
	withSignatureOf := func(target, signed string) string {
		path, _, _ := strings.Cut(target, "?")
		_, query, _ := strings.Cut(signed, "?")
		return path + "?" + query
	}
	for what, request := range map[string][2]string{
		"another's document":            {http.MethodGet, withSignatureOf(document, documentURL(t, neighbour))},
		"another's result":              {http.MethodPut, withSignatureOf(signal, neighbour.StatusURL)},
		"another's status":              {http.MethodPut, withSignatureOf(web.StatusURL, neighbour.StatusURL)},
		"its signal in another's place": {http.MethodPut, strings.Replace(signal, web.ID, neighbour.ID, 1)},
		"its URL as a prefix":           {http.MethodGet, strings.Replace(document, "/document?", "/node?temp_url_prefix=&", 1)},
		"writing its own document":      {http.MethodPut, document},
		"reading its own result":        {http.MethodGet, signal},
		"its own record":                {http.MethodGet, strings.Replace(document, "/document?", "/node?", 1)},
	} {
		expectStatus(t, what, request[0], request[1], acctest.Refusal())
	}

	t.Log("a cancellation stays until it is answered")
	expectStatus(t, "a run that is wanted", http.MethodGet, fresh(cancel, 1), http.StatusNotFound)
	acctest.Must(t, way.Cancel(ctx, box))
	acctest.Must(t, way.Clear(ctx, box, false))
	expectStatus(t, "a cancelled run", http.MethodGet, fresh(cancel, 2), http.StatusOK)
	acctest.Must(t, way.Clear(ctx, box, true))
	if left := project.SwiftNames(web.Container(), ""); !slices.Equal(left, []string{"deployment-" + row.ID, "document", "document-stamp", "node", "status"}) {
		t.Fatalf("the container holds %v", left)
	}

	t.Log("destroying the node revokes it and no other, even if a stranger then takes its container's name")
	acctest.Must(t, nodes.Delete(ctx, web.ID, web.Name, web.Claim))
	if acctest.Has(acctest.S3) {
		expectOutlived(t, project, web, []string{document, cancel}, []string{signal, web.StatusURL})
	} else {
		expectRevoked(t, project, web, map[string]string{document: http.MethodGet, cancel: http.MethodGet, signal: http.MethodPut, web.StatusURL: http.MethodPut})
	}
	expectStatus(t, "the neighbour's document", http.MethodGet, documentURL(t, neighbour), http.StatusOK)
}

// expectOutlived is for a bucket, which revokes no URL and which no stranger shares.
func expectOutlived(t *testing.T, project *acctest.Project, web *node.Node, reads, writes []string) {
	for _, target := range writes {
		expectStatus(t, "a destroyed node's write", http.MethodPut, target, http.StatusOK)
	}
	for _, target := range reads {
		expectStatus(t, "a destroyed node's read", http.MethodGet, target, http.StatusNotFound)
	}
	if _, err := project.Nodes().Channel(web.ID).Describe(t.Context()); !errors.Is(err, channel.ErrGone) {
		t.Errorf("after its machine's writes, the destroyed node gives %v", err)
	}
}

func expectRevoked(t *testing.T, project *acctest.Project, web *node.Node, methods map[string]string) {
	ctx, stranger := t.Context(), acctest.NewProject(t)
	for _, taken := range []bool{false, true} {
		if taken {
			record, _ := json.Marshal(web)
			stranger.OpenContainer(web.Container(), project)
			acctest.Must(t, errors.Join(stranger.Swift.PutObject(ctx, web.Container(), "node", record, 0), stranger.Swift.PutObject(ctx, web.Container(), "document", []byte("{}"), 0)))
		}
		for target, method := range methods {
			expectStatus(t, "a destroyed node's URL", method, target, acctest.Refusal())
		}
		if _, err := project.Nodes().Channel(web.ID).Describe(ctx); !errors.Is(err, channel.ErrGone) {
			t.Errorf("with its name taken (%t), the destroyed node gives %v", taken, err)
		}
	}
}

func TestAccChannelOfAStacksServerEndsWithItsRun(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	way := project.Nodes().Channels().Open("server", channel.Route{InStack: true})
	box, inputs, err := way.Open(ctx, "site", time.Now().Add(time.Hour))
	acctest.Must(t, err)
	cancel := wire.Config{Inputs: inputs}.InputText(wire.InputCancelURL)
	expectStatus(t, "a run that is wanted", http.MethodGet, cancel, http.StatusNotFound)

	// A mailbox is read from Heat, where others may have changed it.
	backups := "backups-" + project.ID // on RadosGW all projects share one set of names
	_, _, err = project.Objects.MakeContainer(ctx, backups)
	acctest.Must(t, err)
	box.Container = backups
	acctest.Must(t, way.Clear(ctx, box, false))
	expectStatus(t, "a withdrawn run", http.MethodGet, cancel, acctest.Revoked())
	if left := append(project.SwiftNames("", "heat-run-"), project.SwiftNames("", backups)...); !slices.Equal(left, []string{backups}) {
		t.Fatalf("the containers are %v", left)
	}
}
