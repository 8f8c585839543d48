package wire_test

import (
	"crypto/ecdh"
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestSecretsForDeleteOpenOnlyInDeleteOnTheirMachine(t *testing.T) {
	own, _ := ecdh.X25519().GenerateKey(nil)
	other, _ := ecdh.X25519().GenerateKey(nil)
	kept, err := wire.SealForDelete(wire.EncodePublicKey(own.PublicKey()), map[string]json.RawMessage{"token": wire.Quote("plum")})
	if err != nil {
		t.Fatal(err)
	}
	run := func(action string) wire.Config {
		return wire.Config{Inputs: []wire.Input{wire.TextInput(wire.InputAction, action), wire.TextInput(wire.InputSealed, kept.Sealed)}}
	}
	if secrets, err := wire.Open(own, run(wire.ActionDelete)); wire.Text(secrets["token"]) != "plum" {
		t.Errorf("DELETE gets %s (%v)", secrets, err)
	}
	if secrets, err := wire.Open(own, run(wire.ActionUpdate)); err == nil {
		t.Errorf("UPDATE gets %s", secrets)
	}
	if _, err := wire.Open(other, run(wire.ActionDelete)); err == nil || !strings.Contains(err.Error(), "rebuilt or replaced") {
		t.Errorf("another machine gets %v", err)
	}
}
