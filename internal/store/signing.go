package store

import (
	"encoding/json"
	"strings"
	"time"
)

// Forever is the expiry of URLs that can never be renewed.
var Forever = time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC)

// Signer makes URLs for one container.
type Signer interface {
	// URL allows GET or PUT on one object. It is a secret, and the same for the same arguments.
	// In a store with Renewals it changes from day to day, and one for Forever lasts only some days.
	URL(method, object string, expires time.Time) string
}

// Signing lets a store sign for a container again. It holds no secret, and only the store that made it reads it.
type Signing struct {
	// KeySHA256 identifies the key. The key itself stays with the store: whoever has it can run code on the machine.
	KeySHA256 string `json:"key_sha256"`
	// Method is what the store was seen to accept. A node of format 1 has none.
	Method json.RawMessage `json:"signing,omitempty"`
	// Sample, if set, is a URL that was signed for the container. A Signer then gives its address, whatever Addresses has.
	Sample string `json:"-"`
}

// URLCheck is what became of a container's URLs.
type URLCheck struct {
	// Fault is nil if they work.
	Fault *KeyError
	// MayBeRevoked is set if the container looks as it does once RemoveContainer has begun.
	MayBeRevoked bool
}

// KeyError says why a store does not take a container's URLs.
type KeyError struct {
	// Cause follows "as" in a sentence.
	Cause string
	// Remedy, if there is one, is a sentence with no full stop that says how to make the same URLs work again.
	Remedy string
}

func (e *KeyError) Error() string { return "the signed URLs do not work, as " + e.Cause }

// Addresses are the URLs at which a store is reached. None ends in a slash.
type Addresses struct {
	// Machines starts every signed URL.
	Machines string
	// Own is where this process sends its requests.
	Own string
	// Public is what Machines would be if the user had not set it.
	Public string
}

// AppearIn reports whether a text has a URL into the store.
func (a Addresses) AppearIn(text string) bool {
	for _, address := range []string{a.Machines, a.Own, a.Public} {
		if strings.Contains(text, address+"/") {
			return true
		}
	}
	return false
}
