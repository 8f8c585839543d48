package bucket

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// barredHeaders would let a URL for PUT copy any object that the key can read, or show its own to anyone. They are in order.
var barredHeaders = []string{
	"x-amz-acl", "x-amz-copy-source", "x-amz-grant-full-control", "x-amz-grant-read", "x-amz-grant-read-acp", "x-amz-grant-write", "x-amz-grant-write-acp",
}

// Guard is a way to sign a URL for PUT so that it takes none of the barredHeaders.
//
// S3 refuses such a header unless it is signed, but many other servers obey it. There the URL names those headers as
// signed, and is signed for a request without them, so that adding one breaks the signature. Servers differ in what
// they sign for a header that is absent, and none of the ways asks anything of the client.
type Guard string

// The guards' values are stored.
const (
	// NoGuard is for GET, and for servers that do as S3 does.
	NoGuard Guard = "none"
	// guardByName has the names in the signed text, and no line for them, as RadosGW does.
	guardByName Guard = "name"
	// guardByOmission has no trace of them in the signed text but the query's, as SeaweedFS does.
	guardByOmission Guard = "omission"
	// guardByQuery gives each an empty parameter, which MinIO takes for the header that is absent.
	guardByQuery Guard = "query"
)

const probeURLLifetime = time.Hour

var guards = []Guard{NoGuard, guardByName, guardByOmission, guardByQuery}

// FindGuard tries each on a new object whose key starts with prefix, and returns the first that works.
func (c *Client) FindGuard(ctx context.Context, prefix string) (found Guard, err error) {
	source := prefix + strings.ToLower(rand.Text())
	target := source + "-copy"
	if err := c.Put(ctx, source, probeBody); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, c.Delete(ctx, source), c.Delete(ctx, target)) }()
	for _, guard := range guards {
		works, err := c.guardWorks(ctx, guard, source, target)
		if works || err != nil {
			return guard, err
		}
	}
	return "", fmt.Errorf("S3 at %s is refused: it takes no signed URL for PUT, or lets each copy other objects or set an ACL, "+
		"with which one node could read all that the key can. A release of the server that refuses unsigned x-amz headers would do", c.settings.Endpoint)
}

func (c *Client) guardWorks(ctx context.Context, guard Guard, source, target string) (bool, error) {
	copies, err := c.putByURL(ctx, guard, target, http.Header{"X-Amz-Copy-Source": {"/" + c.Name() + "/" + source}}, nil)
	if copies || err != nil {
		return false, err
	}
	accepted, err := c.TakesGuard(ctx, guard, target, probeBody)
	if !accepted || err != nil {
		return false, err
	}
	takesACL, err := c.putByURL(ctx, guard, target, http.Header{"X-Amz-Acl": {"public-read"}}, probeBody)
	if !takesACL || err != nil {
		return err == nil, err
	}
	public, err := c.anyoneReads(ctx, c.OwnSigner().PublicURL(target), probeBody)
	return !public && err == nil, err
}

// TakesGuard reports whether an object can be written through a URL with a guard, and writes it if so.
func (c *Client) TakesGuard(ctx context.Context, guard Guard, key string, body []byte) (bool, error) {
	return c.putByURL(ctx, guard, key, nil, body)
}

func (c *Client) putByURL(ctx context.Context, guard Guard, key string, header http.Header, body []byte) (accepted bool, err error) {
	address := c.OwnSigner().URL(http.MethodPut, key, c.now().Add(-time.Minute), probeURLLifetime, guard)
	status, _, err := c.Fetch(ctx, http.MethodPut, address, header, body)
	return err == nil && status == http.StatusOK, err
}
