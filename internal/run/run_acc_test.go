//go:build acceptance

package run_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// oneOff is the least that a run needs: a row in Heat that lasts as long as the run does.
type oneOff struct {
	heat    *heat.Client
	server  run.Server
	content softwareconfig.Content
	row     heat.Deployment
	outcome *run.Outcome
	printed func(string)
}

func (o *oneOff) save(ctx context.Context, config wire.Config) (err error) {
	forHeat := config
	archive, archived := o.server.Channel.(channel.Archive)
	if archived {
		forHeat = o.content.Inactive(config.Name, o.server.ServerID)
	}
	o.row = heat.Deployment{ServerID: o.server.ServerID, Action: wire.ActionCreate, Status: heat.DeploymentInProgress}
	if o.row.ConfigID, err = o.heat.CreateConfig(ctx, forHeat); err != nil {
		return err
	}
	if o.row, err = o.heat.CreateDeployment(ctx, o.row); err != nil || !archived {
		return err
	}
	return archive.WriteEntry(ctx, o.row, channel.Entry{ConfigID: o.row.ConfigID, Config: &config, Pending: true})
}

func (o *oneOff) End(ctx context.Context, outcome run.Outcome) error {
	o.outcome = &outcome
	return o.heat.DeleteDeployment(ctx, o.row.ID)
}

func (o *oneOff) Pending() bool                                           { return o.outcome == nil }
func (o *oneOff) Content(context.Context) (softwareconfig.Content, error) { return o.content, nil }
func (o *oneOff) Reload(context.Context) error                            { return nil }
func (o *oneOff) Running(_ context.Context, progress wire.Progress)       { o.printed(progress.Tail) }
func (o *oneOff) NotStarted(context.Context, string)                      {}

func TestAccARunNeedsNoDeployment(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	start := func(serverID, script string) (*run.Run, *oneOff) {
		way, _, err := project.Nodes().Channels().Find(t.Context(), serverID)
		acctest.Must(t, err)
		config := wire.Config{Group: wire.GroupScript, Config: wire.Quote(script), Outputs: []wire.Output{{Name: "said"}}}
		content, err := softwareconfig.Fill(softwareconfig.SourceOf(config), map[string]any{"word": "plum-7731"})
		acctest.Must(t, err)
		record := &oneOff{heat: project.Heat, server: run.Server{Channel: way, ServerID: serverID}, content: content, printed: func(string) {}}
		started := &run.Run{Server: record.server, Record: record}
		acctest.Must(t, started.Start(t.Context(), run.Request{Name: "once", Action: wire.ActionCreate, Content: content}, record.save))
		return started, record
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	node, server := project.NewNode("web"), project.NewServer()
	acctest.StartAgent(t, node.AgentConfig, "")
	acctest.StartStockAgent(t, server.MetadataURL, 200*time.Millisecond)

	for _, serverID := range []string{node.ID, server.ID} {
		started, record := start(serverID, `printf %s "$word" >"$heat_outputs_path.said"`)
		acctest.Must(t, started.Follow(ctx, run.Watch{Observer: record}))
		if got := record.outcome; got.Ending != run.Succeeded || wire.Text(got.Result.Outputs["said"]) != "plum-7731" {
			t.Fatalf("%+v", got)
		}
	}

	started, record := start(node.ID, `echo "working on $word"; sleep 600`)
	watching, stop := context.WithCancel(ctx)
	defer stop()
	record.printed = func(tail string) {
		if strings.Contains(tail, "working on ${word}") {
			stop()
		}
	}
	if err := started.Follow(watching, run.Watch{Observer: record}); !errors.Is(err, run.ErrStoppedWaiting) {
		t.Fatalf("the wait ended with %v and %+v", err, record.outcome)
	}
	acctest.Must(t, started.Cancel(ctx, "Enough"))
	if got := record.outcome; got.Ending != run.Cancelled || got.Reason != "Enough\n\nThe run was cancelled on the machine." {
		t.Fatalf("%+v", got)
	}
	if left := append(project.SwiftNames(node.Container(), "run-"), project.SwiftNames("", "heat-run-")...); len(left) > 0 {
		t.Fatalf("left behind: %v", left)
	}
}
