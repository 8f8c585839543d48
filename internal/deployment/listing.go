package deployment

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Heat lists either one server's deployments or the whole project's. A refresh goes server by server for as long as
// the project is large beside the state, so that other states' deployments cost it nothing.

const (
	// rowsPerRequest is about how many rows Heat lists in the time that a request takes.
	rowsPerRequest = 10
	// maxListedBytes limits the values that a listing of the project holds on to. Further rows are read by server.
	maxListedBytes = 16 << 20
	// shareTime is how old a listing may be for a change, so that changes which start together share one.
	shareTime = time.Second
)

// listings is what one process's refreshes share.
type listings struct {
	mutex sync.Mutex
	// places numbers the servers in the order in which they were first asked for, from 1.
	places map[string]int
	// small says, for a number of servers, whether listing the project costs less than listing that many.
	small   keyed.Cache[bool]
	wantAll atomic.Bool
	all     keyed.Cache[map[string]listedRow]
}

// listedRow has no values but its record, unless it is whole.
type listedRow struct {
	heat.Deployment
	whole bool
}

// serversToWeigh returns the number of servers against which the project's size is weighed when a refresh has come to
// a place: 3, 12, 48 and so on, so that weighing costs a fixed share. Before the first it is 0.
func serversToWeigh(place int) (servers int) {
	for next := 3; next <= place; next *= 4 {
		servers = next
	}
	return servers
}

func (l *listings) place(serverID string) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.places == nil {
		l.places = map[string]int{}
	}
	if l.places[serverID] == 0 {
		l.places[serverID] = len(l.places) + 1
	}
	return l.places[serverID]
}

// refreshRow may answer from any listing that this process has made.
func (d *Deployer) refreshRow(ctx context.Context, ref Ref) (heat.Deployment, error) {
	useAll := d.listings.wantAll.Load()
	if servers := serversToWeigh(d.listings.place(ref.ServerID)); !useAll && servers > 0 {
		var err error
		useAll, err = d.listings.small.Get(ctx, strconv.Itoa(servers), func() (bool, error) { return d.heat.IsSmallerThan(ctx, servers*rowsPerRequest) })
		if err != nil {
			return heat.Deployment{}, err
		}
	}
	if useAll {
		if rows, err := d.allRows(ctx); err != nil || rows[ref.ID].whole {
			return rows[ref.ID].Deployment, err
		}
	}
	return d.findRow(ctx, ref, time.Time{})
}

// allRows lists the project once.
func (d *Deployer) allRows(ctx context.Context) (map[string]listedRow, error) {
	d.listings.wantAll.Store(true)
	return d.listings.all.Get(ctx, "", func() (map[string]listedRow, error) {
		room, whole := maxListedBytes, map[string]bool{}
		rows, err := d.heat.ScanDeployments(ctx, "", func(row heat.Deployment) (heat.Deployment, bool) {
			size := len(row.OutputValues)
			for _, value := range row.InputValues {
				size += len(value)
			}
			stored, _ := recordOf(row)
			if whole[row.ID] = size <= room && (stored == nil || stored.Owner == d.owner); whole[row.ID] {
				room -= size
			} else {
				row.InputValues, row.OutputValues = map[string]json.RawMessage{wire.InputRecord: row.InputValues[wire.InputRecord]}, nil
			}
			return row, true
		})
		byID := make(map[string]listedRow, len(rows))
		for _, row := range rows {
			byID[row.ID] = listedRow{row, whole[row.ID]}
		}
		return byID, err
	})
}

// findRow takes a listing of the server that began no earlier than since. Only a new one can say that a row is gone.
func (d *Deployer) findRow(ctx context.Context, ref Ref, since time.Time) (heat.Deployment, error) {
	now := time.Now()
	row, err := d.rowSince(ctx, ref, since)
	if errors.Is(err, ErrGone) {
		return d.rowSince(ctx, ref, now)
	}
	return row, err
}

func (d *Deployer) rowSince(ctx context.Context, ref Ref, since time.Time) (heat.Deployment, error) {
	rows, err := d.heat.DeploymentsSince(ctx, ref.ServerID, since)
	if err != nil {
		return heat.Deployment{}, err
	}
	for _, row := range rows {
		if row.ID == ref.ID {
			return row, nil
		}
	}
	return heat.Deployment{}, ErrGone
}
