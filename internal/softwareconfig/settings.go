package softwareconfig

import (
	"cmp"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Limits of the time between two runs of a check.
const (
	MinCheckInterval = time.Second
	MaxCheckInterval = 7 * 24 * time.Hour
)

// Limits of the time that a run waits for its check to pass.
const (
	MinHealthyTimeout = time.Second
	MaxHealthyTimeout = 24 * time.Hour
)

// WithCheck adds a check to extras. It leaves out the default interval, so that spelling that out runs nothing.
func WithCheck(extras wire.Extras, script string, interval time.Duration) wire.Extras {
	extras.Check = charset.Clean(script)
	if extras.Check != "" && interval != wire.DefaultCheckInterval {
		extras.CheckSeconds = int64(interval / time.Second)
	}
	return extras
}

// CheckSettings reports what is wrong with extras whose files, if they have any, are not scanned yet.
// A group that is not known yet is empty.
func CheckSettings(group string, extras wire.Extras, hasFiles bool) error {
	if hasFiles {
		extras.Files = "not scanned yet"
	}
	source := Source{Config: wire.Config{Group: cmp.Or(group, wire.GroupScript)}}
	return hookspec.CheckExtras(source.WithExtras(extras).Config)
}
