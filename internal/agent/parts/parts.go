//go:build linux

// Package parts sends a large file through the store, a few sealed parts at a time. Package oneoff has the other end.
package parts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/readfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	uploadsAtOnce = 3
	// The pause between looks at the window grows from shortestPause to longestPause.
	shortestPause = 20 * time.Millisecond
	longestPause  = time.Second
	// refusalTries is how often a part is sent to a store that turns it down, as one that is full does.
	refusalTries = 3
	// landingTime is how long a write may go on after the fetch has stopped. One that is cut off may land later all
	// the same, when the receiver has already tidied up.
	landingTime = 5 * time.Second
)

var (
	errReceiverGone = errors.New("the receiver has stopped answering")
	errBegunBefore  = errors.New("the agent was restarted during the transfer, or another machine has this node too. Try again")
)

// Client is a *web.Client.
type Client interface {
	Do(ctx context.Context, request web.Request) (web.Reply, error)
}

type sender struct {
	client Client
	read   wire.FileRead
	// window is the latest that was read, and changed when that was first seen.
	window  wire.Window
	changed time.Time
	// begun counts the parts whose upload has.
	begun int
}

// Send returns nil once the receiver has the whole file of a fetch. However it ends, it writes nothing afterwards.
func Send(ctx context.Context, client Client, run wire.Config) error {
	s := &sender{client: client, read: *run.Delivery.Read, changed: time.Now()}
	if err := s.await(ctx, func(window wire.Window) bool { return window.Beat > 0 }); err != nil {
		return err
	}
	if s.window.First > 0 {
		return errBegunBefore
	}
	stopBeating := s.startBeating(ctx, run.InputText(wire.InputProgressURL))
	defer stopBeating()
	file, err := readfile.Take(ctx, s.read.Path)
	if err != nil {
		return err
	}
	defer file.Close()

	uploads, sending := errgroup.WithContext(ctx)
	uploads.SetLimit(uploadsAtOnce + 1)
	uploads.Go(func() error { return s.sendAll(sending, file, uploads) })
	err = uploads.Wait()
	if errors.Is(err, errReceiverGone) {
		s.emptyParts(ctx)
	}
	return err
}

func (s *sender) sendAll(ctx context.Context, file *readfile.Snapshot, uploads *errgroup.Group) error {
	count := wire.PartsIn(file.Size())
	digest := sha256.New()
	for index := range count {
		if err := s.await(ctx, func(window wire.Window) bool { return index < window.First+len(window.URLs) }); err != nil {
			return err
		}
		if index < s.window.First {
			return errBegunBefore
		}
		content, err := file.Part(ctx, index)
		if err != nil {
			return err
		}
		digest.Write(content)
		sealed, err := s.read.SealPart(index, wire.Part{FileSize: file.Size(), Digest: [sha256.Size]byte(digest.Sum(nil)), Content: content})
		if err != nil {
			return err
		}
		address := s.window.URLs[index-s.window.First]
		s.begun++
		uploads.Go(func() error { return s.upload(ctx, address, sealed) })
	}
	return s.await(ctx, func(window wire.Window) bool { return window.First >= count })
}

// await reads the window until it is as wanted, for as long as the receiver goes on writing it.
func (s *sender) await(ctx context.Context, wanted func(wire.Window) bool) error {
	began := time.Now()
	// A failed read says nothing of the receiver, so failures get a patience of their own.
	var failingSince time.Time
	for !wanted(s.window) {
		window, err := s.readWindow(ctx)
		if err == nil {
			failingSince = time.Time{}
		} else if failingSince.IsZero() {
			failingSince = time.Now()
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil && window.Beat > s.window.Beat:
			s.window, s.changed = window, time.Now()
		case time.Since(cmp.Or(failingSince, s.changed)) <= wire.FetchPatience:
			pace.Sleep(ctx, min(shortestPause+time.Since(began)/6, longestPause))
		case err != nil:
			return fmt.Errorf("%w: %w", errReceiverGone, err)
		default:
			return errReceiverGone
		}
	}
	return nil
}

func (s *sender) readWindow(ctx context.Context) (window wire.Window, err error) {
	ctx, cancel := context.WithTimeout(ctx, web.StoreTimeout)
	defer cancel()
	reply, err := s.client.Do(ctx, web.Request{
		Method: http.MethodGet, URL: s.read.WindowURL, Header: map[string]string{"X-Newest": "true"}, Limit: wire.MaxWindowBytes, Fresh: true,
	})
	if err != nil {
		return window, err
	}
	if json.Unmarshal(reply.Body, &window) != nil {
		return window, errors.New("its window is damaged")
	}
	return window, nil
}

// upload sits out a store that fails for a short while.
func (s *sender) upload(ctx context.Context, address string, sealed []byte) error {
	var firstFailure time.Time
	for tries := 1; ctx.Err() == nil; tries++ {
		err := s.put(ctx, address, sealed)
		if err == nil {
			return nil
		}
		if tries == 1 {
			firstFailure = time.Now()
		}
		if web.Refused(err) && tries >= refusalTries || time.Since(firstFailure) > wire.FetchPatience {
			return fmt.Errorf("a part of it could not be stored: %w", err)
		}
		pace.Sleep(ctx, pace.RetryDelay(tries, wire.FetchBeat, err))
	}
	return context.Cause(ctx)
}

// put outlasts ctx by landingTime.
func (s *sender) put(ctx context.Context, address string, body []byte) error {
	landing, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	stop := context.AfterFunc(ctx, func() {
		pace.Sleep(landing, landingTime)
		cutOff()
	})
	defer stop()
	_, err := s.client.Do(landing, web.Request{
		Method: http.MethodPut, URL: address, Body: body, Header: map[string]string{"Content-Type": "application/octet-stream"},
	})
	return err
}

// emptyParts is for a receiver that was killed. A machine cannot delete, so the names stay until the node's next run.
func (s *sender) emptyParts(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, web.StoreTimeout)
	defer cancel()
	for i, address := range s.window.URLs {
		if s.window.First+i < s.begun && ctx.Err() == nil {
			_ = s.put(ctx, address, nil) // what stays is sealed to a key that died with the receiver
		}
	}
}

// startBeating reports progress, by which the receiver tells a slow disk or network from a machine that has stopped.
func (s *sender) startBeating(ctx context.Context, address string) (stop func()) {
	ctx, end := context.WithCancel(ctx)
	progress := wire.Progress{StartedAt: time.Now(), Hostname: machine.Hostname()}
	var beating sync.WaitGroup
	beating.Go(func() {
		for ctx.Err() == nil {
			progress.Tail = fmt.Sprintf("sending the file for %s", time.Since(progress.StartedAt).Round(time.Second))
			limited, cancel := context.WithTimeout(ctx, 2*wire.FetchBeat)
			_ = s.put(limited, address, wire.Encode(progress)) // the next beat makes up for it
			cancel()
			pace.Sleep(ctx, wire.FetchBeat)
		}
	})
	return func() {
		end()
		beating.Wait()
	}
}
