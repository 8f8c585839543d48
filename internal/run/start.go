package run

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// urlLifetime is how long, beyond its timeout, a run's URLs work. If nobody waits, a machine may boot much later.
const urlLifetime = 30 * 24 * time.Hour

// Request is what to run.
type Request struct {
	Name, Action string
	Content      softwareconfig.Content
	// InstallID, if set, has the agent decline the run unless its machine still has that disk.
	InstallID string
	Secrets   map[string]any
	// PinnedKey, if set, is the fingerprint of the only key that Secrets may be sealed to.
	PinnedKey string
	// Delivery is for a Publisher. Start adds the FilesURL.
	Delivery wire.Delivery
}

// Needs returns what the server's agent must be able to do.
func (r Request) Needs() []wire.Feature {
	config := r.Content.Config
	config.Delivery = r.Delivery
	return wire.Needs(config)
}

// Start makes a mailbox, has save store the run in its Record, and tells the server. save gets the config just as
// the agent is to get it. The deadline of ctx is the run's timeout.
func (r *Run) Start(ctx context.Context, request Request, save func(context.Context, wire.Config) error) error {
	secrets, err := request.Content.SecretValues(request.Secrets)
	if err != nil {
		return err
	}
	if err := r.Require(ctx, request.Needs()); err != nil {
		return err
	}
	var publicKey string
	if r.KeyFingerprint = ""; len(secrets) > 0 {
		if publicKey, err = r.awaitKey(ctx, request.PinnedKey); err != nil {
			return err
		}
		r.KeyFingerprint = wire.Fingerprint(publicKey)
		for _, secret := range secrets {
			r.secrets.Add(secret)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	callers := ctx
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()

	box, inputs, err := r.Channel.Open(ctx, request.Name, time.Now().Add(timeLeft(callers)+urlLifetime).UTC().Truncate(time.Second))
	if err != nil {
		return err
	}
	for i, input := range inputs {
		if input.Name == wire.InputProgressURL {
			inputs[i] = wire.TextInput(input.Name, wire.Text(input.Value)+wire.LinesWanted)
		}
	}
	config, err := request.Content.Derive(request.Name, append(inputs, r.inputs(request, timeLeft(callers))...), slices.Collect(maps.Keys(secrets)))
	if len(request.Needs()) > 0 {
		config.Group += wire.ExtrasSuffix
	}
	if err == nil && len(secrets) > 0 {
		var sealed string
		sealed, err = wire.Seal(publicKey, config, secrets)
		config.Inputs = append(config.Inputs, wire.TextInput(wire.InputSealed, sealed))
	}
	r.ID, r.Mailbox = "", &box
	if _, published := r.Channel.(channel.Publisher); published { // otherwise Heat fills these in
		r.ID = uuid.NewString()
		config.ID, config.CreationTime, config.Delivery = r.ID, "", request.Delivery
		// Stock agents take no null for these.
		config.Outputs, config.Options = append([]wire.Output{}, config.Outputs...), maps.Collect(maps.All(config.Options))
	}
	if server, ok := r.Channel.(channel.FileServer); ok && err == nil && config.Extras().Files != "" {
		config.Delivery.FilesURL, err = server.FilesURL(ctx, config.Extras().Files, box.Expires)
	}
	if err == nil {
		err = save(ctx, config)
	}
	if err != nil {
		if !openstack.IsTransient(err) { // else the run may be stored after all
			_ = r.Channel.Clear(ctx, box, true)
		}
		return err
	}
	return r.publish(ctx)
}

// timeLeft is zero for a context with no deadline.
func timeLeft(ctx context.Context) time.Duration {
	if deadline, limited := ctx.Deadline(); limited {
		return max(time.Until(deadline), time.Second)
	}
	return 0
}

// inputs tell the agent about the run.
func (r *Run) inputs(request Request, timeout time.Duration) []wire.Input {
	inputs := []wire.Input{
		wire.TextInput(wire.InputServerID, r.ServerID), wire.TextInput(wire.InputAction, request.Action), wire.TextInput(wire.InputResourceName, request.Name),
	}
	if timeout > 0 {
		inputs = append(inputs, wire.TextInput(wire.InputTimeout, strconv.Itoa(int(math.Ceil(timeout.Seconds())))))
	}
	if r.InstanceID != "" {
		inputs = append(inputs, wire.TextInput(wire.InputInstanceID, r.InstanceID))
	}
	if request.InstallID != "" {
		inputs = append(inputs, wire.TextInput(wire.InputInstallID, request.InstallID))
	}
	return inputs
}
