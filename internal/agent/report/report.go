// Package report sends a run's result by the signal transport that its inputs name.
package report

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Target is where a result goes. The zero Target, for NO_SIGNAL, takes any result and sends nothing.
type Target struct {
	URL  string             `json:"url,omitempty"`
	Verb string             `json:"verb,omitempty"`
	Heat *web.StackResource `json:"heat,omitempty"`
	// Resource is set when the signal names a stack resource and no run, so that it would end whichever run is current.
	Resource string `json:"resource,omitempty"`
	// Dated is set when Heat heeds the result only if it is stored in a later second than the deployment's last change.
	Dated bool `json:"dated,omitempty"`
}

// TargetOf reads a run's signal inputs.
func TargetOf(run wire.Config) Target {
	stack, name := run.InputText(wire.InputStackID), run.InputText(wire.InputResourceName)
	target := Target{URL: run.InputText(wire.InputSignalID)}
	switch authURL := run.InputText(wire.InputAuthURL); {
	case target.URL != "":
		target.Verb = cmp.Or(strings.ToUpper(run.InputText(wire.InputSignalVerb)), http.MethodPost)
	case authURL != "":
		target.Heat = &web.StackResource{
			AuthURL: authURL, UserID: run.InputText(wire.InputUserID), Password: run.InputText(wire.InputPassword),
			ProjectID: run.InputText(wire.InputProjectID), Region: run.InputText(wire.InputRegion), StackID: stack, Name: name,
		}
	default:
		return Target{}
	}
	if stack != "" && target.Verb != http.MethodPut {
		target.Resource = stack + "/" + name
	}
	readByHeat := stack != "" && target.Verb == http.MethodPut && run.InputText(wire.InputProgressURL) == ""
	target.Dated = readByHeat && run.InputText(wire.InputAction) != wire.ActionCreate
	return target
}

// WantsZaqar reports whether the run asks for ZAQAR_SIGNAL. Its credentials still let a refusal go straight to Heat.
func WantsZaqar(run wire.Config) bool {
	return run.InputText(wire.InputQueueID) != "" && run.InputText(wire.InputSignalID) == ""
}

// Send makes one attempt to deliver a result.
func (t Target) Send(ctx context.Context, client *web.Client, result wire.Result) error {
	body, err := result.MarshalJSON()
	switch {
	case err != nil:
	case t.URL != "":
		_, err = client.Do(ctx, web.Request{Method: t.Verb, URL: t.URL, Body: body})
	case t.Heat != nil:
		session := web.HeatSession{Client: client, Resource: *t.Heat}
		_, err = session.Do(ctx, web.Request{Method: http.MethodPost, URL: "signal", Body: body})
	}
	return err
}
