package wire

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestNoticesTravelWithinTheirLimitsAndAreNoOutputs(t *testing.T) {
	long := slices.Repeat([]string{strings.Repeat("é", MaxNoticeBytes)}, 2*MaxNotices)
	sent := Result{Notices: append([]string{"first"}, long...)}.Fit()
	var got Result
	if err := json.Unmarshal(Encode(sent), &got); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Notices, sent.Notices) || len(got.Outputs) != 0 {
		t.Fatalf("got %.40q and %d outputs", got.Notices, len(got.Outputs))
	}
	if len(got.Notices) != MaxNotices || got.Notices[0] != "first" || len(got.Notices[1]) > MaxNoticeBytes {
		t.Errorf("got %.40q", got.Notices)
	}
}
