package heat

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
)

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

// knownRows is a server's latest listing, and the rows that were written after that began, in order.
type knownRows struct {
	began   time.Time
	listed  []Deployment
	written []writtenRow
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
	began := time.Now()
	listed, err := c.ListDeployments(ctx, serverID)
	if err != nil {
		return nil, err
	}
	return c.recent.noteListing(serverID, began, listed), nil
}

func (r *recent) rows(serverID string, since time.Time) (rows []Deployment, known bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	server := r.server(serverID)
	if server.began.Before(since) || !server.began.After(r.doubted) {
		return nil, false
	}
	return r.merge(server), true
}

func (r *recent) noteListing(serverID string, began time.Time, listed []Deployment) []Deployment {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	server := r.server(serverID)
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
	server := r.server(row.ServerID)
	row.InputValues = maps.Clone(row.InputValues)
	server.written = append(server.written, writtenRow{time.Now(), row})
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

func (r *recent) server(id string) *knownRows {
	if r.servers == nil {
		r.servers = map[string]*knownRows{}
	}
	if r.servers[id] == nil {
		r.servers[id] = &knownRows{}
	}
	return r.servers[id]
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
