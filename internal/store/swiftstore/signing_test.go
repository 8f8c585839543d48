package swiftstore

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

func TestAKeyIsFoundInEitherSlot(t *testing.T) {
	signing := store.Signing{KeySHA256: keyDigest("ours")}
	for keys, want := range map[swift.Keys]string{{"ours"}: "ours", {"new", "ours"}: "ours", {"new", "newer"}: "", {}: ""} {
		got, found := keyIn(keys, signing)
		if got != want || found != (want != "") {
			t.Errorf("%q gives %q (%t), want %q", keys, got, found, want)
		}
	}
}

func TestStoredWaysOfSigning(t *testing.T) {
	for method, want := range map[string]swift.Scheme{
		"":                                     {Digest: swift.SHA256},
		`{"digest":"sha512"}`:                  {Digest: swift.SHA512},
		`{"account_key":true,"digest":"sha1"}`: {AccountKey: true, Digest: swift.SHA1},
	} {
		got, err := schemeOf(store.Signing{Method: []byte(method)})
		if got != want || err != nil {
			t.Errorf("%q gives %+v (%v), want %+v", method, got, err, want)
		}
	}
}
