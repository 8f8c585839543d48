package channel

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	windowSuffix = "window"
	partSuffix   = "part-"
)

// WindowObject names the object that holds the wire.Window of a fetch.
func (box Mailbox) WindowObject() string { return box.object(windowSuffix) }

func (box Mailbox) partObject(index int) string { return box.object(partSuffix + strconv.Itoa(index)) }

// FetchOf returns the mailbox of a window or a part, and false for any other object.
func FetchOf(object string) (Mailbox, bool) {
	rest, isOfRun := strings.CutPrefix(object, RunPrefix)
	token, suffix, _ := strings.Cut(rest, "-")
	return Mailbox{Token: token}, isOfRun && (suffix == windowSuffix || strings.HasPrefix(suffix, partSuffix))
}

// Parts are the objects in which one fetched file travels. It is safe for concurrent use.
type Parts struct {
	Store     store.Objects
	Signer    store.Signer
	Container string
	Mailbox   Mailbox
}

// SetWindow lets the machine send part first and the few that follow it, up to the file's count.
func (p Parts) SetWindow(ctx context.Context, first, count, beat int) error {
	window := wire.Window{First: first, Beat: beat}
	for index := first; index < min(first+wire.WindowParts, count); index++ {
		window.URLs = append(window.URLs, p.Signer.URL(http.MethodPut, p.Mailbox.partObject(index), p.Mailbox.Expires))
	}
	return p.Store.Put(ctx, p.Container, p.Mailbox.WindowObject(), wire.Encode(window))
}

// Get returns nothing for a part that has not arrived, or that the machine has emptied.
func (p Parts) Get(ctx context.Context, index int) ([]byte, error) {
	object, err := p.Store.Get(ctx, p.Container, p.Mailbox.partObject(index), wire.MaxSealedPartBytes)
	return object.Body, store.IgnoreNotFound(err)
}

// Remove is for a part that has been received.
func (p Parts) Remove(ctx context.Context, index int) error {
	return p.Store.Delete(ctx, p.Container, p.Mailbox.partObject(index))
}

// Clear removes the parts from first up to end, any other that a listing shows, and then the window.
func (p Parts) Clear(ctx context.Context, first, end int) error {
	// A PUT whose reply was lost is sent again, and so brings back a part that was removed.
	listed, err := p.Store.List(ctx, p.Container, p.Mailbox.object(partSuffix))
	if err != nil {
		return store.IgnoreNotFound(err)
	}
	names := map[string]bool{}
	for _, name := range listed {
		names[name] = true
	}
	for index := first; index < end; index++ {
		names[p.Mailbox.partObject(index)] = true
	}
	var deletes errgroup.Group
	deletes.SetLimit(wire.WindowParts)
	for name := range names {
		deletes.Go(func() error { return p.Store.Delete(ctx, p.Container, name) })
	}
	if err := deletes.Wait(); err != nil {
		return err
	}
	return p.Store.Delete(ctx, p.Container, p.Mailbox.WindowObject())
}
