package stack

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// The provider notes what it needs in tags, as Heat stores nothing else together with a create or an update.
// Existing stacks have these tags, so their format must never change.
const (
	providerPrefix = "terraform-heat:"
	ownerPrefix    = providerPrefix + "owner="
	claimPrefix    = providerPrefix + "claim="
	updatePrefix   = providerPrefix + "update="

	maxTagLength = 80
	digestBytes  = 16
)

// providerTags holds the values of the tags that the provider adds to a stack.
type providerTags struct {
	// owner is the provider's owner argument, and claim names the create that made or took over the stack.
	owner, claim string
	// update is a digest of the hidden values that the last update sent, a dot, and a token for that one request.
	update string
}

// splitTags returns the user's own tags, sorted, and the provider's.
func splitTags(tags []string) (own []string, found providerTags) {
	for _, tag := range tags {
		if value, ok := strings.CutPrefix(tag, ownerPrefix); ok {
			found.owner = value
		} else if value, ok := strings.CutPrefix(tag, claimPrefix); ok {
			found.claim = value
		} else if value, ok := strings.CutPrefix(tag, updatePrefix); ok {
			found.update = value
		} else if tag != "" && !strings.HasPrefix(tag, providerPrefix) {
			own = append(own, tag)
		}
	}
	slices.Sort(own)
	return slices.Compact(own), found
}

// OwnTags returns a stack's tags without those that the provider adds.
func OwnTags(tags []string) []string {
	own, _ := splitTags(tags)
	return own
}

func providerTagsOf(tags []string) providerTags {
	_, found := splitTags(tags)
	return found
}

// joinTags returns the tags as a request takes them.
func (p providerTags) joinTags(own []string) string {
	tags := slices.Clone(own)
	for _, tag := range [][2]string{{ownerPrefix, p.owner}, {claimPrefix, p.claim}, {updatePrefix, p.update}} {
		if tag[1] != "" {
			tags = append(tags, tag[0]+tag[1])
		}
	}
	return strings.Join(tags, ",")
}

// claimedByOther reports whether another create has taken the stack over. A stack whose tags were wiped is nobody else's.
func (p providerTags) claimedByOther(claim string) bool { return p.claim != "" && p.claim != claim }

// ownerTagValue is the owner itself where a tag can hold it, and else its digest.
func ownerTagValue(owner string) string {
	if CheckTagText(ownerPrefix+owner) == nil {
		return owner
	}
	digest := sha256.Sum256([]byte(owner))
	return "sha256:" + hex.EncodeToString(digest[:digestBytes])
}

// hiddenDigest goes into the update tag. Heat never shows hidden values, so only this tells an apply that a killed one
// has already sent them. The key is only in state, so those who can read the tag cannot test guesses against it.
// Saving state raises the serial, so the digest of an apply that finished never matches again.
func hiddenDigest(private Private, want content, secretsVersion string) string {
	mac := hmac.New(sha256.New, []byte(private.Key))
	mac.Write(jsonvalue.Canonical([]any{private.Serial, secretsVersion, want.hidden(want.values), want.hidden(want.defaults)}))
	return hex.EncodeToString(mac.Sum(nil)[:digestBytes])
}

func newToken() string { return strings.ToLower(rand.Text()[:16]) }

// CheckTag reports a tag that a user cannot put on a stack. The error continues a sentence about the tag.
func CheckTag(tag string) error {
	if strings.HasPrefix(tag, providerPrefix) {
		return fmt.Errorf("starts with %q, which is kept for the provider's own tags", providerPrefix)
	}
	return CheckTagText(tag)
}

// CheckTagText reports a tag that Heat cannot store.
func CheckTagText(tag string) error {
	length := utf8.RuneCountInString(tag)
	switch {
	case length == 0 || length > maxTagLength:
		return fmt.Errorf("must have 1 to %d characters", maxTagLength)
	case strings.Contains(tag, ","):
		return errors.New("holds a comma, which Heat takes for the start of another tag")
	}
	return heat.CheckName(tag) // a tag takes the same characters as a name
}
