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
	packs  packs
	// local has, by digest, a file that may have that content.
	local      map[string]string
	downloaded sync.Map
}

func (f *fetcher) wasDownloaded(digest string) bool {
	_, found := f.downloaded.Load(digest)
	return found
}

// readManifest returns the run's manifest, once it is known to be sound.
func (f *fetcher) readManifest(ctx context.Context, run wire.Config) (*wire.Manifest, error) {
	if run.Delivery.FilesURL == "" {
		return nil, errors.New("the config has files, which only a deployment that Terraform makes on a heat_node can deliver")
	}
	downloads, err := f.readDownloads(ctx, run)
	if err != nil {
		return nil, fmt.Errorf("fetching the list of downloads: %w", err)
	}
	f.urls = downloads.Single
	var body bytes.Buffer
	if err := f.download(ctx, run.Extras().Files, wire.MaxManifestBytes, emptying(&body)); err != nil {
		return nil, fmt.Errorf("fetching the list of files: %w", err)
	}
	var manifest wire.Manifest
	decoder := json.NewDecoder(&body)
	decoder.DisallowUnknownFields() // a field from a newer release must not be passed over
	err = decoder.Decode(&manifest)
	if err == nil {
		err = validate(manifest.Entries)
	}
	if err == nil {
		err = validateWatches(manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("the list of files is not valid: %w", err)
	}
	if err := f.packs.arrange(downloads.Packs, manifest.Entries); err != nil {
		return nil, fmt.Errorf("the list of downloads is not valid: %w", err)
	}
	return &manifest, nil
}

func (f *fetcher) readDownloads(ctx context.Context, run wire.Config) (downloads wire.PackedDownloads, err error) {
	var body bytes.Buffer
	request := web.Request{URL: run.Delivery.FilesURL, Limit: wire.MaxManifestBytes, Fresh: true}
	err = f.get(ctx, request, emptying(&body), func(string) bool { return true })
	if err != nil {
		return downloads, err
	}
	if run.Extras().PackedFiles {
		err = json.Unmarshal(body.Bytes(), &downloads)
	} else {
		err = json.Unmarshal(body.Bytes(), &downloads.Single)
	}
	if err != nil {
		return downloads, errors.New("it is not valid JSON")
	}
	return downloads, nil
}

func emptying(body *bytes.Buffer) func() (io.Writer, error) {
	return func() (io.Writer, error) {
		body.Reset()
		return body, nil
	}
}

// download writes the content that has a digest. Files in packs come fastest in the order of their paths.
func (f *fetcher) download(ctx context.Context, digest string, limit int64, restart func() (io.Writer, error)) error {
	if f.client == nil {
		return errors.New("the agent's copy of it is gone")
	}
	f.downloaded.Store(digest, true)
	if url := f.urls[digest]; url != "" {
		return f.get(ctx, web.Request{URL: url, Limit: limit}, restart, func(got string) bool { return got == digest })
	}
	content, err := f.fromPack(ctx, digest)
	if err != nil {
		return err
	}
	out, err := restart()
	if err != nil {
		return err
	}
	_, err = out.Write(content)
	return err
}

// get tries until it has a reply that isSound, which is given its SHA-256. restart returns an empty place to write it.
func (f *fetcher) get(ctx context.Context, request web.Request, restart func() (io.Writer, error), isSound func(digest string) bool) error {
	request.Method, request.Long = http.MethodGet, true
	furthest, advancedAt := int64(0), time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		out, err := restart()
		if err != nil {
			return err
		}
		sum := sha256.New()
		counted := &countingWriter{out: io.MultiWriter(out, sum)}
		_, err = f.client.Stream(ctx, request, counted)
		if counted.err != nil {
			return counted.err
		}
		if err == nil {
			if isSound(hex.EncodeToString(sum.Sum(nil))) {
				return nil
			}
			if request.Fresh {
				return errBadDigest
			}
			request.Fresh = true // a cache on the way may have spoiled it
			continue
		}
		if counted.written > furthest {
			furthest, advancedAt = counted.written, time.Now()
		}
		if isHopeless(err, time.Since(advancedAt)) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(pause, web.RetryAfter(err))):
		}
	}
}

func isHopeless(err error, stuck time.Duration) bool {
	switch {
	case web.Permanent(err), errors.Is(err, web.ErrTooLarge):
		return true
	case web.Refused(err) && stuck > refusalLimit:
		return true
	}
	return stuck > outageLimit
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
