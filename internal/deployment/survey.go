package deployment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// surveysAtOnce bounds the servers that a Survey reads together. It is Terraform's own default for a refresh.
const surveysAtOnce = 10

// Standing is how a deployment's latest run stands.
type Standing struct {
	ID, Name string
	// SentAt is zero if nothing ran, or another tool started it.
	SentAt           time.Time
	Waiting, Running bool
	// With RolledBack, the latest run is the rollback of one that failed.
	Failed, RolledBack, Drifted bool
}

// Survey returns the deployments of each server by name, whichever state they belong to. Unlike Read, it writes nothing.
func (d *Deployer) Survey(ctx context.Context, serverIDs []string) ([][]Standing, error) {
	inProject, err := d.listProjectIfCheaper(ctx, serverIDs)
	if err != nil {
		return nil, err
	}
	found := make([][]Standing, len(serverIDs))
	surveys, ctx := errgroup.WithContext(ctx)
	surveys.SetLimit(surveysAtOnce)
	for i, id := range serverIDs {
		surveys.Go(func() (err error) {
			rows, listed := inProject[id]
			if !listed {
				rows, err = d.project.Heat.ScanDeployments(ctx, id, func(row heat.Deployment) (heat.Deployment, bool) {
					return records.WithoutValues(row), true
				})
			}
			if err == nil {
				found[i], err = d.standings(ctx, rows)
			}
			return err
		})
	}
	return found, surveys.Wait()
}

// listProjectIfCheaper returns each server's rows, or nothing if it costs less to list them one by one.
func (d *Deployer) listProjectIfCheaper(ctx context.Context, serverIDs []string) (map[string][]heat.Deployment, error) {
	if serversToWeigh(len(serverIDs)) == 0 {
		return nil, nil
	}
	small, err := d.project.Heat.IsSmallerThan(ctx, len(serverIDs)*rowsPerRequest)
	if err != nil || !small {
		return nil, err
	}
	byServer := map[string][]heat.Deployment{}
	for _, id := range serverIDs {
		byServer[id] = nil
	}
	rows, err := d.project.Heat.ScanDeployments(ctx, "", func(row heat.Deployment) (heat.Deployment, bool) {
		_, wanted := byServer[row.ServerID]
		return records.WithoutValues(row), wanted
	})
	for _, row := range rows {
		byServer[row.ServerID] = append(byServer[row.ServerID], row)
	}
	return byServer, err
}

func (d *Deployer) standings(ctx context.Context, rows []heat.Deployment) ([]Standing, error) {
	keepers, err := d.openAll(ctx, rows)
	if err != nil {
		return nil, err
	}
	standings := make([]Standing, len(keepers))
	for i, keeper := range keepers {
		standings[i], err = d.standing(ctx, keeper)
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(standings, func(a, b Standing) int { return strings.Compare(a.Name, b.Name) })
	return standings, nil
}

func (d *Deployer) standing(ctx context.Context, keeper records.Keeper) (Standing, error) {
	stored := keeper.Stored()
	latest := d.latestRun(keeper, time.Now()).run()
	standing := Standing{ID: stored.Row.ID, Name: stored.Record.Name, SentAt: latest.SentAt(), RolledBack: stored.Record.RolledBack}
	if stored.Pending() { // nobody may be waiting to record its result
		sight, err := latest.Peek(ctx)
		standing.Waiting = sight == run.Sight{}
		standing.Running = sight.Progress != nil
		standing.Failed = sight.Outcome != nil && sight.Outcome.Ending != run.Succeeded
		return standing, err
	}
	standing.Failed = stored.Row.Status == heat.DeploymentFailed || stored.Record.StillBroken
	if stored.WatchedRun() == "" {
		return standing, nil
	}
	status, err := keeper.Channel().RecentStatus(ctx)
	standing.Drifted = driftIn(stored, status).Text != ""
	return standing, err
}

// Onlooker returns what shows a deployment's latest run, whoever started that.
func (d *Deployer) Onlooker(ctx context.Context, serverID, id string) (*run.Onlooker, error) {
	ref := Ref{ID: id, ServerID: serverID}
	keeper, _, err := d.open(ctx, ref)
	if err != nil {
		return nil, err
	}
	// The archive's content is used, as whoever can edit Heat must not get to take a mask away by that.
	deployed, err := keeper.Deployed(ctx)
	if err != nil {
		return nil, err
	}
	stored := keeper.Stored()
	what := stored.Row.Action
	if stored.Record.RolledBack {
		what = "The rollback"
	}
	onlooker := &run.Onlooker{
		Run: *d.latestRun(keeper, time.Now()).run(), Content: deployed.Content, HasSecrets: stored.Record.KeyFingerprint != "",
		Title:  fmt.Sprintf("%s of deployment %q", what, stored.Record.Name),
		Reload: func(ctx context.Context) (*run.Outcome, error) { return d.outcomeOf(ctx, ref, stored) },
	}
	onlooker.Outcome, err = recordedOutcome(ctx, keeper)
	return onlooker, err
}

// outcomeOf reads a deployment again, for the end of the run that it had before.
func (d *Deployer) outcomeOf(ctx context.Context, ref Ref, before records.Stored) (*run.Outcome, error) {
	keeper, _, err := d.open(ctx, ref)
	if errors.Is(err, ErrGone) {
		return nil, fmt.Errorf("deployment %q has been deleted, and the rest of its output with it", before.Record.Name)
	}
	if err != nil {
		return nil, err
	}
	if keeper.Stored().RunID() != before.RunID() {
		return nil, fmt.Errorf("deployment %q has had another run since, such as a rollback, so the end of this one's output is gone", before.Record.Name)
	}
	return recordedOutcome(ctx, keeper)
}

// recordedOutcome is nil while the run is pending.
func recordedOutcome(ctx context.Context, keeper records.Keeper) (*run.Outcome, error) {
	if keeper.Stored().Pending() {
		return nil, nil
	}
	if err := keeper.LoadResult(ctx); err != nil {
		return nil, err
	}
	stored := keeper.Stored()
	outcome := &run.Outcome{Ending: run.Failed, Reason: stored.Row.StatusReason, Result: stored.Result()}
	if stored.Row.Status == heat.DeploymentComplete {
		outcome.Ending = run.Succeeded
	}
	return outcome, nil
}
