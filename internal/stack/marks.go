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
)

// Tags are the only place on a stack that Heat stores together with a create or an update. Their format must never change.
const (
	markPrefix   = "terraform-heat:"
	ownerPrefix  = markPrefix + "owner="
	claimPrefix  = markPrefix + "claim="
	updatePrefix = markPrefix + "update="

	maxTagLength = 80
	digestBytes  = 16
)

// marks are what the provider keeps among a stack's tags.
type marks struct {
	owner, claim string
	// update is a digest of the hidden values that the last update sent, a dot, and a token for that one request.
	update string
}

// splitTags returns the user's own tags, sorted, and the marks.
func splitTags(tags []string) (own []string, found marks) {
	for _, tag := range tags {
		if value, ok := strings.CutPrefix(tag, ownerPrefix); ok {
			found.owner = value
		} else if value, ok := strings.CutPrefix(tag, claimPrefix); ok {
			found.claim = value
		} else if value, ok := strings.CutPrefix(tag, updatePrefix); ok {
			found.update = value
		} else if tag != "" && !strings.HasPrefix(tag, markPrefix) {
			own = append(own, tag)
		}
	}
	slices.Sort(own)
	return slices.Compact(own), found
}

// OwnTags returns a stack's tags without the provider's marks.
func OwnTags(tags []string) []string {
	own, _ := splitTags(tags)
	return own
}

func marksOf(tags []string) marks {
	_, found := splitTags(tags)
	return found
}

// joinTags returns the tags as a request takes them.
func (m marks) joinTags(own []string) string {
	tags := slices.Clone(own)
	for _, mark := range [][2]string{{ownerPrefix, m.owner}, {claimPrefix, m.claim}, {updatePrefix, m.update}} {
		if mark[1] != "" {
			tags = append(tags, mark[0]+mark[1])
		}
	}
	return strings.Join(tags, ",")
}

// isAnothers reports whether another create has taken the stack over. A stack whose tags were wiped is nobody else's.
func (m marks) isAnothers(claim string) bool { return m.claim != "" && m.claim != claim }

// ownerMark is the owner itself where a tag can hold it, and else its digest.
func ownerMark(owner string) string {
	if CheckTagText(ownerPrefix+owner) == nil {
		return owner
	}
	digest := sha256.Sum256([]byte(owner))
	return "sha256:" + hex.EncodeToString(digest[:digestBytes])
}

// hiddenDigest lets an apply see that one which was killed has already sent the same hidden values. The key is only
// in state, so those who can read the tag cannot test guesses against it. The serial makes it match only until state is saved.
func hiddenDigest(memory Memory, want content, secretsVersion string) string {
	mac := hmac.New(sha256.New, []byte(memory.Key))
	mac.Write(jsonvalue.Canonical([]any{memory.Serial, secretsVersion, want.hidden(want.values), want.hidden(want.defaults)}))
	return hex.EncodeToString(mac.Sum(nil)[:digestBytes])
}

func newToken() string { return strings.ToLower(rand.Text()[:16]) }

// CheckTag reports a tag that a user cannot put on a stack. The error continues a sentence about the tag.
func CheckTag(tag string) error {
	if strings.HasPrefix(tag, markPrefix) {
		return fmt.Errorf("starts with %q, which is kept for the provider's own marks", markPrefix)
	}
	return CheckTagText(tag)
}

// CheckTagText reports a tag that Heat cannot store.
func CheckTagText(tag string) error {
	switch length := utf8.RuneCountInString(tag); {
	case length == 0 || length > maxTagLength:
		return fmt.Errorf("must have 1 to %d characters", maxTagLength)
	case strings.Contains(tag, ","):
		return errors.New("holds a comma, which Heat takes for the start of another tag")
	case strings.ContainsFunc(tag, func(r rune) bool { return r > '\uffff' || r < ' ' }):
		return errors.New("holds a control character or one beyond U+FFFF, such as an emoji, which Heat cannot store here")
	}
	return nil
}
