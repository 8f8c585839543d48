package tf

import (
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	actionschema "github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// RunExtras is embedded in the model of whatever runs a script with files, or as another user.
type RunExtras struct {
	Files      types.Dynamic `tfsdk:"files"`
	RunAs      types.String  `tfsdk:"run_as"`
	WorkingDir types.String  `tfsdk:"working_dir"`
}

// Extras adds what only a lasting deployment or config has.
type Extras struct {
	RunExtras
	Check          types.String `tfsdk:"check"`
	CheckInterval  types.String `tfsdk:"check_interval"`
	HealthyTimeout types.String `tfsdk:"healthy_timeout"`
	FileResults
}

const (
	filesDescription = "Files to put on the machine before the run, by path. Each is an object with one of `source` (a local file or directory), " +
		"`content`, `content_base64`, `input` (an input's value, which may be secret) and `link` (the target of a symbolic link), and any of `mode` (such as `\"0640\"`), `owner` and `group`. " +
		"A directory also takes `exclude` (patterns as in `.gitignore`; `.git` is left out unless they list `!.git`) and `purge` (remove whatever else is there). " +
		"One file takes `substitute` (the name of an input for each placeholder in it), and any entry `on_change` (a script that runs when it has changed on the machine). " +
		"A relative path is under `$heat_files_path`, and lasts for the run. At most 20,000 files of 2 GiB each. See [Shipping files](../guides/shipping-files.md)."
	runAsDescription      = "The user, by name or number, that the script or playbook runs as. By default it is the agent's own, which is root."
	workingDirDescription = "The directory that the script or playbook starts in. A relative path is under `$heat_files_path`."
)

// ScriptContent keeps a checkout with other line endings from showing a change in a script.
var ScriptContent = ByContent{Meaning: func(value any) (any, error) {
	text, _ := value.(string)
	return charset.Clean(text), nil
}}

func notEmpty() []validator.String { return []validator.String{stringvalidator.LengthAtLeast(1)} }

// WithExtras adds the attributes of Extras to a resource's own. Its ModifyPlan must call PlanExtras.
func WithExtras(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	attributes["files"] = schema.DynamicAttribute{Optional: true, MarkdownDescription: filesDescription}
	attributes["run_as"] = schema.StringAttribute{Optional: true, Validators: notEmpty(), MarkdownDescription: runAsDescription}
	attributes["working_dir"] = schema.StringAttribute{Optional: true, Validators: notEmpty(), MarkdownDescription: workingDirDescription}
	attributes["check"] = schema.StringAttribute{
		Optional: true, Validators: notEmpty(), PlanModifiers: []planmodifier.String{ScriptContent},
		MarkdownDescription: "A script of up to 64 KiB that the agent runs between runs, with a minute's time and no secrets. " +
			"If it fails, the machine has [drifted](../guides/deployments.md#drift), and the next apply runs UPDATE.",
	}
	attributes["check_interval"] = schema.StringAttribute{
		Optional: true, Validators: []validator.String{DurationBetween(softwareconfig.MinCheckInterval, softwareconfig.MaxCheckInterval)},
		MarkdownDescription: "How often `check` runs, from `1s` to `168h`. The default is `5m`.",
	}
	attributes["healthy_timeout"] = schema.StringAttribute{
		Optional: true, Validators: []validator.String{DurationBetween(softwareconfig.MinHealthyTimeout, softwareconfig.MaxHealthyTimeout)},
		MarkdownDescription: "Makes a run wait for `check`, for this long: from `1s` to `24h`. The check is tried every second, and CREATE or UPDATE succeeds only once it passes. " +
			"The wait counts towards the run's own timeout.",
	}
	attributes["file_digests"] = schema.MapAttribute{
		Computed: true, ElementType: types.StringType,
		MarkdownDescription: "The SHA-256 of each file that comes from a `source` in this resource's own `files`, by path. Null without `files`.",
	}
	attributes["files_sha256"] = schema.StringAttribute{
		Computed: true,
		MarkdownDescription: "`sensitive_files_sha256`, where a plan may show it. Null unless the resource has `files` of its own, " +
			"and no entry has `content` or `content_base64`, which could be guessed against it.",
	}
	attributes["sensitive_files_sha256"] = schema.StringAttribute{
		Computed: true, Sensitive: true,
		MarkdownDescription: "One SHA-256 for all the files, which also covers modes, owners, links and directories, but not the value of an `input`. Null without files.",
	}
	return attributes
}

// WithRunExtras adds the attributes of RunExtras to an action's own.
func WithRunExtras(attributes map[string]actionschema.Attribute) map[string]actionschema.Attribute {
	attributes["files"] = actionschema.DynamicAttribute{Optional: true, MarkdownDescription: filesDescription}
	attributes["run_as"] = actionschema.StringAttribute{Optional: true, Validators: notEmpty(), MarkdownDescription: runAsDescription}
	attributes["working_dir"] = actionschema.StringAttribute{Optional: true, Validators: notEmpty(), MarkdownDescription: workingDirDescription}
	return attributes
}

// Settings returns what is known of the arguments, but for the files, which need a scan.
func (m RunExtras) Settings() wire.Extras {
	return wire.Extras{RunAs: m.RunAs.ValueString(), WorkingDir: m.WorkingDir.ValueString()}
}

// Settings is like RunExtras.Settings.
func (m Extras) Settings() wire.Extras {
	settings := softwareconfig.WithCheck(m.RunExtras.Settings(), m.Check.ValueString(), Duration(m.CheckInterval))
	settings.HealthySeconds = int64(Duration(m.HealthyTimeout) / time.Second)
	return settings
}

// Given returns the names of the arguments that are known to be set.
func (m RunExtras) Given() []string { return Extras{RunExtras: m}.Given() }

// Given returns the names of the arguments that are known to be set.
func (m Extras) Given() (names []string) {
	add := func(name string, value attr.Value) {
		if IsSet(value) {
			names = append(names, name)
		}
	}
	add("files", m.Files)
	add("run_as", m.RunAs)
	add("working_dir", m.WorkingDir)
	add("check", m.Check)
	add("check_interval", m.CheckInterval)
	add("healthy_timeout", m.HealthyTimeout)
	return names
}

// Validate makes the checks that need no source, for a config of the group. With "" the group is not known yet.
func (m RunExtras) Validate(group string, diags *diag.Diagnostics) {
	Extras{RunExtras: m}.Validate(group, diags)
}

// Validate is like RunExtras.Validate.
func (m Extras) Validate(group string, diags *diag.Diagnostics) {
	m.specs(diags)
	if IsSet(m.CheckInterval) && m.Check.IsNull() {
		diags.AddAttributeError(path.Root("check_interval"), "Missing argument", "check_interval says how often check runs; give check too.")
	}
	if IsSet(m.HealthyTimeout) && m.Check.IsNull() {
		diags.AddAttributeError(path.Root("healthy_timeout"), "Missing argument", "healthy_timeout says how long a run waits for check to pass; give check too.")
	}
	Failed(diags, "Invalid argument", softwareconfig.CheckSettings(group, m.Settings(), !m.Files.IsNull()))
}

// Import fills in the arguments from what is stored, but for files, whose sources are not.
func (m *Extras) Import(stored wire.Extras) {
	m.RunAs, m.WorkingDir, m.Check = OptionalString(stored.RunAs), OptionalString(stored.WorkingDir), OptionalString(stored.Check)
	m.CheckInterval = types.StringNull()
	if stored.CheckSeconds != 0 {
		m.CheckInterval = types.StringValue((time.Duration(stored.CheckSeconds) * time.Second).String())
	}
	m.HealthyTimeout = types.StringNull()
	if stored.HealthySeconds != 0 {
		m.HealthyTimeout = types.StringValue(stored.HealthyTimeout().String())
	}
}
