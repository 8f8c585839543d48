package userdata

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/cloudinit"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

type multipartFunction struct{}

// NewMultipartFunction returns provider::heat::multipart.
func NewMultipartFunction() function.Function { return multipartFunction{} }

func (multipartFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "multipart"
}

func (multipartFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Checks cloud-init parts and joins them into one bundle",
		MarkdownDescription: "Returns a MIME multipart message for cloud-init, with the same bytes as `heat_multipart_mime` and in every release. " +
			"It fails on a part that cloud-init would ignore or merge wrongly. It needs no cloud and no credentials. " +
			"Functions cannot warn, so only the resource reports unknown keys and Nova's size limit.",
		// Unknown values are let in so that the known parts are checked at plan time, before a node's user_data exists.
		Parameters: []function.Parameter{function.DynamicParameter{
			Name: "parts", AllowUnknownValues: true,
			MarkdownDescription: "A list of parts, in the order in which they take effect. Each is a string, or an object with `content` and " +
				"optionally `content_type`, `filename` and `merge_type`. A part that is itself a bundle is spliced in, and one that is null or empty is left out.",
		}},
		// Null is refused: if it is allowed, OpenTofu either sends it garbled or leaves the result unknown for good.
		VariadicParameter: function.DynamicParameter{
			Name: "options", AllowUnknownValues: true,
			MarkdownDescription: "Objects with any of `boundary`, `merge_type` and `encoding` (`none`, the default, `base64` or `gzip+base64`). Later ones win.",
		},
		Return: function.StringReturn{},
	}
}

func (multipartFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var parts types.Dynamic
	var options []types.Dynamic
	resp.Error = req.Arguments.Get(ctx, &parts, &options)
	if resp.Error != nil {
		return
	}
	spec, err := readBundleParts(parts, false)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	encoding := "none"
	for i, object := range options {
		if err := readBundleOptions(object, &spec.options, &encoding); err != nil {
			resp.Error = function.NewArgumentFuncError(int64(i+1), err.Error())
			return
		}
	}
	result, err := spec.render()
	if err != nil {
		resp.Error = function.NewFuncError(err.Error())
		return
	}
	text, err := cloudinit.Encode(result.Text, encoding)
	if err != nil {
		resp.Error = function.NewFuncError(err.Error())
		return
	}
	if result.Text == "" {
		text = ""
	}
	resp.Error = resp.Result.Set(ctx, textOrUnknown(text))
}

func readBundleOptions(object types.Dynamic, options *cloudinit.Options, encoding *string) error {
	fields, isObject := tf.Fields(object)
	if !isObject && tf.IsSet(object) {
		return fmt.Errorf(`it must be an object such as { encoding = "gzip+base64" }, not %s`, kindOfValue(object))
	}
	unknown, err := readStringFields(fields, map[string]*string{"boundary": &options.Boundary, "merge_type": &options.MergeType, "encoding": encoding})
	if err != nil {
		return fmt.Errorf("it %w", err)
	}
	options.Unknown = options.Unknown || unknown || tf.Underlying(object).IsUnknown()
	return nil
}
