package openstack

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/gophercloud/gophercloud/v2"
)

// Service types, as the catalog names them.
const (
	Orchestration = "orchestration"
	ObjectStore   = "object-store"
	Clustering    = "clustering"
)

// ErrSettingsUnknown means that the provider block depends on values that only an apply can give.
// Plan-time checks that need the cloud are put off when they see it.
var ErrSettingsUnknown = errors.New("the provider's arguments are not known yet")

// Cloud is one project of one cloud. It reads its settings and signs in on first use.
type Cloud struct {
	options Options
	// signingIn guards the fields below. It is a channel so that a cancelled caller can stop waiting for it.
	signingIn chan struct{}
	current   *session
	refusal   error
	// shutOut is set once the object store has refused a reader's token outright.
	shutOut atomic.Pointer[ReaderError]
}

// Scope says where objects live. The region is Heat's.
type Scope struct {
	ProjectID, Region string
	// Admin is set for the admin role, to which services show the objects of other projects too.
	Admin bool
	// ReadOnly is set if reader is the only role.
	ReadOnly bool
	User     User
}

// User is who has signed in. An application credential counts as the user who made it.
type User struct{ ID, Name, Domain string }

// session is one token and what came with it. It never changes.
type session struct {
	client      *gophercloud.ProviderClient
	settings    Settings
	authorities []byte
	token       token
	scope       Scope
}

// NewCloud makes no request and reads no file.
func NewCloud(options Options) *Cloud {
	options.RequestTimeout = cmp.Or(options.RequestTimeout, DefaultRequestTimeout)
	return &Cloud{options: options, signingIn: make(chan struct{}, 1)}
}

// Scope returns the project and region that the credentials lead to.
func (c *Cloud) Scope(ctx context.Context) (Scope, error) {
	s, err := c.session(ctx)
	if err != nil {
		return Scope{}, err
	}
	return s.scope, nil
}

// Authorities returns the certificates of the configured CA setting, and nothing else that its file may hold.
func (c *Cloud) Authorities(ctx context.Context) (string, error) {
	s, err := c.session(ctx)
	if err != nil {
		return "", err
	}
	var certificates strings.Builder
	for block, rest := pem.Decode(s.authorities); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates.Write(pem.EncodeToMemory(block))
		}
	}
	return certificates.String(), nil
}

// session returns the current session, after signing in if there is none.
func (c *Cloud) session(ctx context.Context) (*session, error) {
	if err := c.lock(ctx); err != nil {
		return nil, err
	}
	defer c.unlock()
	if c.current != nil {
		return c.current, nil
	}
	err := c.replaceSession(ctx)
	return c.current, err
}

// renew signs in again, unless another request has done so since its token was refused. With an error it returns
// the refused session, whose token may yet be good.
func (c *Cloud) renew(ctx context.Context, refused *session) (*session, error) {
	if err := c.lock(ctx); err != nil {
		return refused, err
	}
	defer c.unlock()
	if c.current != refused {
		return c.current, nil
	}
	err := c.replaceSession(ctx)
	return c.current, err
}

// replaceSession keeps the current session if it fails. The caller holds the lock.
func (c *Cloud) replaceSession(ctx context.Context) error {
	if c.refusal != nil {
		return c.refusal
	}
	fresh, err := c.signIn(ctx)
	if err != nil {
		// Trying a wrong password once for each resource could lock the account.
		if HasStatus(err, http.StatusUnauthorized, http.StatusBadRequest) { // OAuth refuses a client with either
			c.refusal = &SignInError{err}
		}
		return &SignInError{err}
	}
	c.current = fresh
	return nil
}

func (c *Cloud) lock(ctx context.Context) error {
	select {
	case c.signingIn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Cloud) unlock() { <-c.signingIn }
