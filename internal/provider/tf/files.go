package tf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/text/unicode/norm"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Scanned is what the arguments of Extras, and the sources that they name, come to.
type Scanned struct {
	// Extras is whole only if Known.
	Extras wire.Extras
	Known  bool
	// Set is nil if there are no files, or if they are not known yet.
	Set *fileset.Set
}

// PlanExtras scans the sources for a create or an update, and sets FileDigests in the planned model. An argument that
// is unknown, or a source that the apply may yet make, leaves the result unknown.
//
// FileDigests does not show a change of only a mode, a link or an empty directory. Compare Extras to plan those.
func (m *Extras) PlanExtras(ctx context.Context, diags *diag.Diagnostics) Scanned {
	scanned := m.PlanRunExtras(ctx, diags)
	m.FileDigests = types.MapUnknown(types.StringType)
	if specs, known := m.specs(&diag.Diagnostics{}); scanned.Set != nil || known && len(specs) == 0 {
		m.FileDigests = digestsOf(scanned.Set)
	}
	return newScanned(m.Settings(), scanned.Set, scanned.Known && IsWhollyKnown(m.Check, m.CheckInterval))
}

// PlanRunExtras is PlanExtras for an action, which has no results.
func (m RunExtras) PlanRunExtras(ctx context.Context, diags *diag.Diagnostics) Scanned {
	specs, known := m.specs(diags)
	// What is known is scanned even so, to refuse a bad source before anything is applied.
	set, err := fileset.Scan(ctx, slices.DeleteFunc(specs, func(spec fileset.Spec) bool { return spec.Partial }))
	if errors.Is(err, fileset.ErrNoSource) {
		diags.AddAttributeWarning(path.Root("files"), "A source does not exist yet", SentenceEnd(err.Error())+
			" The apply fails unless something that this depends on makes it first. A destroy does not need it.")
	} else {
		filesFailed(diags, err)
	}
	if known = known && err == nil; !known {
		set = nil
	}
	return newScanned(m.Settings(), set, known && IsWhollyKnown(m.RunAs, m.WorkingDir))
}

// ApplyExtras scans the sources again, and fills in FileDigests. It fails if they are not as planned: FileDigests, if
// that is known, and plannedFiles, the plan's Extras.Files, if that is not empty.
func (m *Extras) ApplyExtras(ctx context.Context, plannedFiles string, diags *diag.Diagnostics) Scanned {
	run := m.ApplyRunExtras(ctx, diags)
	if !run.Known {
		return Scanned{}
	}
	const summary, advice = "A source changed after the plan", "Nothing was sent. Plan and apply again."
	digests := digestsOf(run.Set)
	if changed := changedPaths(StringMap(m.FileDigests), StringMap(digests)); IsSet(m.FileDigests) && len(changed) > 0 {
		diags.AddAttributeError(path.Root("files"), summary, fmt.Sprintf("These files are not as the plan showed them:\n\n%s\n\n%s", listPaths(changed), advice))
		return Scanned{}
	}
	if plannedFiles != "" && plannedFiles != run.Extras.Files {
		diags.AddAttributeError(path.Root("files"), summary, "An executable bit, a link or an empty directory is not as it was in the plan. "+advice)
		return Scanned{}
	}
	m.FileDigests = digests
	return newScanned(m.Settings(), run.Set, true)
}

// ApplyRunExtras scans the sources when they are needed, so a missing one is an error. The result is Known unless it failed.
func (m RunExtras) ApplyRunExtras(ctx context.Context, diags *diag.Diagnostics) Scanned {
	specs, known := m.specs(diags)
	set, err := fileset.Scan(ctx, specs)
	return newScanned(m.Settings(), set, !filesFailed(diags, err) && known)
}

func newScanned(settings wire.Extras, set *fileset.Set, known bool) Scanned {
	if set != nil {
		settings.Files = set.Digest
	}
	return Scanned{Extras: settings, Known: known, Set: set}
}

// FileInputs returns the inputs that files are known to take their content from, by the files' keys.
func (m RunExtras) FileInputs() map[string]string {
	specs, _ := m.specs(&diag.Diagnostics{})
	inputs := map[string]string{}
	for _, spec := range specs {
		if spec.Input != "" {
			inputs[spec.Key] = spec.Input
		}
	}
	return inputs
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
	return specs, !filesFailed(diags, err) && !HasUnknownPart(parts)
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

func digestsOf(set *fileset.Set) types.Map {
	if set == nil {
		return FileDigests(nil)
	}
	return FileDigests(&set.Manifest)
}

// FileDigests returns file_digests for a manifest, and null for nil.
func FileDigests(manifest *wire.Manifest) types.Map {
	if manifest == nil {
		return types.MapNull(types.StringType)
	}
	digests, byKey := fileset.Digests(*manifest), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		// Terraform composes the accents in every string. A name that macOS wrote would otherwise never match the state's.
		byKey[norm.NFC.String(name)] = digests[name]
	}
	return StringMapValue(byKey)
}

// changedPaths returns the paths that only one side has, or that have two digests.
func changedPaths(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	maps.DeleteFunc(all, func(name, _ string) bool { return before[name] == after[name] })
	return slices.Sorted(maps.Keys(all))
}

func listPaths(paths []string) string {
	const most = 10
	var lines []string
	for _, name := range paths[:min(len(paths), most)] {
		lines = append(lines, fmt.Sprintf("%q", name))
	}
	if len(paths) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(paths)-most))
	}
	return terminal.Indent(strings.Join(lines, "\n"))
}
