package channel

import (
	"context"
	"errors"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ByHeat is the part of a Channel that is the same for every server to which Heat itself delivers. Such a server sees
// whatever Heat has for it, and says nothing about itself.
type ByHeat struct{}

var errNeedsNode = errors.New("this needs a heat_node, and the server is in a Heat stack")

func (ByHeat) Abilities() Abilities     { return Abilities{} }
func (ByHeat) Archive() (Archive, bool) { return nil, false }

func (ByHeat) Deliver(context.Context, string) error       { return nil }
func (ByHeat) Withdraw(context.Context, string) error      { return nil }
func (ByHeat) Publish(context.Context) error               { return nil }
func (ByHeat) Shows(context.Context, string) (bool, error) { return true, nil }
func (ByHeat) Announce(context.Context) error              { return nil }

func (ByHeat) Status(context.Context) (*Status, error)                  { return nil, nil }
func (ByHeat) RecentStatus(context.Context) (*Status, error)            { return nil, nil }
func (ByHeat) AskForStatus(context.Context) error                       { return errNeedsNode }
func (ByHeat) PollInterval() time.Duration                              { return 0 }
func (ByHeat) WantedAgent(context.Context) (string, error)              { return "", nil }
func (ByHeat) NoteInstance(context.Context, string) error               { return nil }
func (ByHeat) InstanceWasDeleted(context.Context, string) (bool, error) { return false, nil }

func (ByHeat) NoteStart(context.Context, string, history.Subject, wire.Config) {}
func (ByHeat) NoteEnd(context.Context, string, Mailbox, history.Ending) error  { return nil }

func (ByHeat) FilesURL(context.Context, string, string, time.Time) (string, bool, error) {
	return "", false, errNeedsNode
}

func (ByHeat) Parts(Mailbox) Parts { return Parts{} }

func (ByHeat) RemoveOneOff(context.Context, Mailbox) error { return nil }

func (ByHeat) AddOneOff(context.Context, Mailbox, wire.Config) error { return errNeedsNode }
