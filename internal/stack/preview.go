package stack

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// Preview is what Heat expects of a create or an update.
type Preview struct {
	// Replaced and Deleted describe the stack's resources that would not stay.
	Replaced, Deleted []string
	// Unsure describes those that Heat's preview lists even if nothing changes, because it takes most attributes for null.
	Unsure []string
	// Unavailable is why Heat gave no preview, when the change may work all the same.
	Unavailable error
}

// PreviewCreate returns an error if Heat would refuse the stack.
func (m Manager) PreviewCreate(ctx context.Context, spec Spec) (Preview, error) {
	want, err := parseSpec(spec)
	if err != nil {
		return Preview{}, err
	}
	request := fullRequest(spec, want, providerTags{})
	request.Name = "preview-" + newToken() // the real name may be in use until a replacement frees it
	return m.classifyRefusal(ctx, request, newRedactor(want, spec.Secrets), m.Heat.PreviewCreate(ctx, request))
}

// PreviewUpdate returns an error if the update would reset a hidden parameter, or, with askHeat, if Heat would refuse it.
func (m Manager) PreviewUpdate(ctx context.Context, prior Record, spec Spec, step Step, askHeat bool) (Preview, error) {
	have, err := m.fetch(ctx, heat.Stack{StackRef: prior.StackRef})
	if err != nil {
		return Preview{Unavailable: err}, nil
	}
	spec, want, err := parseFor(spec, have.content, prior.Endings)
	if err != nil {
		return Preview{}, err
	}
	have.assumed = prior.assumedAfter(spec)
	request, err := updateRequest(spec, want, have, providerTags{}, slices.Concat(step.secrets, prior.Unconfirmed))
	if err != nil || !askHeat {
		return Preview{}, err
	}
	nested := true
	losses, err := m.Heat.PreviewUpdate(ctx, prior.StackRef, request, nested)
	if err != nil { // previewing nested stacks can fail where updating them would not
		nested = false
		losses, err = m.Heat.PreviewUpdate(ctx, prior.StackRef, request, nested)
	}
	if err != nil {
		return m.classifyRefusal(ctx, request, prior.redactorFor(want, spec.Secrets).forStack(have.hiddenNames()), err)
	}
	var anyway heat.StackLosses
	if len(losses.Replaced)+len(losses.Deleted) > 0 { // if this fails, the preview is only less precise
		anyway, _ = m.Heat.PreviewUpdate(ctx, prior.StackRef, heat.StackRequest{Template: have.template}, nested)
	}
	replaced, mayBeReplaced := sortLosses(losses.Replaced, anyway.Replaced)
	deleted, mayBeDeleted := sortLosses(losses.Deleted, anyway.Deleted)
	return Preview{Replaced: replaced, Deleted: deleted, Unsure: slices.Concat(mayBeReplaced, mayBeDeleted)}, nil
}

func sortLosses(losses, anyway []heat.StackResource) (sure, unsure []string) {
	for _, resource := range losses {
		if slices.Contains(anyway, resource) {
			unsure = append(unsure, describeResource(resource))
		} else {
			sure = append(sure, describeResource(resource))
		}
	}
	slices.Sort(sure)
	slices.Sort(unsure)
	return sure, unsure
}

// mayPass matches Heat's words for a quota, or for a key pair, network or the like that the same apply may yet create.
var mayPass = regexp.MustCompile(`(?i)error validating value|not (be )?found|unable to find|no \S+ matching|maximum stacks`)

// classifyRefusal returns an error if the stack itself is at fault. A failure that depends on the rest of the cloud
// only makes the preview unavailable.
func (m Manager) classifyRefusal(ctx context.Context, request heat.StackRequest, redact redactor, err error) (Preview, error) {
	api, ok := errors.AsType[*openstack.APIError](err)
	if !ok || !openstack.HasStatus(err, http.StatusBadRequest, http.StatusRequestEntityTooLarge) && api.Type != "NotFound" {
		return Preview{Unavailable: redact.err(err)}, nil
	}
	if mayPass.MatchString(api.Message) {
		// Validation looks nothing up, so what it refuses too is the template's own fault.
		refusal, _ := errors.AsType[*openstack.APIError](m.Heat.ValidateTemplate(ctx, request))
		if refusal == nil || refusal.Status != http.StatusBadRequest && refusal.Type != "NotFound" {
			return Preview{Unavailable: redact.err(err)}, nil
		}
	}
	return Preview{}, redact.err(err)
}
