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

// KeyReads is how often a key is asked for before it counts as missing. Swift picks a replica at random for each
// read, so if one of three lacks the key, all of these go to that one less than once in ten million times.
const KeyReads = 16

// Keys are the two slots for temp URL keys of a container or an account. Swift hides them from users who may only read.
type Keys [2]string

// NewKey returns a random temp URL key.
func NewKey() string { return rand.Text() + rand.Text() }

func keysIn(header http.Header, names [2]string) Keys {
	return Keys{header.Get(names[0]), header.Get(names[1])}
}

// ContainerKeys come from one replica, which may lag.
func (c *Client) ContainerKeys(ctx context.Context, container string) (Keys, error) {
	header, err := c.metadata(ctx, container)
	return keysIn(header, containerKeyHeaders), err
}

// AccountKeys are shared with Heat and whatever else signs URLs in the project.
func (c *Client) AccountKeys(ctx context.Context) (Keys, error) {
	header, err := c.metadata(ctx)
	return keysIn(header, accountKeyHeaders), err
}

// SeekContainerKeys is ContainerKeys, but does not take one replica's word that the wanted key is missing.
func (c *Client) SeekContainerKeys(ctx context.Context, container string, wanted func(Keys) bool) (Keys, error) {
	return c.seek(wanted, func() (Keys, error) { return c.ContainerKeys(ctx, container) })
}

// SeekAccountKeys is to AccountKeys what SeekContainerKeys is to ContainerKeys.
func (c *Client) SeekAccountKeys(ctx context.Context, wanted func(Keys) bool) (Keys, error) {
	return c.seek(wanted, func() (Keys, error) { return c.AccountKeys(ctx) })
}

func (c *Client) seek(wanted func(Keys) bool, read func() (Keys, error)) (keys Keys, err error) {
	for range KeyReads {
		keys, err = read()
		if err != nil || wanted(keys) || c.IsKnownRadosGW() {
			break
		}
	}
	return keys, err
}

func (c *Client) setSecondAccountKey(ctx context.Context, key string) error {
	return c.setMetadata(ctx, map[string]string{accountKeyHeaders[1]: key})
}

// SetSecondKey fills a container's second slot.
func (c *Client) SetSecondKey(ctx context.Context, container, key string) error {
	return c.setMetadata(ctx, map[string]string{containerKeyHeaders[1]: key}, container)
}

// HasBest reports whether there is a key to sign with.
func (k Keys) HasBest() bool { return k.Best() != "" }

// Best returns the key to sign with, or "" if one should be made. The second slot is preferred, since other tools
// take and rotate the first. A key that could be guessed is used only if there is no room for a better one.
func (k Keys) Best() string {
	if len(k[1]) < shortestSafeKey && len(k[0]) >= shortestSafeKey {
		return k[0]
	}
	return k[1]
}
