package bucket

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const (
	// copySpeedup is how much faster than the slowest upload a store is taken to copy.
	copySpeedup = 20
	pageSize    = 1000
)

// Entry is an object in a listing, or a folder, whose key ends in a slash and which has no age.
type Entry struct {
	Key string
	// Age goes by the store's clock.
	Age time.Duration
}

func (c *Client) infoOf(object minio.ObjectInfo) store.Info {
	return store.Info{ETag: object.ETag, Modified: object.LastModified, Age: c.ageOf(object)}
}

func (c *Client) ageOf(object minio.ObjectInfo) time.Duration {
	return max(0, c.now().Sub(object.LastModified))
}

// Get fails with store.ErrTooLarge for an object of more than limit bytes.
func (c *Client) Get(ctx context.Context, key string, limit int64) (object store.Object, err error) {
	err = c.do(ctx, 0, func(ctx context.Context, api *minio.Core) error {
		content, info, _, err := api.GetObject(ctx, c.Name(), key, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer func() { _ = content.Close() }()
		object.Info = c.infoOf(info)
		object.Body, err = bounded.ReadAll(content, limit)
		if errors.Is(err, bounded.ErrTooLarge) {
			return fmt.Errorf("%w: more than %d bytes from S3", store.ErrTooLarge, limit)
		}
		return err
	})
	if err != nil {
		return store.Object{}, err
	}
	return object, nil
}

// Stat is Get without the content.
func (c *Client) Stat(ctx context.Context, key string) (store.Info, error) {
	var object minio.ObjectInfo
	err := c.do(ctx, 0, func(ctx context.Context, api *minio.Core) (err error) {
		object, err = api.StatObject(ctx, c.Name(), key, minio.StatObjectOptions{})
		return err
	})
	if err != nil {
		return store.Info{}, err
	}
	return c.infoOf(object), nil
}

// Put has the store check the body against its digests. Anyone may read what is put under PublicPrefix.
func (c *Client) Put(ctx context.Context, key string, body []byte) error {
	headers, err := c.withAccess(ctx, key, headersFor(body))
	if err != nil {
		return err
	}
	return c.put(ctx, key, body, headers)
}

// PutIfAbsent fails with store.ErrExists if there is such an object. Some servers overwrite it even so.
func (c *Client) PutIfAbsent(ctx context.Context, key string, body []byte) error {
	headers, err := c.withAccess(ctx, key, headersFor(body))
	if err != nil {
		return err
	}
	headers.SetMatchETagExcept("*")
	return c.put(ctx, key, body, headers)
}

// headersFor turns off signing in chunks, which not every server takes.
func headersFor(body []byte) minio.PutObjectOptions {
	headers := minio.PutObjectOptions{DisableContentSha256: true, CacheControl: "no-store"}
	if bytes.HasPrefix(body, []byte("{")) {
		headers.ContentType = "application/json"
	}
	return headers
}

func (c *Client) put(ctx context.Context, key string, body []byte, headers minio.PutObjectOptions) error {
	size, md5Sum, sha256Hex := int64(len(body)), md5.Sum(body), fmt.Sprintf("%x", sha256.Sum256(body))
	return c.do(ctx, size, func(ctx context.Context, api *minio.Core) error {
		_, err := api.PutObject(ctx, c.Name(), key, bytes.NewReader(body), size, base64.StdEncoding.EncodeToString(md5Sum[:]), sha256Hex, headers)
		return err
	})
}

// Upload keeps nothing, and fails with store.ErrMismatch, unless what arrives has the stream's MD5.
func (c *Client) Upload(ctx context.Context, key string, stream store.Stream) error {
	api, err := c.open(ctx)
	if err != nil {
		return err
	}
	headers, err := c.withAccess(ctx, key, minio.PutObjectOptions{DisableContentSha256: true})
	if err != nil {
		return err
	}
	digest := base64.StdEncoding.EncodeToString(stream.MD5)
	err = c.service.Send(ctx, openstack.Stream{Size: stream.Size, Open: stream.Open}, func(ctx context.Context, body io.Reader) error {
		return c.try(ctx, func(ctx context.Context) error {
			_, err := api.PutObject(ctx, c.Name(), key, body, stream.Size, digest, "", headers)
			return err
		})
	})
	return c.explain(err)
}

// Copy fails with store.ErrNotFound if there is no source. size is the source's, to time the wait.
func (c *Client) Copy(ctx context.Context, source, key string, size int64) error {
	headers, err := c.withAccess(ctx, key, minio.PutObjectOptions{})
	if err != nil {
		return err
	}
	err = c.do(ctx, size/copySpeedup, func(ctx context.Context, api *minio.Core) error {
		made, err := api.CopyObject(ctx, c.Name(), source, c.Name(), key, headers.UserMetadata, minio.CopySrcOptions{}, minio.PutObjectOptions{})
		if err == nil && made.ETag == "" { // S3 sends its 200 before it copies, and then perhaps an error
			return errors.New("the copy was not completed")
		}
		return err
	})
	if !IsOtherRefusal(err) {
		return err
	}
	// SeaweedFS calls a missing source an invalid argument.
	if _, missing := c.Stat(ctx, source); store.IsNotFound(missing) {
		return missing
	}
	return err
}

// Delete succeeds if the object is already gone.
func (c *Client) Delete(ctx context.Context, key string) error {
	return store.IgnoreNotFound(c.do(ctx, 0, func(ctx context.Context, api *minio.Core) error {
		return api.RemoveObject(ctx, c.Name(), key, minio.RemoveObjectOptions{})
	}))
}

// List returns all objects whose keys start with prefix, in order.
func (c *Client) List(ctx context.Context, prefix string) ([]Entry, error) {
	return c.list(ctx, minio.ListObjectsOptions{Prefix: prefix, Recursive: true})
}

// ListFolders returns, in order, what lies between prefix's start and the next slash in the keys that start with it.
// SeaweedFS may show a folder for minutes after its last object has gone.
func (c *Client) ListFolders(ctx context.Context, prefix string) ([]string, error) {
	entries, err := c.list(ctx, minio.ListObjectsOptions{Prefix: prefix})
	var folders []string
	for _, entry := range entries {
		if folder, isFolder := strings.CutSuffix(entry.Key, "/"); isFolder {
			folders = append(folders, folder)
		}
	}
	return folders, err
}

// list gives each page of objects its own time limit and retries. Folders come after a page's objects, and so are
// listed in one go.
func (c *Client) list(ctx context.Context, options minio.ListObjectsOptions) ([]Entry, error) {
	options.MaxKeys = pageSize
	var entries []Entry
	for {
		page, err := c.listPage(ctx, options)
		if err != nil {
			return nil, err
		}
		entries = append(entries, page...)
		if !options.Recursive || len(page) < pageSize {
			break
		}
		last := page[len(page)-1].Key
		if last == options.StartAfter {
			return nil, errors.New("S3 repeats a page of the bucket's listing")
		}
		options.StartAfter = last
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries, nil
}

func (c *Client) listPage(ctx context.Context, options minio.ListObjectsOptions) (page []Entry, err error) {
	err = c.do(ctx, 0, func(ctx context.Context, api *minio.Core) error {
		page = nil
		for object := range api.ListObjectsIter(ctx, c.Name(), options) {
			if object.Err != nil {
				return object.Err
			}
			page = append(page, Entry{object.Key, c.ageOf(object)})
			if options.Recursive && len(page) == pageSize {
				return nil
			}
		}
		return ctx.Err() // the library ends a cancelled listing as it does a whole one
	})
	return page, err
}
