package openstack

import (
	"crypto/rand"
	"errors"
	"sync"
)

// Claims issues random tokens. A Create stores one on the object that it makes or takes over, so that a resource which
// holds an older token can tell that the object is no longer its own. The zero value is ready.
type Claims struct{ issued sync.Map }

// New returns a fresh claim.
func (c *Claims) New() string {
	claim := rand.Text()
	c.issued.Store(claim, true)
	return claim
}

// MayTakeOver reports whether a provider with this owner may take over an object. One that this very process
// claimed is not left over from a killed apply: two resources in the configuration have the same name.
func (c *Claims) MayTakeOver(owner, objectOwner, objectClaim string) bool {
	return owner != "" && owner == objectOwner && !c.Issued(objectClaim)
}

// Issued reports whether this process made the claim.
func (c *Claims) Issued(claim string) bool {
	_, issued := c.issued.Load(claim)
	return issued
}

// ErrClaimed is an object that a delete left alone, because a later Create has taken it over.
var ErrClaimed = errors.New("a later create with the same name and owner has taken it over")
