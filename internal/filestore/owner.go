package filestore

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Owner is whoever has a copy of some sets of files. Records store it as it is.
type Owner string

// Ref is one owner's copy of a set.
type Ref struct {
	Owner Owner
	// Manifest is the SHA-256 of the set's manifest.
	Manifest string
}

// How the names of owners start. A deployment's starts with its node's id.
const (
	configKind = "config-"
	uploadKind = "upload-"
	groupKind  = "group-"
	actionKind = "action-"
)

// draftLifetime is when the files of a config whose create has never ended count as abandoned.
const draftLifetime = 24 * time.Hour

// ConfigOwner is a software config. Its files are a draft until Keep is called with them.
func ConfigOwner(configID string) Owner { return Owner(configKind + tag(configID)) }

// UploadOwner has the files of a config that has no id yet, as a draft. A create that is tried again goes on from there.
func UploadOwner(configName string) Owner { return Owner(uploadKind + tag(configName)) }

// DeploymentOwner is one of a node's deployments. The key is any text that stands for it there.
func DeploymentOwner(nodeID, key string) Owner { return Owner(nodeID + "-deployment-" + tag(key)) }

// GroupOwner has one copy for all members of a group.
func GroupOwner(groupID string) Owner { return Owner(groupKind + tag(groupID)) }

// ActionOwner is new at each call. Its files are a draft, which anyone may remove after the lifetime.
func ActionOwner(lifetime time.Duration) Owner {
	return Owner(fmt.Sprintf("%s%d-%s", actionKind, int64(lifetime.Seconds()), rand.Text()))
}

// IsGroup reports whether several deployments share the owner, so that none of them may call Keep for it.
func (o Owner) IsGroup() bool { return o.is(groupKind) }

func (o Owner) is(kind string) bool { return strings.HasPrefix(string(o), kind) }

func (o Owner) startsAsDraft() bool { return o.is(configKind) || o.is(uploadKind) || o.is(actionKind) }

func (o Owner) draftLifetime() time.Duration {
	rest, isAction := strings.CutPrefix(string(o), actionKind)
	digits, _, _ := strings.Cut(rest, "-")
	seconds, err := strconv.ParseInt(digits, 10, 64)
	if !isAction || err != nil {
		return draftLifetime
	}
	return time.Duration(seconds) * time.Second
}

// How the names of objects start.
const (
	indexPrefix = "files-index-" // OWNER
	draftPrefix = "files-draft-" // OWNER: empty, and there for as long as the owner's files are a draft
	partPrefix  = "files-part-"  // OWNER.PART
)

func (o Owner) index() string             { return indexPrefix + string(o) }
func (o Owner) draft() string             { return draftPrefix + string(o) }
func (o Owner) object(part string) string { return partPrefix + string(o) + "." + part }

var (
	ownerPattern  = regexp.MustCompile(`^[A-Za-z0-9_-]{1,200}$`)
	digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func (o Owner) check() error {
	if !ownerPattern.MatchString(string(o)) {
		return fmt.Errorf("%.200q cannot own files: it must have 1 to 200 letters, digits, hyphens or underscores", o)
	}
	return nil
}

func (r Ref) check() error {
	if !digestPattern.MatchString(r.Manifest) {
		return fmt.Errorf("%.200q is not the SHA-256 of a list of files", r.Manifest)
	}
	return r.Owner.check()
}

func tag(text string) string { return digestOf([]byte(text))[:32] }
