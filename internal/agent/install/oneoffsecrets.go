//go:build linux

package install

import (
	"context"
	"maps"
	"path/filepath"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
)

// oneOffSecretsFile has the secret files that one-off runs have left. No ledger holds those, and they must not be backed up or copied.
const oneOffSecretsFile = "one-off-secrets"

type oneOffSecrets struct {
	Format int `json:"format"`
	// Paths has keyed digests, as a ledger does.
	Paths map[string]state `json:"paths"`
}

func (s *Installer) readOneOffSecrets() map[string]state {
	var stored oneOffSecrets
	_ = journal.ReadJSON(filepath.Join(s.dir, oneOffSecretsFile), &stored) // most machines have none
	if stored.Paths == nil {
		return map[string]state{}
	}
	return stored.Paths
}

// noteOneOffSecrets adds the secret files of a one-off run's ledger, and drops those that are gone.
func (s *Installer) noteOneOffSecrets(l *ledger) error {
	added := map[string]state{}
	for name, held := range l.Paths {
		if held.Secret {
			added[name] = held.Left
		}
	}
	if len(added) == 0 {
		return nil
	}
	paths := s.readOneOffSecrets()
	maps.DeleteFunc(paths, func(name string, _ state) bool { return !isThere(name) })
	maps.Copy(paths, added)
	return journal.WriteJSON(filepath.Join(s.dir, oneOffSecretsFile), oneOffSecrets{Format: format, Paths: paths})
}

// isOneOffSecret reports whether a file is still as a one-off run wrote it from a secret.
func (p *planner) isOneOffSecret(name string) bool {
	left, known := p.oneOffSecrets[name]
	if !known {
		return false
	}
	found, err := observe(context.Background(), name, left) // it reads no more than the secret's size
	return err == nil && found.sameContent(left)
}
