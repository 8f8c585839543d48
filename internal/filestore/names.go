package filestore

import (
	"crypto/sha256"
	"fmt"
	"regexp"
)

// The names of the objects. SET is a manifest's digest.
const (
	contentPrefix   = "files-content-"   // SHA256: a file's content, or a manifest
	holdPrefix      = "files-hold-"      // SET.HOLDER: an empty object that keeps the set
	holderPrefix    = "files-holder-"    // HOLDER.SET: an empty object by which a release finds the hold
	wholePrefix     = "files-whole-"     // SET: an empty object that says that all of the set was uploaded
	downloadsPrefix = "files-downloads-" // SET.TAG: wire.Downloads
	removalPrefix   = "files-removal-"   // RANDOM: an empty object that lasts while content is being removed
	leasePrefix     = "files-lease-"     // HOLDER: an empty object that expires unless the holder's process renews it
	separator       = "."
)

const uploadHolders = "upload-"

var (
	holderPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,200}$`)
	digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// ContentObject returns the name of the object that has a file's content, or a manifest.
func ContentObject(sha256 string) string { return contentPrefix + sha256 }

func holdObject(set, holder string) string   { return holdPrefix + set + separator + holder }
func holderObject(set, holder string) string { return holderPrefix + holder + separator + set }

// ConfigHolder names the holder for a software config. The key is any text that stands for it.
func ConfigHolder(key string) string { return "config-" + tag(key) }

// UploadHolder names the holder for files whose config does not exist yet. Pipelines may share one. If it is never
// released, any release a day later does that.
func UploadHolder(key string) string { return uploadHolders + tag(key) }

// DeploymentHolder names the holder for one of a node's deployments. The key is any text that stands for it there.
func DeploymentHolder(nodeID, key string) string { return nodeID + "-deployment-" + tag(key) }

func tag(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", digest[:16])
}

func checkHolder(holder string) error {
	if !holderPattern.MatchString(holder) {
		return fmt.Errorf("%q cannot hold files: it must have 1 to 200 letters, digits, hyphens or underscores", holder)
	}
	return nil
}
