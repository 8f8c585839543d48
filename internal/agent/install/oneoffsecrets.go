//go:build linux

package install

import (
	"context"
	"path/filepath"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
)

// oneOffSecretsFile has the secret files that one-off runs have left. No ledger holds those, and they must not be backed up or copied.
const oneOffSecretsFile = "one-off-secrets"

type oneOffSecrets struct {
	Format int `json:"format"`
	// Paths has keyed digests, as a ledger does.
	Paths map[string]state `json:"paths"`
	// Places has the heldPath.SecretPlaces of those that have any.
	Places map[string]*secretPlaces `json:"places,omitempty"`
}

func (s *Installer) readOneOffSecrets() oneOffSecrets {
	var stored oneOffSecrets
	_ = journal.ReadJSON(filepath.Join(s.dir, oneOffSecretsFile), &stored) // most machines have none
	return stored
}

// noteOneOffSecrets adds the secret files of a one-off run's ledger, and drops those that are gone.
func (s *Installer) noteOneOffSecrets(l *ledger) error {
	next := oneOffSecrets{Format: format, Paths: map[string]state{}, Places: map[string]*secretPlaces{}}
	for name, held := range l.Paths {
		if held.Secret {
			next.add(name, held.Left, held.SecretPlaces)
		}
	}
	if len(next.Paths) == 0 {
		return nil
	}
	before := s.readOneOffSecrets()
	for name, left := range before.Paths {
		_, replaced := next.Paths[name]
		if !replaced && isThere(name) {
			next.add(name, left, before.Places[name])
		}
	}
	return journal.WriteJSON(filepath.Join(s.dir, oneOffSecretsFile), next)
}

func (o oneOffSecrets) add(name string, left state, places *secretPlaces) {
	o.Paths[name] = left
	if places != nil {
		o.Places[name] = places
	}
}

// holds reports whether a file is still as a one-off run wrote it from a secret.
func (o oneOffSecrets) holds(name string) bool {
	left, known := o.Paths[name]
	if !known {
		return false
	}
	found, err := observe(context.Background(), name, left) // it reads no more than the secret's size
	return err == nil && found.sameContent(left)
}
