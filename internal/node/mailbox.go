package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A run's objects have no slash in their names, as Heat takes a signal URL's last two segments for container and object.
const (
	resultSuffix   = "result"
	progressSuffix = "progress"
	cancelSuffix   = "cancel"
)

// maxRawResultBytes is above wire.MaxResultBytes because other agents trim less.
const maxRawResultBytes = 8 << 20

// Mailbox locates one run's objects. It holds no secret.
type Mailbox struct {
	// Container is for people to read. A Mailbox is stored in Heat, which is not trusted to name a container.
	Container string `json:"container"`
	Token     string `json:"token"`
	// Expires is when the run's signed URLs stop working.
	Expires time.Time `json:"expires"`
}

func (box Mailbox) object(suffix string) string { return "run-" + box.Token + "-" + suffix }

// mailboxes is the part that both channels share.
type mailboxes struct {
	swift *swift.Client
	// locate returns the container of a run's objects, or ErrGone.
	locate func(context.Context, Mailbox) (string, error)
}

// inputs tell an agent how to use the mailbox.
func (box Mailbox) inputs(signer swift.Signer) []wire.Input {
	return []wire.Input{
		wire.TextInput(wire.InputSignalTransport, "TEMP_URL_SIGNAL"),
		wire.TextInput(wire.InputSignalID, signer.URL(http.MethodPut, box.object(resultSuffix), box.Expires)),
		wire.TextInput(wire.InputSignalVerb, http.MethodPut),
		wire.TextInput(wire.InputProgressURL, signer.URL(http.MethodPut, box.object(progressSuffix), box.Expires)),
		wire.TextInput(wire.InputCancelURL, signer.URL(http.MethodGet, box.object(cancelSuffix), box.Expires)),
	}
}

// Result turns an answer that cannot be read into a failure that says so.
func (m mailboxes) Result(ctx context.Context, box Mailbox) (*wire.Result, error) {
	container, err := m.locate(ctx, box)
	if err != nil {
		return nil, ignoreGone(err)
	}
	object, err := m.swift.GetObject(ctx, container, box.object(resultSuffix), maxRawResultBytes, "")
	if errors.Is(err, openstack.ErrReplyTooLarge) {
		return &wire.Result{ExitCode: 1, Reason: fmt.Sprintf("the agent sent a result of more than %d MiB", maxRawResultBytes>>20)}, nil
	}
	if err != nil || len(object.Body) == 0 {
		return nil, openstack.IgnoreNotFound(err)
	}
	var result wire.Result
	if json.Unmarshal(object.Body, &result) != nil {
		result = wire.Result{ExitCode: 1, Reason: "the agent sent a result that is not a JSON object"}
	}
	return &result, nil
}

func (m mailboxes) Progress(ctx context.Context, box Mailbox) (*wire.Progress, error) {
	container, err := m.locate(ctx, box)
	if err != nil {
		return nil, ignoreGone(err)
	}
	progress, _, err := readReport[wire.Progress](ctx, m.swift, container, box.object(progressSuffix))
	return progress, err
}

// Cancel writes an object that lasts as long as the run's URLs, so that a stale document cannot bring the run back.
func (m mailboxes) Cancel(ctx context.Context, box Mailbox) error {
	container, err := m.locate(ctx, box)
	if err != nil {
		return ignoreGone(err)
	}
	err = m.swift.PutObject(ctx, container, box.object(cancelSuffix), []byte("{}"), max(time.Until(box.Expires), time.Minute))
	return openstack.IgnoreNotFound(err)
}
