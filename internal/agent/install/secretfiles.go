//go:build linux

package install

import (
	"bytes"
	"context"
	"crypto/rand"
	"strings"
)

// maxSecretBytes is the most of a secret file that a check's output is searched for as a whole.
const maxSecretBytes = 1 << 20

// secretPlaces says where a file with placeholders holds its secret values. Between runs the agent has no secret inputs,
// so it reads them there to hide them in what a check prints.
type secretPlaces struct {
	Key    string        `json:"key"`
	Values []secretPlace `json:"values"`
}

type secretPlace struct {
	Offset int64 `json:"offset"`
	Size   int   `json:"size"`
	// Digest is the value's HMAC with the Key. It tells whether the value is still there.
	Digest string `json:"digest"`
}

// findSecrets returns nil unless the item has placeholders for secret inputs.
func (i *item) findSecrets(values map[string]string, isSecret func(input string) bool) *secretPlaces {
	if !i.secret || len(i.Substitute) == 0 {
		return nil
	}
	places := &secretPlaces{Key: rand.Text()}
	for _, input := range i.Inputs() {
		value := []byte(values[input])
		if isSecret(input) && len(value) > 0 {
			offset := int64(bytes.Index(i.content, value))
			places.Values = append(places.Values, secretPlace{Offset: offset, Size: len(value), Digest: digestOf(value, places.Key)})
		}
	}
	return places
}

// Secrets returns what the installed files with secret inputs hold now, since a check may print any of that. With complete
// unset, a file has been edited so that its values cannot be told from the rest. That of a deployment whose own secrets
// the caller has, knownID, does not count.
func (s *Installer) Secrets(ctx context.Context, knownID string) (secrets []string, complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	complete = true
	for _, l := range s.ledgers {
		for name, held := range l.Paths {
			if !held.Secret {
				continue
			}
			found, foundAll := readSecrets(ctx, name, held.SecretPlaces)
			secrets = append(secrets, found...)
			complete = complete && (foundAll || l.ID == knownID)
		}
	}
	oneOffs := s.readOneOffSecrets()
	for name := range oneOffs.Paths {
		if oneOffs.holds(name) {
			found, _ := readSecrets(ctx, name, oneOffs.Places[name]) // nothing watches over it, so it may be anything later
			secrets = append(secrets, found...)
		}
	}
	return secrets, complete
}

// readSecrets returns a file's content, and each value that is still in its place. places may be nil.
func readSecrets(ctx context.Context, name string, places *secretPlaces) (secrets []string, foundAll bool) {
	file, _, err := openRegular(name)
	if err != nil {
		return nil, places == nil
	}
	defer func() { _ = file.Close() }()
	var content strings.Builder
	_ = copyUpTo(ctx, &content, file, maxSecretBytes) // a part is better than none
	secrets = []string{content.String()}
	if places == nil {
		return secrets, true
	}
	foundAll = true
	for _, place := range places.Values {
		value := make([]byte, min(max(place.Size, 0), maxSecretBytes))
		_, _ = file.ReadAt(value, place.Offset) // a value that is cut short has another digest
		if digestOf(value, places.Key) == place.Digest {
			secrets = append(secrets, string(value))
		} else {
			foundAll = false
		}
	}
	return secrets, foundAll
}
