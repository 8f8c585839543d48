package node

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// stampObject holds a random text from whoever last set about writing the document.
	stampObject   = "document-stamp"
	maxStampBytes = 1 << 10
	// maxRounds bounds the rewriting of a document that others keep changing.
	maxRounds = 20
	// roundPause grows with each round, so that two writers fall out of step.
	roundPause = 50 * time.Millisecond
)

// An edit changes a stored document that has settings. It returns false if it cannot tell what is right without a rebuild.
type edit func(*wire.Document) bool

// A build makes the whole document from fresh reads of what it stands for. It gets the stored one, which may be empty.
type build func(context.Context, wire.Document) (wire.Document, error)

// documentWriter writes one node's document for all of this process.
//
// The store has no compare-and-swap, so another pipeline's write can undo ours, and ours can undo theirs. Each writer
// therefore puts a stamp before it reads the document, and reads the stamp again after it has written. If two overlap,
// at least one finds the other's stamp, and builds the document anew under a new stamp. That stamp in turn warns anyone
// whose write has yet to land. So whoever writes last either was alone, or goes on to build the document anew.
type documentWriter struct {
	objects   store.Objects
	container string
	rebuild   build

	// turn is full while a goroutine writes. It guards inDoubt.
	turn chan struct{}
	// inDoubt is set after a write that failed, and so may have undone another with nobody to notice.
	inDoubt bool

	mutex sync.Mutex
	// waiting are the edits that are still to be made. Whoever has the turn makes them all in one write.
	waiting []*edit
}

func newDocumentWriter(objects store.Objects, container string, rebuild build) *documentWriter {
	return &documentWriter{objects: objects, container: container, rebuild: rebuild, turn: make(chan struct{}, 1)}
}

func (w *documentWriter) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case w.turn <- struct{}{}:
		return func() { <-w.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// apply returns once the stored document has the change, and no write of ours has undone anyone else's.
func (w *documentWriter) apply(ctx context.Context, change edit) error {
	w.enqueue(&change)
	defer w.dequeue(&change)
	release, err := w.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	batch := w.queued()
	if !slices.Contains(batch, &change) {
		return nil // it was part of another's write
	}
	err = w.settle(ctx, w.editOrRebuild(batch), w.rebuild)
	if err == nil {
		w.dequeue(batch...)
	}
	return err
}

// replace is apply for a document that is built in another way than usual.
func (w *documentWriter) replace(ctx context.Context, instead build) error {
	release, err := w.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	return w.settle(ctx, instead, instead)
}

func (w *documentWriter) enqueue(change *edit) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.waiting = append(w.waiting, change)
}

func (w *documentWriter) dequeue(changes ...*edit) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.waiting = slices.DeleteFunc(w.waiting, func(change *edit) bool { return slices.Contains(changes, change) })
}

func (w *documentWriter) queued() []*edit {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Clone(w.waiting)
}

func (w *documentWriter) editOrRebuild(batch []*edit) build {
	return func(ctx context.Context, document wire.Document) (wire.Document, error) {
		if document.Settings == nil {
			return w.rebuild(ctx, document)
		}
		enough := !w.inDoubt
		for _, change := range batch {
			made := (*change)(&document)
			enough = enough && made
		}
		if enough {
			return document, nil
		}
		return w.rebuild(ctx, document)
	}
}

// settle writes the first document, and then one that is built again for as long as another writer overlaps.
func (w *documentWriter) settle(ctx context.Context, first, again build) error {
	next := first
	for round := range maxRounds {
		settled, err := w.round(ctx, next)
		w.inDoubt = !settled
		if settled || err != nil {
			return err
		}
		next = again
		if err := openstack.Sleep(ctx, mathrand.N(time.Duration(round+1)*roundPause)); err != nil {
			return err
		}
	}
	return fmt.Errorf("something else wrote the document in %s during each of %d tries, so a run may be missing from it; "+
		"apply again when fewer pipelines are at work on the node", w.container, maxRounds)
}

// round reports whether the stored document is right, or else is sure to be put right by someone else.
func (w *documentWriter) round(ctx context.Context, next build) (settled bool, err error) {
	stamp := []byte(rand.Text())
	if err := w.put(ctx, stampObject, stamp); err != nil {
		return false, err
	}
	stored, object, err := readDocument(ctx, w.objects, w.container)
	if err != nil {
		return false, err
	}
	document, err := next(ctx, stored)
	if err != nil {
		return false, err
	}
	body, err := wire.Marshal(document)
	if err != nil {
		return false, err
	}
	if len(body) > wire.MaxDocumentBytes {
		return false, fmt.Errorf("the %d pending runs in %s take %d bytes, and a node takes %d at a time",
			len(document.Deployments), w.container, len(body), wire.MaxDocumentBytes)
	}
	if bytes.Equal(body, object.Body) {
		return true, nil
	}
	if err := w.put(ctx, documentObject, body); err != nil {
		return false, err
	}
	latest, err := w.objects.Get(ctx, w.container, stampObject, maxStampBytes)
	if store.IsNotFound(err) || errors.Is(err, store.ErrTooLarge) {
		return false, nil
	}
	return err == nil && bytes.Equal(latest.Body, stamp), err
}

func (w *documentWriter) put(ctx context.Context, name string, body []byte) error {
	err := w.objects.Put(ctx, w.container, name, body)
	if store.IsNotFound(err) {
		return channel.ErrGone
	}
	return err
}
