//go:build linux

package stock

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Signals is the report.Reporter for Heat's signal transports. A node's runs use TEMP_URL_SIGNAL.
type Signals struct{}

// TargetOf prefers a signed URL to a password.
func (Signals) TargetOf(run wire.Config) report.Target {
	stack, name := run.InputText(wire.InputStackID), run.InputText(wire.InputResourceName)
	target := report.Target{URL: run.InputText(wire.InputSignalID)}
	switch authURL := run.InputText(wire.InputAuthURL); {
	case target.URL != "":
		target.Verb = cmp.Or(strings.ToUpper(run.InputText(wire.InputSignalVerb)), http.MethodPost)
	case authURL != "":
		target.Heat = &report.StackResource{
			AuthURL: authURL, UserID: run.InputText(wire.InputUserID), Password: run.InputText(wire.InputPassword),
			ProjectID: run.InputText(wire.InputProjectID), Region: run.InputText(wire.InputRegion), StackID: stack, Name: name,
		}
	default:
		return report.Target{}
	}
	if stack != "" && target.Verb != http.MethodPut {
		target.Resource = stack + "/" + name
	}
	// Only the provider's runs have a progress URL, and the provider reads their results itself.
	readByHeat := stack != "" && target.Verb == http.MethodPut && run.InputText(wire.InputProgressURL) == ""
	target.HoldOneSecond = readByHeat && run.InputText(wire.InputAction) != wire.ActionCreate
	return target
}

// Check refuses ZAQAR_SIGNAL. Such a run has credentials for Heat's API too, by which the refusal is reported.
func (Signals) Check(run wire.Config) error {
	if run.InputText(wire.InputQueueID) != "" && run.InputText(wire.InputSignalID) == "" {
		return errors.New("ZAQAR_SIGNAL is not supported; set signal_transport to TEMP_URL_SIGNAL, HEAT_SIGNAL or CFN_SIGNAL")
	}
	return nil
}

// Send signs in anew for each result that goes to Heat's API, as each run brings its own credentials.
func (Signals) Send(ctx context.Context, client *web.Client, target report.Target, result wire.Result) error {
	body, err := result.MarshalJSON()
	switch {
	case err != nil:
	case target.URL != "":
		_, err = client.Do(ctx, web.Request{Method: target.Verb, URL: target.URL, Body: body})
		err = explainCFNRefusal(target.URL, err)
	case target.Heat != nil:
		session := heatSession{Client: client, Resource: *target.Heat}
		_, err = session.Do(ctx, web.Request{Method: http.MethodPost, URL: "signal", Body: body})
	}
	return err
}
