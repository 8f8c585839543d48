// Package bucket is a thin client for one S3 bucket that exists. It signs with a fixed key, and asks nowhere else for
// one. Its errors wrap those of package store.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// askFirstBytes is the size from which the store is asked before a body is sent. Otherwise its refusal can be lost in
// a broken connection.
const askFirstBytes = 256 << 10

// Client calls the bucket. It is safe for concurrent use.
type Client struct {
	settings Settings
	// invalid is what is wrong with the settings.
	invalid error
	service openstack.Outside
	// opened holds the library's client once a listing has shown that the settings are right.
	opened keyed.Cache[*minio.Core]
	access keyed.Cache[access]
	// clockAhead is how far the store's clock was ahead of ours at its latest reply.
	clockAhead atomic.Int64
	// namesRequests is set if the store's replies have an id, which tells them from a proxy's.
	namesRequests atomic.Bool
}

// New completes the settings from the environment, and makes no request. If they are wrong, every call fails.
func New(cloud *openstack.Cloud, settings Settings) *Client {
	resolved, err := settings.resolve(os.Getenv)
	return &Client{settings: resolved, invalid: err, service: openstack.Outside{Cloud: cloud, Name: "S3"}}
}

// CheckSettings fails if the settings are wrong or not known yet. It makes no request to the store.
func (c *Client) CheckSettings(ctx context.Context) error {
	_, err := c.service.Cloud.Scope(ctx)
	return cmp.Or(err, c.invalid)
}

// Name is the bucket's.
func (c *Client) Name() string { return c.settings.Bucket }

// Addresses are the bucket's URLs.
func (c *Client) Addresses() store.Addresses {
	own := c.settings.Endpoint + "/" + c.Name()
	return store.Addresses{Machines: c.settings.NodeEndpoint + "/" + c.Name(), Own: own, Public: own}
}

// Now is the time by the store's clock, to about a second.
func (c *Client) Now(ctx context.Context) (time.Time, error) {
	_, err := c.open(ctx)
	return c.now(), err
}

func (c *Client) now() time.Time { return time.Now().Add(time.Duration(c.clockAhead.Load())) }

// open begins with a listing, since a refused HEAD gives no reason, and one in a missing bucket looks like a missing object.
func (c *Client) open(ctx context.Context) (*minio.Core, error) {
	return c.opened.Get(ctx, "", func() (*minio.Core, error) {
		if err := c.CheckSettings(ctx); err != nil {
			return nil, err
		}
		api, err := c.newLibraryClient()
		if err != nil {
			return nil, err
		}
		err = c.service.Do(ctx, 0, func(ctx context.Context) error {
			return c.try(ctx, func(ctx context.Context) error {
				for entry := range api.ListObjectsIter(ctx, c.Name(), minio.ListObjectsOptions{Prefix: publicProbes, MaxKeys: 1}) {
					return entry.Err
				}
				return ctx.Err()
			})
		})
		return api, c.explainOpening(err)
	})
}

func (c *Client) newLibraryClient() (*minio.Core, error) {
	endpoint, err := url.Parse(c.settings.Endpoint)
	if err != nil {
		return nil, err
	}
	api, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(c.settings.AccessKey, c.settings.SecretKey, ""),
		Secure: endpoint.Scheme == "https", Region: c.settings.Region, BucketLookup: minio.BucketLookupPath,
		Transport: transport{c},
		// This counts tries. Retries follow the provider's own rule.
		MaxRetries: 1,
	})
	if err != nil {
		return nil, err
	}
	api.SetS3EnableDualstack(false)
	return api, nil
}

// do makes a request that moves about size bytes, and repeats it after transient faults.
func (c *Client) do(ctx context.Context, size int64, request func(context.Context, *minio.Core) error) error {
	api, err := c.open(ctx)
	if err != nil {
		return err
	}
	return c.explain(c.service.Do(ctx, size, func(ctx context.Context) error {
		return c.try(ctx, func(ctx context.Context) error { return request(ctx, api) })
	}))
}

// exchange is what the library's errors leave out about the latest request of a try.
type exchange struct {
	reply *http.Response
	fault error
}

type exchangeKey struct{}

// try turns the library's errors into those that the rule for retries knows.
func (c *Client) try(ctx context.Context, request func(context.Context) error) error {
	var latest exchange
	err := request(context.WithValue(ctx, exchangeKey{}, &latest))
	refusal, isRefusal := errors.AsType[minio.ErrorResponse](err)
	switch {
	case err == nil || errors.Is(err, store.ErrTooLarge):
		return err
	case latest.fault != nil:
		return &openstack.ConnectionError{Service: c.service.Name, Err: latest.fault}
	case latest.reply == nil:
		return err
	case isRefusal || latest.reply.StatusCode >= http.StatusMultipleChoices:
		return c.refusalIn(latest.reply, refusal, err)
	}
	return &openstack.ConnectionError{Service: c.service.Name, Err: err}
}

// transport notes what each reply shows.
type transport struct{ client *Client }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.ContentLength >= askFirstBytes {
		request = request.Clone(request.Context())
		request.Header.Set("Expect", "100-continue")
	}
	reply, err := t.client.service.RoundTrip(request)
	if latest, ok := request.Context().Value(exchangeKey{}).(*exchange); ok {
		*latest = exchange{reply, err}
	}
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(reply.Header.Get("Date")); err == nil {
		t.client.clockAhead.Store(int64(time.Until(date)))
	}
	if hasRequestID(reply) {
		t.client.namesRequests.Store(true)
	}
	return reply, nil
}

func hasRequestID(reply *http.Response) bool { return reply.Header.Get("X-Amz-Request-Id") != "" }
