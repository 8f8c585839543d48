//go:build linux

package install

import (
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// FitDrift returns as much of the drift as takes room bytes in JSON. Texts are cut first, evenly. If there is no room
// even to name every deployment, the rest appear once others are repaired.
func FitDrift(drift map[string]wire.Drift, room int) map[string]wire.Drift {
	const cut = "[more]"
	size := func(id string, entry wire.Drift) int {
		return len(wire.Quote(id)) + len(wire.Encode(entry)) + len(":,")
	}
	if len(drift) == 0 || len(wire.Encode(drift)) <= room {
		return drift
	}
	fitted := map[string]wire.Drift{}
	room -= len("{}")
	for i, id := range slices.Sorted(maps.Keys(drift)) {
		entry, share := drift[id], room/(len(drift)-i)
		for kept := entry.Text; size(id, entry) > share && kept != ""; {
			if end := strings.LastIndexByte(strings.TrimSuffix(kept, "\n"), '\n'); end >= 0 {
				kept = kept[:end+1]
			} else {
				kept = strings.ToValidUTF8(kept[:len(kept)/2], "")
			}
			entry.Text = kept + cut
		}
		if size(id, entry) <= room {
			fitted[id], room = entry, room-size(id, entry)
		}
	}
	return fitted
}
