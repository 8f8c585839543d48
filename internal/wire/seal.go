package wire

import (
	"crypto/ecdh"
	"crypto/hpke"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Secrets are sealed with HPKE (RFC 9180) in base mode: X25519, HKDF-SHA256 and AES-256-GCM.

// EncodePublicKey returns an X25519 key as it appears in a Status.
func EncodePublicKey(key *ecdh.PublicKey) string {
	return base64.StdEncoding.EncodeToString(key.Bytes())
}

func parsePublicKey(encoded string) (hpke.PublicKey, error) {
	raw, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, err
	}
	return hpke.DHKEM(ecdh.X25519()).NewPublicKey(raw)
}

// Fingerprint returns a short name for an encoded public key.
func Fingerprint(publicKey string) string {
	sum := sha256.Sum256([]byte(publicKey))
	return "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])
}

// Seal encrypts secret inputs for the holder of publicKey, and returns the value of InputSealed.
// They open only in a run with the same result object, group, config text and Extras.
func Seal(publicKey string, run Config, secrets map[string]json.RawMessage) (string, error) {
	return seal(publicKey, sealInfo(run), secrets)
}

// deleteInfo is the HPKE context of DeleteSecrets.
const deleteInfo = "heat-agent secrets for DELETE 1"

// DeleteSecrets are secret inputs that are kept for a deployment's DELETE, as Terraform no longer has them by then.
// They are bound to no script, since the deployment may get another without a run.
type DeleteSecrets struct {
	Names []string `json:"names"`
	// Sealed is the value of InputSealed. It opens in a run whose action is DELETE, and in no other.
	Sealed         string `json:"sealed"`
	KeyFingerprint string `json:"key_fingerprint"`
	// OfRun means that a run has had these values.
	OfRun bool `json:"of_run,omitempty"`
}

// SealForDelete encrypts secret inputs for the holder of publicKey.
func SealForDelete(publicKey string, secrets map[string]json.RawMessage) (DeleteSecrets, error) {
	sealed, err := seal(publicKey, []byte(deleteInfo), secrets)
	return DeleteSecrets{Names: slices.Sorted(maps.Keys(secrets)), Sealed: sealed, KeyFingerprint: Fingerprint(publicKey)}, err
}

func seal(publicKey string, info []byte, secrets map[string]json.RawMessage) (string, error) {
	key, err := parsePublicKey(publicKey)
	if err != nil {
		return "", fmt.Errorf("reading the node's key: %w", err)
	}
	plain, err := Marshal(secrets)
	if err != nil {
		return "", errors.New("the secret inputs are not JSON")
	}
	sealed, err := hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), info, plain)
	return base64.StdEncoding.EncodeToString(sealed), err
}

// Open returns the secret inputs of a run exactly as it was delivered, or nil if it has none.
func Open(privateKey *ecdh.PrivateKey, run Config) (map[string]json.RawMessage, error) {
	text := run.InputText(InputSealed)
	if text == "" {
		return nil, nil
	}
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, errors.New("the sealed inputs are damaged")
	}
	key, err := hpke.NewDHKEMPrivateKey(privateKey)
	if err != nil {
		return nil, err
	}
	plain, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), sealInfo(run), sealed)
	if err != nil && run.InputText(InputAction) == ActionDelete {
		plain, err = hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(deleteInfo), sealed)
		if err != nil {
			return nil, errors.New("the secret inputs for DELETE were sealed to another key, so this machine was rebuilt or replaced since its last run")
		}
	}
	if err != nil {
		return nil, errors.New("the secret inputs were sealed to another key or for another run")
	}
	var secrets map[string]json.RawMessage
	if json.Unmarshal(plain, &secrets) != nil {
		return nil, errors.New("the sealed inputs are damaged")
	}
	return secrets, nil
}

// sealInfo returns the HPKE context that ties sealed inputs to their run, so that they do not open beside another script.
// A config that is not text is left out of it, as Heat may store JSON with other spacing or order.
func sealInfo(run Config) []byte {
	var object, script string
	if signal, err := url.Parse(run.InputText(InputSignalID)); err == nil {
		object = path.Base(signal.Path)
	}
	_ = json.Unmarshal(run.Config, &script) // a structured config binds as empty text
	info := fmt.Appendf(nil, "heat-agent secrets 1\n%s\n%s\n%x", object, strings.TrimSuffix(run.Group, ExtrasSuffix), sha256.Sum256([]byte(script)))
	if extras := run.Extras(); extras != (Extras{AnyOutputs: extras.AnyOutputs}) { // older agents take runs with AnyOutputs alone
		info = fmt.Appendf(info, "\n%s", Encode(extras))
	}
	return info
}
