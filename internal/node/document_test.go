package node

import "testing"

func TestWhichStoredDocumentAWriteFromEarlierReadsMayReplace(t *testing.T) {
	const next = `{"deployments":[{"id":"ours"}],"heat-agent":{"poll_interval_ms":3000,"deployments":["a","b"]}}`
	for stored, want := range map[string]bool{
		`{"deployments":[],"heat-agent":{"poll_interval_ms":3000,"deployments":["a"],"soon":"x"}}`: true,
		`{"deployments":[{"id":"theirs"}],"heat-agent":{"poll_interval_ms":3000}}`:                 false,
		`{"deployments":[],"heat-agent":{"poll_interval_ms":3000,"deployments":["c"]}}`:            false,
		`{"deployments":[],"heat-agent":{"poll_interval_ms":3000,"upgrade":{"url":"new"}}}`:        false,
		`{}`: false,
		``:   false,
	} {
		if got := isIdleAndWithin([]byte(stored), []byte(next)); got != want {
			t.Errorf("%s gives %t", stored, got)
		}
	}
}
