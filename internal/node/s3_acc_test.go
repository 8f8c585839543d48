//go:build acceptance && linux

package node_test

import (
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// With a copy, a URL for PUT would fetch any object of the bucket, and with an ACL it would show that to anyone.
func TestAccStoreOnS3NodeReachesNothingButItsOwnObjects(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProjectOnS3(t), t.Context()
	own, neighbour := project.NewNode("web"), project.NewNode("neighbour")
	_, inputs, err := project.Nodes().Channel(own.ID).Open(ctx, "site", time.Now().Add(time.Hour))
	acctest.Must(t, err)
	run := wire.Config{Inputs: inputs}
	_, sealed := send(t, http.MethodGet, own.Ticket.URL, nil)
	ticket, err := own.Ticket.Open([]byte(sealed))
	acctest.Must(t, err)
	acctest.Lacks(t, string(wire.Encode(ticket))+own.UserData, project.S3.SecretKey, neighbour.ID)
	_, neighbours := send(t, http.MethodGet, neighbour.Ticket.URL, nil)
	if _, err := own.Ticket.Open([]byte(neighbours)); err == nil {
		t.Error("one node's key opens another's ticket")
	}

	grants := append(ticket.Grants,
		wire.Grant{Method: http.MethodGet, URL: ticket.Sample},
		wire.Grant{Method: http.MethodGet, URL: run.InputText(wire.InputCancelURL)},
		wire.Grant{Method: http.MethodPut, URL: own.StatusURL},
		wire.Grant{Method: http.MethodPut, URL: run.InputText(wire.InputSignalID)},
		wire.Grant{Method: http.MethodPut, URL: run.InputText(wire.InputProgressURL)},
	)
	source := "/" + project.S3.Bucket + "/" + neighbour.Container() + "/node"
	for _, grant := range grants {
		object := path.Base(objectOf(grant.URL))
		expect := func(what, method, url string, refused bool) {
			if status, _ := send(t, method, url, nil); (status == http.StatusForbidden) != refused {
				t.Errorf("%s of %s gives status %d", what, object, status)
			}
		}
		for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodDelete} {
			expect("a "+method, method, grant.URL, method != grant.Method)
		}
		expect("the neighbour's", grant.Method, strings.Replace(grant.URL, own.ID, neighbour.ID, 1), true)
		expect("the ACL", grant.Method, strings.Replace(grant.URL, "?", "?acl&", 1), true)
		if grant.Method != http.MethodPut {
			continue
		}
		for _, header := range []http.Header{
			{"X-Amz-Copy-Source": {source}},
			{"X-Amz-Acl": {"public-read"}},
			{"X-Amz-Grant-Read": {`uri="http://acs.amazonaws.com/groups/global/AllUsers"`}},
			{"X-Amz-Copy-Source": {source}, "X-Amz-Acl": {"public-read"}},
		} {
			status, _ := send(t, http.MethodPut, grant.URL, header)
			stored, err := project.Objects.Get(ctx, own.Container(), object, 1<<20)
			acctest.Must(t, err)
			anyone, _ := send(t, http.MethodGet, objectOf(grant.URL), nil)
			if len(stored.Body) > 0 || anyone != http.StatusForbidden {
				t.Errorf("with %v (status %d), %s gets %d bytes, and gives anyone status %d", header, status, object, len(stored.Body), anyone)
			}
		}
	}
}

// A removed mailbox has no cancellation, and its URLs still work. The agent must not take that for leave to start.
func TestAccStoreOnS3StartsNoRunWhoseMailboxIsGone(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProjectOnS3(t), t.Context()
	way := project.Nodes().Channels().Open("server", channel.Route{InStack: true})
	box, inputs, err := way.Open(ctx, "site", time.Now().Add(30*24*time.Hour))
	acctest.Must(t, err)
	client, err := web.NewClient("", "test")
	acctest.Must(t, err)
	run := wire.Config{Inputs: inputs}
	if verdict, err := wanted.BeforeStart(ctx, client, run); verdict.Cancelled || err != nil {
		t.Fatalf("a new run gets %+v (%v)", verdict, err)
	}
	acctest.Must(t, way.Cancel(ctx, box))
	acctest.Must(t, way.Clear(ctx, box, false))
	if verdict, err := wanted.BeforeStart(ctx, client, run); !verdict.Cancelled && err == nil {
		t.Fatal("a run that was cancelled and cleared may start")
	}
}
