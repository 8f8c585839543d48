package node

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// checkLater makes sure of a check within recentTime, for as long as anyone waits.
func (p *publisher) checkLater(ctx context.Context) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer != nil || p.waiters == 0 {
		return
	}
	p.timer = time.AfterFunc(recentTime, func() {
		p.locked(func() { p.timer = nil })
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTime)
		defer cancel()
		if err := channel.IgnoreGone(p.check(limited, false)); err != nil {
			tflog.Warn(ctx, "Could not check the node's document", map[string]any{"error": err.Error()})
			p.checkLater(ctx)
		}
	})
}

// leave ends a wait. The last to leave makes the check.
func (p *publisher) leave(ctx context.Context) error {
	var last bool
	p.locked(func() {
		p.waiters--
		if last = p.waiters == 0; last && p.timer != nil {
			p.timer.Stop()
			p.timer = nil
		}
	})
	if !last {
		p.checkLater(ctx)
		return nil
	}
	return p.lastCheck(ctx)
}

// lastCheck tries for a while, as no later one would make up for it.
func (p *publisher) lastCheck(ctx context.Context) error {
	for tries := 1; ; tries++ {
		err := p.check(ctx, false)
		if !openstack.IsTransient(err) || tries == lastCheckTries || openstack.Sleep(ctx, time.Second) != nil {
			return err
		}
	}
}
