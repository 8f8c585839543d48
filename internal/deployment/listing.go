package deployment

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const (
	// rowsPerRequest is about how many rows Heat lists in the time that a request takes.
	rowsPerRequest = 10
	// maxKeptBytes limits the values that a refresh keeps of its listings. Further rows are read again when they are needed.
	maxKeptBytes = 16 << 20
)

// rowFinder reads deployments from Heat, which lists either one server's or the whole project's. A refresh goes server
// by server for as long as the project is large beside the state, so that other states' deployments cost it nothing.
type rowFinder struct {
	heat  heat.Software
	owner string

	// listing is locked by server.
	listing keyed.Locks
	mutex   sync.Mutex
	// shared has a server's latest listing, for as long as any caller waits for one.
	shared map[string]*sharedListing

	// places numbers the servers in the order in which a refresh first asked for them, from 1.
	places map[string]int
	// small says, for a number of servers, whether listing the project costs less than listing that many.
	small      keyed.Cache[bool]
	useProject atomic.Bool
	// refreshed has the listings that a refresh has made, by server. That of the project is under "".
	refreshed keyed.Cache[map[string]keptRow]
	keptBytes atomic.Int64
	// handedOut holds the ids of the rows that a refresh has had, and so may have changed.
	handedOut sync.Map
}

type sharedListing struct {
	callers int
	began   time.Time
	rows    []heat.Deployment
}

// keptRow has no values but its record, unless it is complete.
type keptRow struct {
	heat.Deployment
	complete bool
}

// ofServer returns a listing that began after the call. Calls that come together share one, whose rows they must not change.
func (f *rowFinder) ofServer(ctx context.Context, serverID string) ([]heat.Deployment, error) {
	called := time.Now()
	shared := f.join(serverID)
	defer f.leave(serverID)
	unlock, err := f.listing.Lock(ctx, serverID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if shared.began.After(called) {
		return shared.rows, nil
	}
	began := time.Now()
	rows, err := f.heat.ListDeployments(ctx, serverID)
	if err != nil {
		return nil, err
	}
	shared.began = began
	shared.rows = rows
	return rows, nil
}

func (f *rowFinder) join(serverID string) *sharedListing {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.shared == nil {
		f.shared = map[string]*sharedListing{}
	}
	if f.shared[serverID] == nil {
		f.shared[serverID] = &sharedListing{}
	}
	f.shared[serverID].callers++
	return f.shared[serverID]
}

func (f *rowFinder) leave(serverID string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.shared[serverID].callers--
	if f.shared[serverID].callers == 0 {
		delete(f.shared, serverID)
	}
}

// find reads a deployment afresh, with the others on its server, unless the Ref has those. It returns ErrGone if there is none.
func (f *rowFinder) find(ctx context.Context, ref Ref) (_ heat.Deployment, _ []heat.Deployment, err error) {
	rows := ref.listing
	if rows == nil {
		rows, err = f.ofServer(ctx, ref.ServerID)
	}
	if err != nil {
		return heat.Deployment{}, nil, err
	}
	i := slices.IndexFunc(rows, func(row heat.Deployment) bool { return row.ID == ref.ID })
	if i < 0 {
		return heat.Deployment{}, nil, ErrGone
	}
	return rows[i], rows, nil
}

// forRefresh answers from an earlier listing, once for each deployment. Only a new listing can say that one is gone.
func (f *rowFinder) forRefresh(ctx context.Context, ref Ref) (heat.Deployment, error) {
	useProject, err := f.projectIsCheaper(ctx, ref.ServerID)
	if err != nil {
		return heat.Deployment{}, err
	}
	scope := ref.ServerID
	if useProject {
		scope = ""
	}
	kept, err := f.kept(ctx, scope)
	if err != nil {
		return heat.Deployment{}, err
	}
	_, hadBefore := f.handedOut.LoadOrStore(ref.ID, true)
	if kept[ref.ID].complete && !hadBefore {
		return kept[ref.ID].Deployment, nil
	}
	row, _, err := f.find(ctx, ref)
	return row, err
}

func (f *rowFinder) projectIsCheaper(ctx context.Context, serverID string) (bool, error) {
	servers := serversToWeigh(f.place(serverID))
	if f.useProject.Load() {
		return true, nil
	}
	if servers == 0 {
		return false, nil
	}
	return f.small.Get(ctx, strconv.Itoa(servers), func() (bool, error) { return f.heat.IsSmallerThan(ctx, servers*rowsPerRequest) })
}

// serversToWeigh returns the number of servers against which the project's size is weighed when a refresh has come to
// a place: 3, 12, 48 and so on, so that weighing costs a fixed share. Before the first it is 0.
func serversToWeigh(place int) (servers int) {
	for next := 3; next <= place; next *= 4 {
		servers = next
	}
	return servers
}

func (f *rowFinder) place(serverID string) int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.places == nil {
		f.places = map[string]int{}
	}
	if f.places[serverID] == 0 {
		f.places[serverID] = len(f.places) + 1
	}
	return f.places[serverID]
}

// ofProject lists the project once, and returns its rows by id.
func (f *rowFinder) ofProject(ctx context.Context) (map[string]keptRow, error) {
	return f.kept(ctx, "")
}

// kept lists a server, or with no id the project, once.
func (f *rowFinder) kept(ctx context.Context, serverID string) (map[string]keptRow, error) {
	if serverID == "" {
		f.useProject.Store(true)
	}
	return f.refreshed.Get(ctx, serverID, func() (map[string]keptRow, error) {
		complete := map[string]bool{}
		rows, err := f.heat.ScanDeployments(ctx, serverID, func(row heat.Deployment) (heat.Deployment, bool) {
			complete[row.ID] = f.takeRoomFor(row, serverID != "")
			if complete[row.ID] {
				return row, true
			}
			return records.WithoutValues(row), true
		})
		byID := make(map[string]keptRow, len(rows))
		for _, row := range rows {
			byID[row.ID] = keptRow{row, complete[row.ID]}
		}
		return byID, err
	})
}

// takeRoomFor reports whether a row's values are kept. Of the project's rows, those of other owners are not.
func (f *rowFinder) takeRoomFor(row heat.Deployment, anyOwner bool) bool {
	record, _ := records.Parse(row)
	if !anyOwner && record != nil && record.Owner != f.owner {
		return false
	}
	size := len(row.OutputValues)
	for _, value := range row.InputValues {
		size += len(value)
	}
	return f.keptBytes.Add(int64(size)) <= maxKeptBytes
}
