package heat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// listingRetries is apart from max_retries, and high: a parallel destroy spoils many listings on a healthy cloud.
	listingRetries = 30
	listingPause   = 50 * time.Millisecond
	// maxRowBytes is far more than the requests that fill a deployment can hold.
	maxRowBytes = 64 << 20
)

// ListDeployments returns a server's deployments, or with no serverID the whole project's, oldest first.
// It is the only way that we read them: showing one makes Heat take in a waiting result by its own rules, or fail on it.
func (c *Client) ListDeployments(ctx context.Context, serverID string) ([]Deployment, error) {
	return c.ScanDeployments(ctx, serverID, func(row Deployment) (Deployment, bool) { return row, true })
}

// Picker returns what to keep of a row, if anything. That must include its ConfigID. It may see a row more than once.
type Picker func(Deployment) (kept Deployment, wanted bool)

// ScanDeployments is ListDeployments, but holds only what pick keeps. Heat neither pages this listing nor filters it
// by anything but the server, so the reply is read as it arrives.
func (c *Client) ScanDeployments(ctx context.Context, serverID string, pick Picker) (rows []Deployment, err error) {
	query := url.Values{}
	if serverID != "" {
		query.Set("server_id", serverID)
	}
	read := func(body io.Reader) (err error) {
		rows, err = readRows(body, pick)
		return err
	}
	for retries := 0; ; retries++ {
		_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{deploymentsPath}, Query: query, ReadReply: read})
		// Heat loads each row's config after the rows, and answers so if one was deleted in between.
		current := !openstack.HasType(err, "AttributeError")
		if err == nil {
			rows, current, err = c.keepOwnDeployments(ctx, rows)
		}
		if err != nil && !openstack.HasType(err, "AttributeError") || current {
			return rows, err
		}
		if retries == listingRetries {
			return nil, cmp.Or(err, errors.New("the deployments in Heat kept changing while they were listed"))
		}
		if err := openstack.Sleep(ctx, time.Duration(retries+1)*listingPause); err != nil {
			return nil, err
		}
	}
}

// readRows fails unless the whole list has come: a part of it would make deployments seem gone.
func readRows(body io.Reader, pick Picker) (rows []Deployment, err error) {
	limited := &io.LimitedReader{R: body, N: maxRowBytes}
	decoder := json.NewDecoder(limited)
	expect := func(want json.Token) error {
		token, err := decoder.Token()
		if err == nil && token != want {
			err = errors.New("it is not a list of deployments")
		}
		return err
	}
	if err := expect(json.Delim('{')); err != nil {
		return nil, err
	}
	for expect(deploymentsPath) != nil {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return nil, fmt.Errorf("it has no list of deployments: %w", err)
		}
	}
	if err := expect(json.Delim('[')); err != nil {
		return nil, err
	}
	for decoder.More() {
		var row Deployment
		if err := decoder.Decode(&row); err != nil && limited.N == 0 {
			return nil, fmt.Errorf("a deployment takes more than %d MiB", maxRowBytes>>20)
		} else if err != nil {
			return nil, err
		}
		if kept, wanted := pick(row); wanted {
			rows = append(rows, kept)
		}
		limited.N = maxRowBytes
	}
	if err := expect(json.Delim(']')); err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, limited) // so that the connection is used again
	return rows, err
}

// IsSmallerThan reports whether a listing of all deployments is likely to have fewer rows than count, for the price of
// as many names: each deployment has a config of its own, and their listing can be limited.
func (c *Client) IsSmallerThan(ctx context.Context, count int) (bool, error) {
	var reply struct {
		Configs []struct{} `json:"software_configs"`
	}
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{configsPath}, Query: url.Values{"limit": {strconv.Itoa(count)}}, Into: &reply})
	return err == nil && len(reply.Configs) < count, err
}
