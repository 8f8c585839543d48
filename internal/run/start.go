package run

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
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
	// About is what the history says of the run.
	About history.Subject
	// InstallID, if set, has the agent decline the run unless its machine still has that disk.
	InstallID string
	Secrets   map[string]any
	// DeleteSecrets, if set, take the place of Secrets in a DELETE.
	DeleteSecrets *wire.DeleteSecrets
	// PinnedKey, if set, is the fingerprint of the only key that Secrets may be sealed to.
	PinnedKey string
	// FilesOwner has the Content's files in the store, if there are any.
	FilesOwner filestore.Owner
	// Delivery is for a channel that publishes. Start adds the FilesURL.
	Delivery wire.Delivery
}

// Start makes a mailbox, has save store the run in its Record, and tells the server. save gets the config just as
// the agent is to get it. The deadline of ctx is the run's timeout.
func (r *Run) Start(ctx context.Context, request Request, save func(context.Context, wire.Config) error) error {
	start, err := r.prepare(ctx, request)
	if err != nil {
		return err
	}
	r.KeyFingerprint = ""
	if len(start.secrets) > 0 {
		r.KeyFingerprint = wire.Fingerprint(start.publicKey)
	}
	if request.DeleteSecrets != nil {
		r.KeyFingerprint = request.DeleteSecrets.KeyFingerprint
	}
	for _, secret := range start.secrets {
		r.secrets.Add(secret)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	start.timeout = timeLeft(ctx)

	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	box, boxInputs, err := r.Channel.Open(ctx, request.Name, start.expires)
	if err != nil {
		return err
	}
	r.ID, r.Mailbox = "", &box
	if r.Channel.Abilities().Publishes { // otherwise the run goes by the id that Heat gives its config
		// One-off runs go in the order of their ids, and these grow with time. So a step that a killed apply has left runs before a newer one.
		r.ID = uuid.Must(uuid.NewV7()).String()
	}
	config, err := r.config(ctx, start, boxInputs)
	if err == nil {
		r.Channel.NoteStart(ctx, r.ID, request.About, request.Content.Config)
		err = save(ctx, config)
	}
	if err != nil {
		if !openstack.IsTransient(err) { // else the run may be stored after all
			r.noteEnd(ctx, history.Ending{Outcome: history.NotStarted})
			LogFailure(ctx, "remove the run's objects", r.Channel.Clear(ctx, box, true))
		}
		return err
	}
	return r.Channel.Deliver(ctx, r.ID)
}

// starting is what Start has worked out before it opens a mailbox.
type starting struct {
	request   Request
	secrets   map[string]json.RawMessage
	publicKey string
	needs     []wire.Feature
	timeout   time.Duration
	expires   time.Time
}

// Check returns the error with which Start would refuse a request. It sends nothing to the machine.
func (s Server) Check(ctx context.Context, request Request) error {
	_, err := s.prepare(ctx, request)
	return err
}

func (s Server) prepare(ctx context.Context, request Request) (starting, error) {
	secrets, err := request.Content.SecretValues(request.Secrets)
	if err != nil {
		return starting{}, err
	}
	expires := time.Now().Add(timeLeft(ctx) + urlLifetime).UTC().Truncate(time.Second)
	request, err = s.withFilesURL(ctx, request, expires)
	if err != nil {
		return starting{}, err
	}
	start := starting{request: request, secrets: secrets, needs: s.needs(request, len(secrets) > 0), expires: expires}
	if len(secrets) > 0 {
		start.publicKey, err = s.awaitKey(ctx, request.PinnedKey)
		if err != nil {
			return starting{}, err
		}
	}
	return start, s.Require(ctx, start.needs)
}

// config returns the run as the agent is to get it.
func (r *Run) config(ctx context.Context, start starting, boxInputs []wire.Input) (wire.Config, error) {
	for i, input := range boxInputs {
		if input.Name == wire.InputProgressURL {
			boxInputs[i] = wire.TextInput(input.Name, wire.Text(input.Value)+wire.LinesWanted)
		}
	}
	inputs := slices.Concat(boxInputs, r.inputs(start.request, start.timeout))
	secretNames := slices.Collect(maps.Keys(start.secrets))
	kept := start.request.DeleteSecrets
	if kept != nil {
		secretNames = kept.Names
		inputs = append(inputs, wire.TextInput(wire.InputSealed, kept.Sealed))
	}
	config, err := start.request.Content.Derive(start.request.Name, inputs, secretNames)
	if err != nil {
		return config, err
	}
	if len(start.needs) > 0 {
		config.Group += wire.ExtrasSuffix
	}
	if len(start.secrets) > 0 {
		sealed, err := wire.Seal(start.publicKey, config, start.secrets)
		if err != nil {
			return config, err
		}
		config.Inputs = append(config.Inputs, wire.TextInput(wire.InputSealed, sealed))
	}
	if r.Channel.Abilities().Publishes { // otherwise Heat fills these in
		config.ID = r.ID
		config.CreationTime = ""
		config.Delivery = start.request.Delivery
		// Stock agents take no null for these.
		config.Outputs = append([]wire.Output{}, config.Outputs...)
		config.Options = maps.Collect(maps.All(config.Options))
	}
	return config, nil
}

// withFilesURL comes before Require, as the way in which the files are stored is among what the agent must understand.
func (s Server) withFilesURL(ctx context.Context, request Request, expires time.Time) (Request, error) {
	extras := request.Content.Extras()
	if extras.Files == "" || !s.Channel.Abilities().Files {
		return request, nil
	}
	url, packed, err := s.Channel.FilesURL(ctx, string(request.FilesOwner), extras.Files, expires)
	if err != nil {
		return request, err
	}
	request.Delivery.FilesURL = url
	if packed {
		extras.PackedFiles = true
		request.Content.Source = request.Content.WithExtras(extras)
	}
	return request, nil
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
