package heat

import (
	"io"
	"strings"
	"testing"
)

func keepOurs(row Deployment) (Deployment, bool) { return row, row.ServerID == "ours" }

func TestOnlyAWholeListingCounts(t *testing.T) {
	const reply = `{"links": [{"rel": "self"}], "software_deployments": [{"id": "a", "server_id": "ours"}, {"id": "b"}, {"id": "c", "server_id": "ours"}]}`
	if rows, err := readRows(strings.NewReader(reply), keepOurs); err != nil || len(rows) != 2 || rows[1].ID != "c" {
		t.Fatalf("got %v (%v)", rows, err)
	}
	bad := []string{`{}`, `[]`, `{"software_deployments": null}`, `{"error": "busy"}`, `<html>`}
	for length := range len(reply) - 1 {
		bad = append(bad, reply[:length])
	}
	for _, text := range bad {
		if rows, err := readRows(strings.NewReader(text), keepOurs); err == nil {
			t.Errorf("%q gives %v", text, rows)
		}
	}
}

func TestAListingMayBeLargerThanAnyOneRow(t *testing.T) {
	row := `{"status_reason": "` + strings.Repeat("x", 1<<20) + `"},`
	parts := []io.Reader{strings.NewReader(`{"software_deployments": [`)}
	for range maxRowBytes>>20 + 1 {
		parts = append(parts, strings.NewReader(row))
	}
	if rows, err := readRows(io.MultiReader(append(parts, strings.NewReader(`{"server_id": "ours"}]}`))...), keepOurs); err != nil || len(rows) != 1 {
		t.Fatalf("got %d rows (%v)", len(rows), err)
	}
}
