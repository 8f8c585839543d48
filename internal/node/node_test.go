package node

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
)

func TestANodeFindsItsKeyInEitherSlot(t *testing.T) {
	node := &Node{KeySHA256: keyDigest("own")}
	for keys, want := range map[swift.Keys]string{{"own"}: "own", {"new", "own"}: "own", {"new"}: "", {}: ""} {
		if got := node.keyAmong(keys); got != want {
			t.Errorf("%q gives %q, want %q", keys, got, want)
		}
	}
	if want := (swift.Scheme{Digest: swift.SHA256}); node.scheme() != want {
		t.Errorf("a node of format 1 is signed with %+v", node.scheme())
	}
}
