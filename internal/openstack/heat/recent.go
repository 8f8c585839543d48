package heat

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
)

// keepTime is how long a listing that nobody uses is kept.
const keepTime = 15 * time.Second

// recent lets callers share a listing of a server's deployments, whose cost grows with their number. It knows what
// this process has written since.
type recent struct {
	listing keyed.Locks

	mutex   sync.Mutex
	servers map[string]*knownRows
	deleted map[string]bool
	// doubted is when a write last failed, which may have taken effect all the same.
	doubted time.Time
}

// knownRows is a server's latest listing, and the rows that were written after that began, each once.
type knownRows struct {
	began   time.Time
	listed  []Deployment
	written []writtenRow
	// expiry forgets all of it, unless a listing is under way.
	expiry  *time.Timer
	listing bool
}

type writtenRow struct {
	at  time.Time
	row Deployment
}

// DeploymentsSince is ListDeployments for one server, but takes any listing that began no earlier than since. The
// rows always show this process's own writes, and their maps must not be changed.
func (c *Client) DeploymentsSince(ctx context.Context, serverID string, since time.Time) ([]Deployment, error) {
	if rows, known := c.recent.rows(serverID, since); known {
		return rows, nil
	}
	unlock, err := c.recent.listing.Lock(ctx, serverID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if rows, known := c.recent.rows(serverID, since); known {
		return rows, nil
	}
	began, end := c.recent.beginListing(serverID)
	defer end()
	listed, err := c.ListDeployments(ctx, serverID)
	if err != nil {
		return nil, err
	}
	return c.recent.noteListing(serverID, began, listed), nil
}

func (r *recent) rows(serverID string, since time.Time) (rows []Deployment, known bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	server := r.servers[serverID]
	if server == nil || server.began.Before(since) || !server.began.After(r.doubted) {
		return nil, false
	}
	server.expiry.Reset(keepTime)
	return r.merge(server), true
}

func (r *recent) noteListing(serverID string, began time.Time, listed []Deployment) []Deployment {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	server := r.servers[serverID]
	server.began, server.listed = began, listed
	server.written = slices.DeleteFunc(server.written, func(write writtenRow) bool { return write.at.Before(began) })
	return r.merge(server)
}

// noteWrite takes the reply to a create or an update.
func (r *recent) noteWrite(row Deployment, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err != nil {
		r.doubted = time.Now()
		return
	}
	server := r.servers[row.ServerID]
	if server == nil {
		return
	}
	row.InputValues = maps.Clone(row.InputValues)
	if i := slices.IndexFunc(server.written, func(write writtenRow) bool { return write.row.ID == row.ID }); i >= 0 {
		server.written[i] = writtenRow{time.Now(), row}
	} else {
		server.written = append(server.written, writtenRow{time.Now(), row})
	}
}

func (r *recent) noteDelete(id string, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err != nil {
		r.doubted = time.Now()
		return
	}
	if r.deleted == nil {
		r.deleted = map[string]bool{}
	}
	r.deleted[id] = true
}

// beginListing has the server's writes noted from now on. Call end once the listing has been noted, or has failed.
func (r *recent) beginListing(serverID string) (began time.Time, end func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.servers == nil {
		r.servers = map[string]*knownRows{}
	}
	server := r.servers[serverID]
	if server == nil {
		server = &knownRows{}
		server.expiry = time.AfterFunc(keepTime, func() {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			if r.servers[serverID] == server && !server.listing {
				delete(r.servers, serverID)
			}
		})
		r.servers[serverID] = server
	}
	server.listing = true
	return time.Now(), func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		server.listing = false
		server.expiry.Reset(keepTime)
	}
}

func (r *recent) merge(server *knownRows) []Deployment {
	rows, places := slices.Clone(server.listed), map[string]int{}
	for i, row := range rows {
		places[row.ID] = i
	}
	for _, write := range server.written {
		if i, listed := places[write.row.ID]; listed {
			rows[i] = write.row
		} else {
			places[write.row.ID], rows = len(rows), append(rows, write.row)
		}
	}
	return slices.DeleteFunc(rows, func(row Deployment) bool { return r.deleted[row.ID] })
}
