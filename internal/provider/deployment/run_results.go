package deployment

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// runResults are what one server's latest run gave.
type runResults struct {
	Status           types.String `tfsdk:"status"`
	StatusReason     types.String `tfsdk:"status_reason"`
	Outputs          types.Map    `tfsdk:"outputs"`
	SensitiveOutputs types.Map    `tfsdk:"sensitive_outputs"`
	Stdout           types.String `tfsdk:"stdout"`
	Stderr           types.String `tfsdk:"stderr"`
	ExitCode         types.Int64  `tfsdk:"exit_code"`
	KeyFingerprint   types.String `tfsdk:"key_fingerprint"`
}

func resultsOf(deployed *deployment.Deployment) runResults {
	results := runResults{
		Status: types.StringValue(deployed.Status), StatusReason: types.StringValue(deployed.Reason),
		Outputs: tf.StringMapValue(nil), SensitiveOutputs: tf.StringMapValue(nil), KeyFingerprint: tf.OptionalString(deployed.KeyFingerprint),
	}
	if result := deployed.Result; result != nil {
		results.Outputs, results.SensitiveOutputs = tf.StringMapValue(result.Outputs), tf.StringMapValue(result.SensitiveOutputs)
		results.Stdout, results.Stderr, results.ExitCode = types.StringValue(result.Stdout), types.StringValue(result.Stderr), types.Int64Value(int64(result.ExitCode))
	}
	return results
}

func unknownResults() runResults {
	text, texts := types.StringUnknown(), types.MapUnknown(types.StringType)
	return runResults{text, text, texts, texts, text, text, types.Int64Unknown(), text}
}

func runResultAttributes() map[string]schema.Attribute {
	text := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	}
	stream := func(description string) schema.StringAttribute { // a script may print any value that it was given
		return schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: description}
	}
	return map[string]schema.Attribute{
		"status":        text("`COMPLETE`, `FAILED` or `IN_PROGRESS`, as in Heat."),
		"status_reason": text("Why the deployment has that status."),
		"outputs": schema.MapAttribute{
			Computed: true, ElementType: types.StringType,
			MarkdownDescription: "The outputs that the latest run wrote, untrimmed; of a config, the declared ones. Values that are not text come as JSON.",
		},
		"sensitive_outputs": schema.MapAttribute{
			Computed: true, Sensitive: true, ElementType: types.StringType,
			MarkdownDescription: "The outputs declared `sensitive`. They are masked in `stdout`, `stderr` and errors.",
		},
		"stdout":          stream("The run's standard output. A whole result holds 900,000 bytes; beyond that the beginning is cut, and says so."),
		"stderr":          stream("The run's standard error, cut in the same way."),
		"exit_code":       schema.Int64Attribute{Computed: true, MarkdownDescription: "The run's exit code; null if no run has reported."},
		"key_fingerprint": text("The machine's key that the secret inputs are pinned to; null without secrets."),
	}
}
