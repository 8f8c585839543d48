package run

import (
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// silentPickup is how long a DELETE waits for a silent node, whose machine is often gone already.
	silentPickup = 2 * time.Minute
	// promptPickup is how long a machine that is there and idle needs, beyond two of its polls.
	promptPickup = 8 * time.Second
)

// presence is what a DELETE that has not started knows of its node's machine. Only one that is gone excuses it.
type presence struct {
	pollInterval time.Duration
	// lastSign is the latest time at which the machine was there, or may have been.
	lastSign time.Time
	// sawOwn and sawOther say whose status was read: that of the deployment's instance, or that of another.
	sawOwn, sawOther bool
	// instanceID is the one that the deployment's machine has reported.
	instanceID string
}

func (p *presence) observe(now time.Time, status *channel.Status, own bool) {
	if status == nil {
		return
	}
	p.sawOwn, p.sawOther = p.sawOwn || own, p.sawOther || !own
	if own {
		p.instanceID = status.InstanceID
	}
	if reported := now.Add(-status.Age); own && isOccupied(status) && isFresh(status) {
		p.lastSign = now
	} else if own && reported.After(p.lastSign) {
		p.lastSign = reported
	}
}

// isOccupied reports whether an agent has a reason to take no run for now.
func isOccupied(status *channel.Status) bool {
	return status.Running != "" || status.ShutdownDue || status.CloudInit != nil && status.CloudInit.Status == wire.CloudInitRunning
}

func (p *presence) wasReplaced() bool { return p.sawOther && !p.sawOwn }

// isGone reports whether the machine has been silent for too long, which is usually silentPickup. Two polls and
// promptPickup are enough when the timeout has ended, or when only another instance reports: the old one may still
// be up beside it, but would then answer at once.
func (p *presence) isGone(now time.Time, outOfTime bool) bool {
	patience := 2*p.pollInterval + promptPickup
	if !p.wasReplaced() && !outOfTime {
		patience = max(silentPickup, 2*p.pollInterval)
	}
	return now.Sub(p.lastSign) > patience
}
