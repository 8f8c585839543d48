package swift

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// ErrExists is an object that CreateObject found in place.
var ErrExists = errors.New("the object exists")

// Object is an object's content and age.
type Object struct {
	Body     []byte
	ETag     string
	Modified time.Time
	// Age goes by the store's clock alone, as ours may differ.
	Age time.Duration
	// Unchanged means that the object still has the ETag that was asked about, and that Body is empty.
	Unchanged bool
}

func newest() map[string]string { return map[string]string{"X-Newest": "true"} }

func objectIn(response openstack.Response) Object {
	object := Object{Body: response.Body, ETag: response.Header.Get("Etag")}
	if modified, err := http.ParseTime(response.Header.Get("Last-Modified")); err == nil {
		object.Modified = modified
		object.Age = clockIn(response.Header).Sub(modified)
	}
	return object
}

// GetObject reads at most limit bytes. With a knownETag it skips an unchanged body.
func (c *Client) GetObject(ctx context.Context, container, name string, limit int64, knownETag string) (Object, error) {
	header := newest()
	if knownETag != "" {
		header["If-None-Match"] = knownETag
	}
	response, err := c.api.Do(ctx, openstack.Request{
		Method: http.MethodGet, Path: []string{container, name}, Header: header,
		MaxReplyBytes: limit, AlsoOK: []int{http.StatusNotModified},
	})
	if response.Status == http.StatusNotModified { // RadosGW sends no ETag with it
		return Object{ETag: knownETag, Unchanged: true}, err
	}
	return objectIn(response), err
}

// HeadObject is GetObject without the content.
func (c *Client) HeadObject(ctx context.Context, container, name string) (Object, error) {
	response, err := c.api.Do(ctx, openstack.Request{Method: http.MethodHead, Path: []string{container, name}, Header: newest()})
	return objectIn(response), err
}

// HasObject reports whether an object exists.
func (c *Client) HasObject(ctx context.Context, container, name string) (bool, error) {
	_, err := c.HeadObject(ctx, container, name)
	return err == nil, openstack.IgnoreNotFound(err)
}

// PutObject writes an object. The store deletes it after lifetime, unless that is zero.
func (c *Client) PutObject(ctx context.Context, container, name string, body []byte, lifetime time.Duration) error {
	header := contentHeader(body)
	if lifetime > 0 {
		header["X-Delete-After"] = secondsAbove(lifetime)
	}
	err := c.put(ctx, openstack.Request{Path: []string{container, name}, Body: body, Header: header})
	return explainRefusal(err, int64(len(body)))
}

func secondsAbove(duration time.Duration) string {
	return strconv.FormatInt(int64(duration.Seconds())+1, 10)
}

// CreateObject writes an object unless there is one, and returns ErrExists then. That can be its own earlier try.
// Swift decides between two writers by If-None-Match. RadosGW ignores that, so there the lock decides.
func (c *Client) CreateObject(ctx context.Context, container, name string, body []byte) error {
	if err := c.checkAbsent(ctx, container, name); err != nil {
		return err
	}
	return c.WithLock(ctx, container, name, func(ctx context.Context) error {
		if err := c.checkAbsent(ctx, container, name); err != nil {
			return err
		}
		return c.putIfAbsent(ctx, container, name, body, contentHeader(body))
	})
}

func (c *Client) checkAbsent(ctx context.Context, container, name string) error {
	exists, err := c.HasObject(ctx, container, name)
	if exists {
		return ErrExists
	}
	return err
}

func (c *Client) putIfAbsent(ctx context.Context, container, name string, body []byte, header map[string]string) error {
	header["If-None-Match"] = "*"
	err := c.put(ctx, openstack.Request{Path: []string{container, name}, Body: body, Header: header})
	if openstack.HasStatus(err, http.StatusPreconditionFailed) {
		return ErrExists
	}
	return explainRefusal(err, int64(len(body)))
}

// DeleteObject succeeds if the object is already gone.
func (c *Client) DeleteObject(ctx context.Context, container, name string) error {
	return openstack.IgnoreNotFound(c.deleteObject(ctx, container, name))
}

// contentHeader has the store check the body against its digest.
func contentHeader(body []byte) map[string]string {
	header := map[string]string{"Etag": fmt.Sprintf("%x", md5.Sum(body))}
	if len(body) > 0 && body[0] == '{' {
		// The store repeats this to readers. Without it Swift lets a cache keep the object until its signed URL expires.
		header["Cache-Control"] = "no-store"
	} else {
		header["Content-Type"] = "application/octet-stream"
	}
	return header
}
