//go:build linux

package install

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Tests shorten these.
var (
	firstPause = 200 * time.Millisecond
	// outageLimit is how long a download is tried again without getting further than it has been.
	outageLimit = 5 * time.Minute
	// refusalLimit takes its place if the store refuses. One replica can lack an object that was just written.
	refusalLimit = 15 * time.Second
)

const longestPause = 10 * time.Second

var errBadDigest = errors.New("what the object store sent does not have the right digest")

// fetcher gets the content of a run's files.
type fetcher struct {
	client *web.Client
	urls   wire.Downloads
	// local has, by digest, a file that may have that content.
	local      map[string]string
	downloaded sync.Map
}

func (f *fetcher) wasDownloaded(digest string) bool {
	_, found := f.downloaded.Load(digest)
	return found
}

// readManifest returns the run's entries, once they are known to be sound.
func (f *fetcher) readManifest(ctx context.Context, run wire.Config) ([]wire.FileEntry, error) {
	if run.Delivery.FilesURL == "" {
		return nil, errors.New("the config has files, which only a deployment that Terraform makes on a heat_node can deliver")
	}
	var body bytes.Buffer
	restart := func() (io.Writer, error) {
		body.Reset()
		return &body, nil
	}
	err := f.get(ctx, web.Request{URL: run.Delivery.FilesURL, Limit: wire.MaxManifestBytes, Fresh: true}, "", restart)
	if err == nil && json.Unmarshal(body.Bytes(), &f.urls) != nil {
		err = errors.New("it is not valid JSON")
	}
	if err != nil {
		return nil, fmt.Errorf("fetching the list of downloads: %w", err)
	}
	if err := f.download(ctx, run.Extras().Files, wire.MaxManifestBytes, restart); err != nil {
		return nil, fmt.Errorf("fetching the list of files: %w", err)
	}
	var manifest wire.Manifest
	decoder := json.NewDecoder(&body)
	decoder.DisallowUnknownFields() // a field from a newer release must not be passed over
	if err = decoder.Decode(&manifest); err == nil {
		err = validate(manifest.Entries)
	}
	if err != nil {
		return nil, fmt.Errorf("the list of files is not valid: %w", err)
	}
	return manifest.Entries, nil
}

func (f *fetcher) download(ctx context.Context, digest string, limit int64, restart func() (io.Writer, error)) error {
	if f.client == nil {
		return errors.New("the agent's copy of it is gone")
	}
	if f.urls[digest] == "" {
		return errors.New("the run has no download for it")
	}
	f.downloaded.Store(digest, true)
	return f.get(ctx, web.Request{URL: f.urls[digest], Limit: limit}, digest, restart)
}

// get tries until it has the reply, with the digest if there is one. restart returns an empty place to write it.
func (f *fetcher) get(ctx context.Context, request web.Request, digest string, restart func() (io.Writer, error)) error {
	request.Method, request.Long = http.MethodGet, true
	furthest, advancedAt := int64(0), time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		out, err := restart()
		if err != nil {
			return err
		}
		sum := sha256.New()
		counted := &countingWriter{out: io.MultiWriter(out, sum)}
		if _, err = f.client.Stream(ctx, request, counted); counted.err != nil {
			return counted.err
		}
		if err == nil && (digest == "" || hex.EncodeToString(sum.Sum(nil)) == digest) {
			return nil
		}
		if err == nil && request.Fresh {
			return errBadDigest
		} else if err == nil { // a cache on the way may have spoiled it
			request.Fresh = true
			continue
		}
		if counted.written > furthest {
			furthest, advancedAt = counted.written, time.Now()
		}
		stuck := time.Since(advancedAt)
		if web.Permanent(err) || errors.Is(err, web.ErrTooLarge) || stuck > outageLimit || web.Refused(err) && stuck > refusalLimit {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(pause, web.RetryAfter(err))):
		}
	}
}

// countingWriter keeps its own error, so that a full disk is not taken for a fault of the network.
type countingWriter struct {
	out     io.Writer
	written int64
	err     error
}

func (w *countingWriter) Write(data []byte) (count int, _ error) {
	count, w.err = w.out.Write(data)
	w.written += int64(count)
	return count, w.err
}
