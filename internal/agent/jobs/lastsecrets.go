//go:build linux

package jobs

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// keptDeployments limits lastSecretsFile, as a deployment that is destroyed without DELETE never tells the agent.
const keptDeployments = 1000

const lastSecretsFile = "secrets.json"

// lastSecrets is the content of lastSecretsFile. It can tell whether a secret is the one that a deployment's last run had.
// A weak secret could be guessed against it, so nothing of it leaves the machine.
type lastSecrets struct {
	Format int `json:"format"`
	// Deployments has the one that ran last at its end.
	Deployments []secretDigests `json:"deployments"`
}

type secretDigests struct {
	DeploymentID string `json:"deployment_id"`
	Version      string `json:"version"`
	// Digests has each input's HMAC with Key, which is random.
	Key     string            `json:"key"`
	Digests map[string]string `json:"digests"`
}

// CompareSecrets names the secret inputs that differ from those of the deployment's last run although their version is
// the same, and remembers this run's for the next.
func (m Maker) CompareSecrets(job hook.Job) (changed []string, err error) {
	delivery := job.Config.Delivery
	name := filepath.Join(m.StateDir, lastSecretsFile)
	var stored lastSecrets
	_ = journal.ReadJSON(name, &stored) // without it, there is nothing to compare with

	last, known := stored.take(delivery.DeploymentID)
	isDelete := job.Config.InputText(wire.InputAction) == wire.ActionDelete
	remember := len(job.Secrets) > 0 && delivery.DeploymentID != "" && !isDelete
	if !known && !remember {
		return nil, nil
	}
	if remember && known && last.Version == delivery.SecretsVersion {
		changed = differing(last.Digests, digestSecrets(job, last.Key))
	}
	if remember {
		key := rand.Text()
		stored.Deployments = append(stored.Deployments, secretDigests{
			DeploymentID: delivery.DeploymentID, Version: delivery.SecretsVersion, Key: key, Digests: digestSecrets(job, key),
		})
	}
	stored.Format = journal.Format
	stored.Deployments = stored.Deployments[max(0, len(stored.Deployments)-keptDeployments):]
	return changed, journal.WriteJSON(name, stored)
}

// take removes a deployment's digests, and returns them.
func (l *lastSecrets) take(deploymentID string) (taken secretDigests, found bool) {
	at := slices.IndexFunc(l.Deployments, func(entry secretDigests) bool { return entry.DeploymentID == deploymentID })
	if at < 0 {
		return secretDigests{}, false
	}
	taken = l.Deployments[at]
	l.Deployments = slices.Delete(l.Deployments, at, at+1)
	return taken, true
}

func digestSecrets(job hook.Job, key string) map[string]string {
	digests := map[string]string{}
	for _, name := range job.Secrets {
		sum := hmac.New(sha256.New, []byte(key+name))
		sum.Write([]byte(job.Config.InputText(name)))
		digests[name] = fmt.Sprintf("%x", sum.Sum(nil))
	}
	return digests
}

// differing passes over an input that only one of the two has, since that shows in the configuration.
func differing(before, now map[string]string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if before[name] != "" && before[name] != now[name] {
			names = append(names, name)
		}
	}
	return names
}
