package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
)

type s3Model struct {
	Endpoint     types.String `tfsdk:"endpoint"`
	Bucket       types.String `tfsdk:"bucket"`
	Region       types.String `tfsdk:"region"`
	AccessKey    types.String `tfsdk:"access_key"`
	SecretKey    types.String `tfsdk:"secret_key"`
	NodeEndpoint types.String `tfsdk:"node_endpoint"`
}

func s3Attribute() schema.Attribute {
	address := []validator.String{tf.HTTPURL()}
	return schema.SingleNestedAttribute{
		Optional:   true,
		Validators: []validator.Object{objectvalidator.ConflictsWith(path.MatchRoot("node_object_store_url"))},
		MarkdownDescription: "An S3 bucket to use in place of the cloud's object store. `HEAT_S3_ENDPOINT` and `HEAT_S3_BUCKET` switch it on too; " +
			"the `AWS_*` variables alone never do. The provider's TLS, proxy, timeout and retry settings apply. See [Which clouds work](guides/clouds.md).",
		Attributes: map[string]schema.Attribute{
			"endpoint": schema.StringAttribute{
				Optional: true, Validators: address,
				MarkdownDescription: "The service's URL without the bucket, such as `https://s3.example.com`. Default: `HEAT_S3_ENDPOINT`.",
			},
			"bucket": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "A bucket that exists and serves only this project in this region. It must not be the one that holds Terraform's state. " +
					"Default: `HEAT_S3_BUCKET`.",
			},
			"region": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The bucket's region. Default: the one in an AWS endpoint's name, `AWS_REGION`, `AWS_DEFAULT_REGION`, then `us-east-1`.",
			},
			"access_key": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "A lasting key that may list the bucket, and get, put and delete its objects. Whoever has it is root on all the bucket's nodes. " +
					"Temporary credentials are refused. Default: `AWS_ACCESS_KEY_ID`.",
			},
			"secret_key": schema.StringAttribute{
				Optional: true, Sensitive: true,
				MarkdownDescription: "That key's secret; set both or neither. A saved plan holds it if it comes from a variable that is not `ephemeral`. " +
					"Default: `AWS_SECRET_ACCESS_KEY`.",
			},
			"node_endpoint": schema.StringAttribute{
				Optional: true, Validators: address,
				MarkdownDescription: "The service's URL as machines reach it. Default: `endpoint`.",
			},
		},
	}
}

// s3Settings returns nil if the argument is not set. While any of it is unknown, so are the cloud's settings, and no request is made.
func s3Settings(ctx context.Context, argument types.Object, diagnostics *diag.Diagnostics) *bucket.Settings {
	if argument.IsNull() {
		return nil
	}
	var model s3Model
	diagnostics.Append(argument.As(ctx, &model, basetypes.ObjectAsOptions{UnhandledUnknownAsEmpty: true})...)
	return &bucket.Settings{
		Endpoint: model.Endpoint.ValueString(), Bucket: model.Bucket.ValueString(), Region: model.Region.ValueString(),
		AccessKey: model.AccessKey.ValueString(), SecretKey: model.SecretKey.ValueString(), NodeEndpoint: model.NodeEndpoint.ValueString(),
	}
}
