package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// answerSlack is added to the time that a machine has to show that it is there, for a slow store or a slow machine.
const answerSlack = 6 * time.Second

// noteInstance is for a machine that has just answered. It lets whyGone know the machine for a deleted server later.
func (s Server) noteInstance(ctx context.Context) error {
	if s.InstanceID != "" {
		return s.Channel.NoteInstance(ctx, s.InstanceID)
	}
	status, err := s.Channel.RecentStatus(ctx)
	if status == nil {
		return err
	}
	return s.Channel.NoteInstance(ctx, status.InstanceID)
}

// whyGone says how the server's machine is known to be gone, and is empty for one that may only be off or cut off.
// A machine is gone if Nova had it and no longer has, or if another has taken its node.
func (s Server) whyGone(ctx context.Context) (string, error) {
	status, err := s.Channel.Status(ctx)
	if err != nil {
		return "", err
	}
	instanceID := s.InstanceID
	if status != nil {
		instanceID = cmp.Or(instanceID, status.InstanceID)
	}
	deleted, novaErr := s.Channel.InstanceWasDeleted(ctx, instanceID)
	var why string
	switch {
	case deleted:
		why = fmt.Sprintf("Its machine is gone: the server %q has been deleted in Nova.", instanceID)
	case s.isFromAnother(status):
		why = fmt.Sprintf("Its machine is gone: the node's machine now has the instance id %q, and %q does not answer.", status.InstanceID, s.InstanceID)
	default:
		return "", novaErr
	}
	if deleted && s.InstanceID != "" {
		return why, nil
	}
	// The status may be that of one machine while the node has two, and the one that counts is busy.
	answered, err := s.answers(ctx)
	if answered || err != nil {
		return "", err
	}
	return why, nil
}

// answers reports whether the server's own machine reports when it is asked to.
func (s Server) answers(ctx context.Context) (bool, error) {
	patience, cancel := context.WithTimeout(ctx, s.answerTime()+answerSlack)
	defer cancel()
	_, err := s.AskStatus(patience, func(*channel.Status) bool { return true })
	_, storeFailed := errors.AsType[*openstack.TroubledWaitError](err)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && !storeFailed {
		return false, nil
	}
	return err == nil, err
}
