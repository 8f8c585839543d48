package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var errNoDeleteSecrets = errors.New("its last run had secret inputs, which were not kept as DELETE was not among its actions then; " +
	"apply the configuration with them and with DELETE first")

// MaxSecretFileBytes limits all of one run's SecretFiles together.
const MaxSecretFileBytes = 512 << 10

// SecretFile is a file on a node's machine whose text is the value of a secret input.
type SecretFile struct{ ServerID, Path string }

// secretFiles reads each file at most once in a process, so that all servers of an apply get the same value.
type secretFiles struct {
	channels *channel.Channels
	texts    keyed.Cache[string]
}

// Secrets returns the values that a run of the spec gets, for something else that runs on its server.
func (d *Deployer) Secrets(ctx context.Context, spec Spec) (map[string]any, error) {
	return d.secretFiles.secretsOf(ctx, spec)
}

// secretsOf returns a spec's secrets with the values of those that come from files.
func (s *secretFiles) secretsOf(ctx context.Context, spec Spec) (map[string]any, error) {
	secrets := maps.Collect(maps.All(spec.Secrets))
	size := 0
	for _, name := range slices.Sorted(maps.Keys(spec.SecretsFrom)) {
		file := spec.SecretsFrom[name]
		text, err := s.texts.Get(ctx, file.ServerID+" "+file.Path, func() (string, error) { return s.read(ctx, file) })
		if err != nil {
			// The cause is only text, or a source that is gone would be taken for the deployment's own server.
			return nil, fmt.Errorf("the secret input %q could not be read from %s, so nothing was sent: %s", name, file.Path, err.Error())
		}
		secrets[name] = text
		size += len(wire.Quote(text))
	}
	if size > MaxSecretFileBytes {
		return nil, fmt.Errorf("the files of secret_inputs_from take %d bytes as JSON, and the limit is %d, so nothing was sent", size, MaxSecretFileBytes)
	}
	return secrets, nil
}

func (s *secretFiles) read(ctx context.Context, file SecretFile) (string, error) {
	content, err := oneoff.ReadFile(ctx, s.channels, oneoff.File{ServerID: file.ServerID, Path: file.Path})
	switch {
	case errors.Is(err, channel.ErrGone):
		return "", fmt.Errorf("server_id %q is not the id of a heat_node in this project", file.ServerID)
	case err != nil:
		return "", err
	case !utf8.Valid(content):
		return "", errors.New("the file is not UTF-8 text; write it in base64, and have the script decode that")
	}
	return string(content), nil
}

// secrets returns the values to send with a run. A DELETE that has some kept for it is sent no others.
func (o *operation) secrets(ctx context.Context) (map[string]any, error) {
	if o.lacksSecrets {
		return nil, errNoDeleteSecrets
	}
	return o.secretFiles.secretsOf(ctx, o.spec)
}

// withDeleteSecrets adds the secrets that DELETE is to get to the goal of a removal.
func (g goal) withDeleteSecrets(stored records.Stored, deployed records.Deployed, how Removal) goal {
	g.deleteSecrets = deployed.DeleteSecrets
	hadSecrets := stored.Record.KeyFingerprint != ""
	if g.deleteSecrets != nil || !hadSecrets || deployed.Content.Lists(deployed.Actions, wire.ActionDelete) {
		return g
	}
	// A group has added DELETE since this member's last turn.
	g.spec.Secrets, g.spec.SecretsFrom = how.Secrets, how.SecretsFrom
	g.spec.PinnedKey = cmp.Or(how.PinnedKey, stored.Record.KeyFingerprint)
	g.lacksSecrets = len(how.Secrets) == 0 && len(how.SecretsFrom) == 0
	given := g.spec.secretNames()
	for _, name := range deployed.SecretNames {
		if !slices.Contains(given, name) { // a destroy has only those that are read from another node
			g.lacksSecrets = true
		}
	}
	return g
}

// sealWithRun returns the secrets to keep for DELETE beside a run that gets these.
func (o *operation) sealWithRun(ctx context.Context, change records.Change, secrets map[string]any) (*wire.DeleteSecrets, error) {
	if o.deleteSecrets != nil || !change.Content.Lists(change.Record.Actions, wire.ActionDelete) {
		return o.deleteSecrets, nil
	}
	sealed, err := sealForDelete(ctx, o.keeper, o.spec, change.Content, secrets)
	if sealed != nil {
		sealed.OfRun = true
	}
	return sealed, err
}

// sealWithSkip returns the secrets to keep for DELETE beside content that does not run. Those of the last run stay, as
// they are the ones that the machine has, unless the new content takes other inputs.
func (o *operation) sealWithSkip(ctx context.Context, change records.Change) (*wire.DeleteSecrets, error) {
	if !o.spec.hasSecrets() || !change.Content.Lists(change.Record.Actions, wire.ActionDelete) {
		return nil, nil
	}
	if change.Record.Before.InstallID != "" { // the machine is the one that has had a run
		deployed, err := o.keeper.Deployed(ctx)
		if err != nil {
			return nil, err
		}
		kept := deployed.DeleteSecrets
		if kept != nil && kept.OfRun && slices.Equal(kept.Names, o.spec.secretNames()) {
			return kept, nil
		}
	}
	secrets, err := o.secrets(ctx)
	if err != nil {
		return nil, err
	}
	return sealForDelete(ctx, o.keeper, o.spec, change.Content, secrets)
}

func sealForDelete(ctx context.Context, keeper records.Keeper, spec Spec, content softwareconfig.Content, secrets map[string]any) (*wire.DeleteSecrets, error) {
	server := run.Server{Channel: keeper.Channel(), ServerID: keeper.Stored().Row.ServerID, InstanceID: spec.InstanceID}
	return server.SealForDelete(ctx, run.Request{Content: content, Secrets: secrets, PinnedKey: spec.PinnedKey})
}

// amend has write store arguments that run nothing, and may add or remove DELETE. Its secrets are sealed before it is
// added and dropped after it is removed, so that no kill leaves DELETE without them.
func (s *secretFiles) amend(ctx context.Context, keeper records.Keeper, spec Spec, write func() error) error {
	record := keeper.Stored().Record
	if !spec.hasSecrets() && record.SecretsVersion == "" {
		return write()
	}
	deployed, err := keeper.Deployed(ctx)
	if err != nil {
		return err
	}
	hasDelete := deployed.Content.Lists(spec.Actions, wire.ActionDelete)
	if hasDelete && deployed.DeleteSecrets == nil && spec.hasSecrets() {
		spec.PinnedKey = cmp.Or(spec.PinnedKey, record.KeyFingerprint)
		if err := s.keepForDelete(ctx, keeper, spec, deployed.Content); err != nil {
			return err
		}
	}
	if err := write(); err != nil {
		return err
	}
	if !hasDelete && deployed.DeleteSecrets != nil {
		return keeper.SetDeleteSecrets(ctx, nil)
	}
	return nil
}

func (s *secretFiles) keepForDelete(ctx context.Context, keeper records.Keeper, spec Spec, content softwareconfig.Content) error {
	secrets, err := s.secretsOf(ctx, spec)
	if err != nil {
		return err
	}
	sealed, err := sealForDelete(ctx, keeper, spec, content, secrets)
	if err != nil || sealed == nil {
		return err
	}
	return keeper.SetDeleteSecrets(ctx, sealed)
}

func (s Spec) hasSecrets() bool { return len(s.secretNames()) > 0 }

// secretNames names the secret inputs that have a value, or will once their files have been read.
func (s Spec) secretNames() []string {
	names := slices.AppendSeq(secretNames(s.Secrets), maps.Keys(s.SecretsFrom))
	slices.Sort(names)
	return names
}
