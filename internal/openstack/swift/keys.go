package swift

import (
	"context"
	"crypto/rand"
	"net/http"
)

var (
	containerKeyHeaders = [2]string{"X-Container-Meta-Temp-Url-Key", "X-Container-Meta-Temp-Url-Key-2"}
	accountKeyHeaders   = [2]string{"X-Account-Meta-Temp-Url-Key", "X-Account-Meta-Temp-Url-Key-2"}
)

// shortestSafeKey is for a key that someone else chose. A machine can test guesses against its own signed URLs, and
// with the account's key it could sign for every other machine.
const shortestSafeKey = 20

// Keys are the two slots for temp URL keys of a container or an account. Swift hides them from users who may only read.
type Keys [2]string

// NewKey returns a random temp URL key.
func NewKey() string { return rand.Text() + rand.Text() }

func keysIn(header http.Header, names [2]string) Keys {
	return Keys{header.Get(names[0]), header.Get(names[1])}
}

// ContainerKeys may come from a replica that lags: X-Newest does not apply to a container's metadata.
func (c *Client) ContainerKeys(ctx context.Context, container string) (Keys, error) {
	header, err := c.head(ctx, container)
	return keysIn(header, containerKeyHeaders), err
}

// AccountKeys are shared with Heat and whatever else signs URLs in the project.
func (c *Client) AccountKeys(ctx context.Context) (Keys, error) {
	header, err := c.head(ctx)
	return keysIn(header, accountKeyHeaders), err
}

// SetSecondKey fills a container's second slot.
func (c *Client) SetSecondKey(ctx context.Context, container, key string) error {
	return c.post(ctx, []string{container}, containerKeyHeaders[1], key)
}

// Best returns the key to sign with, or "" if one should be made. The second slot is preferred, since other tools
// take and rotate the first. A key that could be guessed is used only if there is no room for a better one.
func (k Keys) Best() string {
	if len(k[1]) < shortestSafeKey && len(k[0]) >= shortestSafeKey {
		return k[0]
	}
	return k[1]
}
