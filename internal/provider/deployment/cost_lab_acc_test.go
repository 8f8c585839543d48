//go:build acceptance

package deployment_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
)

// costLab has nodes at their default settings, made outside Terraform, and a script that notes each of its runs.
type costLab struct {
	*acctest.Workspace
	t       testing.TB
	project *acctest.Project
	ids     []string
	agents  []*acctest.Agent
	ledger  string
	edition int
}

func newCostLab(t testing.TB, size int) *costLab {
	project := acctest.NewProject(t)
	lab := &costLab{Workspace: project.Workspace(), t: t, project: project, ledger: filepath.Join(t.TempDir(), "ledger")}
	nodes, made := project.Nodes(), make([]*node.Node, size)
	inParallel(t, size, func(ctx context.Context, i int) (err error) {
		made[i], err = nodes.Create(ctx, node.Spec{Name: fmt.Sprint("n", i)})
		return err
	})
	for _, one := range made {
		lab.ids, lab.agents = append(lab.ids, one.ID), append(lab.agents, acctest.StartAgent(t, one.AgentConfig, ""))
	}
	return lab
}

func inParallel(t testing.TB, count int, work func(ctx context.Context, i int) error) {
	workers, ctx := errgroup.WithContext(context.Background())
	workers.SetLimit(8)
	for i := range count {
		workers.Go(func() error { return work(ctx, i) })
	}
	acctest.Must(t, workers.Wait())
}

// nextCommand returns a command that differs from all before it.
func (l *costLab) nextCommand() string {
	l.edition++
	return fmt.Sprintf("echo edition-%d. >>%s", l.edition, l.ledger)
}

// expectRuns fails unless the latest command has run this often.
func (l *costLab) expectRuns(want int) {
	l.t.Helper()
	noted, _ := os.ReadFile(l.ledger) // missing before the first run
	if got := strings.Count(string(noted), fmt.Sprintf("edition-%d.", l.edition)); got != want {
		l.t.Fatalf("the script ran %d times, want %d", got, want)
	}
}

// timed returns the seconds that work takes, which must run the latest command this often.
func (l *costLab) timed(runs int, work func()) float64 {
	l.t.Helper()
	taken := seconds(work)
	l.expectRuns(runs)
	return taken
}

func seconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// deployments spreads a number of them over the nodes.
func (l *costLab) deployments(name string, count int, command string, lines ...string) string {
	return fmt.Sprintf(`
resource "heat_software_deployment" %[1]q {
  count     = %d
  name      = "%[1]s${count.index}"
  server_id = element(["%[3]s"], count.index)
  script    = %q
  %s
}`, name, count, strings.Join(l.ids, `", "`), "#!/bin/sh\n"+command, strings.Join(lines, "\n"))
}

func (l *costLab) group(command string, lines ...string) string {
	return fmt.Sprintf(`
resource "heat_software_deployment_group" "app" {
  name    = "app"
  servers = { for id in ["%s"] : id => id }
  script  = %q
  %s
}`, strings.Join(l.ids, `", "`), "#!/bin/sh\n"+command, strings.Join(lines, "\n"))
}
