package heat

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestASharedListingShowsOwnWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r recent
		row := func(id, status string) Deployment { return Deployment{ID: id, ServerID: "web", Status: status} }
		tick := func() time.Time {
			time.Sleep(time.Second)
			return time.Now()
		}
		expect := func(since time.Time, want string) {
			t.Helper()
			got := []string{"unknown"}
			if rows, known := r.rows("web", since); known {
				got = nil
				for _, row := range rows {
					got = append(got, row.ID+"="+row.Status)
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("got %v, want %s", got, want)
			}
		}
		r.noteWrite(row("a", "older than the listing"), nil)
		expect(time.Time{}, "unknown")

		tick()
		began, end := r.beginListing("web")
		time.Sleep(2 * keepTime)
		r.noteWrite(row("b", "new"), nil)
		r.noteDelete("c", nil)
		r.noteListing("web", began, []Deployment{row("a", "listed"), row("b", "listed"), row("c", "listed")})
		end()
		r.noteWrite(row("d", "made"), nil)
		r.noteWrite(row("d", "changed"), nil)
		r.noteWrite(Deployment{ID: "e", ServerID: "db"}, nil)
		expect(began, "a=listed b=new d=changed")
		expect(tick(), "unknown")

		r.noteWrite(Deployment{}, errors.New("no reply"))
		expect(began, "unknown")

		r.mutex.Lock()
		if written := r.servers["web"].written; len(written) != 2 {
			t.Errorf("the writes kept are %v", written)
		}
		r.mutex.Unlock()
		time.Sleep(2 * keepTime)
		if synctest.Wait(); len(r.servers) > 0 {
			t.Errorf("still kept: %v", r.servers)
		}
	})
}
