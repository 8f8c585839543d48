package tf

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Scanned is what the arguments of Extras, and the sources that they name, come to.
type Scanned struct {
	// Extras is complete only if Known.
	Extras wire.Extras
	Known  bool
	// Set is nil if there are no files, or if they are not known yet.
	Set *fileset.Set
}

// PlanExtras scans the sources for a create or an update, and sets the planned FileResults. An argument that
// is unknown, or a source that the apply may yet make, leaves the result unknown.
func (m *Extras) PlanExtras(ctx context.Context, diags *diag.Diagnostics) Scanned {
	scanned := m.PlanRunExtras(ctx, diags)
	m.FileResults = UnknownFileResults()
	specs, known := m.specs(&diag.Diagnostics{})
	noFiles := known && len(specs) == 0
	if scanned.Set != nil || noFiles {
		m.FileResults = resultsOf(scanned.Set)
	}
	return newScanned(m.Settings(), scanned.Set, scanned.Known && IsWhollyKnown(m.Check, m.CheckInterval, m.HealthyTimeout))
}

// PlanRunExtras is PlanExtras for an action, which has no results.
func (m RunExtras) PlanRunExtras(ctx context.Context, diags *diag.Diagnostics) Scanned {
	specs, known := m.specs(diags)
	set, err := fileset.ScanKnown(ctx, specs)
	if errors.Is(err, fileset.ErrNoSource) {
		diags.AddAttributeWarning(path.Root("files"), "A source does not exist yet", SentenceEnd(err.Error())+
			" The apply fails unless something that this depends on makes it first. A destroy does not need it.")
	} else {
		filesFailed(diags, err)
	}
	known = known && err == nil
	if !known {
		set = nil
	}
	return newScanned(m.Settings(), set, known && IsWhollyKnown(m.RunAs, m.WorkingDir))
}

// ApplyExtras scans the sources again, and fills in the FileResults. It fails if the plan had others.
func (m *Extras) ApplyExtras(ctx context.Context, diags *diag.Diagnostics) Scanned {
	run := m.ApplyRunExtras(ctx, diags)
	if !run.Known {
		return Scanned{}
	}
	found := resultsOf(run.Set)
	if !m.FilesSHA256.IsUnknown() && !m.FilesSHA256.Equal(found.FilesSHA256) {
		diags.AddAttributeError(path.Root("files"), "A source changed after the plan", found.differences(m.FileResults)+"\n\nNothing was sent. Plan and apply again.")
		return Scanned{}
	}
	m.FileResults = found
	return newScanned(m.Settings(), run.Set, true)
}

// ApplyRunExtras scans the sources when they are needed, so a missing one is an error. The result is Known unless it failed.
func (m RunExtras) ApplyRunExtras(ctx context.Context, diags *diag.Diagnostics) Scanned {
	specs, known := m.specs(diags)
	set, err := fileset.Scan(ctx, specs)
	failed := filesFailed(diags, err)
	return newScanned(m.Settings(), set, known && !failed)
}

func newScanned(settings wire.Extras, set *fileset.Set, known bool) Scanned {
	if set != nil {
		settings = set.AddTo(settings)
	}
	return Scanned{Extras: settings, Known: known, Set: set}
}

// InputFiles returns the files that are known to hold inputs, with only their paths and those inputs.
func (m RunExtras) InputFiles() []wire.FileEntry {
	specs, _ := m.specs(&diag.Diagnostics{})
	return fileset.InputFiles(specs)
}

// specs parses files. They are known if they are right, and no part is unknown.
func (m RunExtras) specs(diags *diag.Diagnostics) (specs []fileset.Spec, known bool) {
	parts, err := KnownParts(m.Files)
	if Invalid(diags, path.Root("files"), err) {
		return nil, false
	}
	entries, err := ObjectEntries(parts)
	if err != nil {
		Invalid(diags, path.Root("files"), fmt.Errorf(`%w, such as { "/opt/app" = { source = "dist" } }`, err))
		return nil, false
	}
	specs, err = fileset.Parse(markUnknown(entries))
	failed := filesFailed(diags, err)
	return specs, !failed && !HasUnknownPart(parts)
}

func markUnknown(object map[string]any) map[string]any {
	marked := make(map[string]any, len(object))
	for key, value := range object {
		if inner, isObject := value.(map[string]any); isObject {
			value = markUnknown(inner)
		} else if value == (UnknownPart{}) {
			value = fileset.Unknown{}
		}
		marked[key] = value
	}
	return marked
}

func filesFailed(diags *diag.Diagnostics, err error) bool {
	if err != nil {
		diags.AddAttributeError(path.Root("files"), "Invalid files", SentenceEnd(Describe(err)))
	}
	return err != nil
}
