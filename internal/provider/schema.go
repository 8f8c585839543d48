package provider

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

const maxOwnerLength = 255

type providerModel struct {
	Cloud              types.String `tfsdk:"cloud"`
	AuthURL            types.String `tfsdk:"auth_url"`
	Region             types.String `tfsdk:"region"`
	UserName           types.String `tfsdk:"user_name"`
	UserID             types.String `tfsdk:"user_id"`
	Password           types.String `tfsdk:"password"`
	Token              types.String `tfsdk:"token"`
	CredentialID       types.String `tfsdk:"application_credential_id"`
	CredentialName     types.String `tfsdk:"application_credential_name"`
	CredentialSecret   types.String `tfsdk:"application_credential_secret"`
	TenantID           types.String `tfsdk:"tenant_id"`
	TenantName         types.String `tfsdk:"tenant_name"`
	UserDomainID       types.String `tfsdk:"user_domain_id"`
	UserDomainName     types.String `tfsdk:"user_domain_name"`
	ProjectDomainID    types.String `tfsdk:"project_domain_id"`
	ProjectDomainName  types.String `tfsdk:"project_domain_name"`
	DomainID           types.String `tfsdk:"domain_id"`
	DomainName         types.String `tfsdk:"domain_name"`
	DefaultDomain      types.String `tfsdk:"default_domain"`
	Insecure           types.Bool   `tfsdk:"insecure"`
	CACert             types.String `tfsdk:"cacert_file"`
	Cert               types.String `tfsdk:"cert"`
	Key                types.String `tfsdk:"key"`
	EndpointType       types.String `tfsdk:"endpoint_type"`
	EndpointOverrides  types.Map    `tfsdk:"endpoint_overrides"`
	MaxRetries         types.Int64  `tfsdk:"max_retries"`
	RequestTimeout     types.String `tfsdk:"request_timeout"`
	AllowCaching       types.Bool   `tfsdk:"disable_no_cache_header"`
	NodeObjectStoreURL types.String `tfsdk:"node_object_store_url"`
	S3                 types.Object `tfsdk:"s3"`
	AllowHTTP          types.Bool   `tfsdk:"allow_http"`
	Owner              types.String `tfsdk:"owner"`
	Reason             types.String `tfsdk:"reason"`
	DetectRebuilds     types.Bool   `tfsdk:"detect_rebuilds"`
}

func (p *heatProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	text := func(description string, validators ...validator.String) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: description, Validators: validators}
	}
	secret := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Configure OpenStack servers without SSH, and manage Heat stacks and Senlin cluster policies.",
		Attributes: map[string]schema.Attribute{
			"cloud":                         text("An entry of `clouds.yaml`, merged with `secure.yaml` and `clouds-public.yaml`. Default: `OS_CLOUD`."),
			"auth_url":                      text("Keystone's URL. Default: `OS_AUTH_URL`."),
			"region":                        text("The region; needed if the cloud has several. Default: `OS_REGION_NAME`."),
			"user_name":                     text("The user's name. Default: `OS_USERNAME`."),
			"user_id":                       text("The user's id, which beats the name. Default: `OS_USER_ID`."),
			"password":                      secret("The user's password. Default: `OS_PASSWORD`."),
			"token":                         secret("A Keystone token to sign in with. It cannot be renewed, so it must outlast the apply. Default: `OS_TOKEN`, `OS_AUTH_TOKEN`."),
			"application_credential_id":     text("An application credential's id. Default: `OS_APPLICATION_CREDENTIAL_ID`."),
			"application_credential_name":   text("An application credential's name; also set its user. Default: `OS_APPLICATION_CREDENTIAL_NAME`."),
			"application_credential_secret": secret("The application credential's secret. Default: `OS_APPLICATION_CREDENTIAL_SECRET`."),
			"tenant_id":                     text("The project's id, which beats the name. Default: `OS_TENANT_ID`, `OS_PROJECT_ID`."),
			"tenant_name":                   text("The project's name. Default: `OS_TENANT_NAME`, `OS_PROJECT_NAME`."),
			"user_domain_id":                text("The id of the user's domain. Default: `OS_USER_DOMAIN_ID`."),
			"user_domain_name":              text("The name of the user's domain. Default: `OS_USER_DOMAIN_NAME`."),
			"project_domain_id":             text("The id of the project's domain. Default: `OS_PROJECT_DOMAIN_ID`."),
			"project_domain_name":           text("The name of the project's domain. Default: `OS_PROJECT_DOMAIN_NAME`."),
			"domain_id":                     text("The domain id for a user or project that has none set. Default: `OS_DOMAIN_ID`."),
			"domain_name":                   text("The domain name for a user or project that has none set. Default: `OS_DOMAIN_NAME`."),
			"default_domain":                text("The domain id of last resort. Default: `OS_DEFAULT_DOMAIN`, then `default`."),
			"cacert_file":                   text("Certificate authorities to trust instead of the system's: a path or PEM text. New nodes are given them too; of more than 16 KiB, [those that they need](guides/agent.md#certificate-authorities). Default: `OS_CACERT`."),
			"cert":                          text("A client certificate: a path or PEM text. Default: `OS_CERT`."),
			"key":                           secret("The client certificate's key: a path or PEM text. Default: `OS_KEY`."),
			"insecure":                      schema.BoolAttribute{Optional: true, MarkdownDescription: "Do not verify the cloud's certificates. Nodes always verify. Default: `OS_INSECURE`."},
			"endpoint_type": text("`public`, `internal` or `admin`. Default: `OS_ENDPOINT_TYPE`, `OS_INTERFACE`, then `public`.",
				stringvalidator.OneOf("public", "internal", "admin", "publicURL", "internalURL", "adminURL")),
			"endpoint_overrides": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Service type (`orchestration`, `object-store`, `clustering`) to a full URL, or to another type in the catalog. A URL may hold `%(project_id)s`. Machines are given the `object-store` one too, unless `node_object_store_url` is set.",
			},
			"max_retries": schema.Int64Attribute{
				Optional: true, Validators: []validator.Int64{int64validator.Between(0, 100)},
				MarkdownDescription: "How often to repeat a request after a 429, a transient 5xx or a connection fault, from 0 to 100. Default: 6.",
			},
			"request_timeout": text("How long one request may take before it counts as a connection fault, from `1s` to `1h`. A large upload gets longer. Default: `2m`.",
				tf.DurationBetween(time.Second, time.Hour)),
			"disable_no_cache_header": schema.BoolAttribute{Optional: true, MarkdownDescription: "Do not send `Cache-Control: no-cache`."},
			"node_object_store_url": text("The project's object store URL as machines reach it, such as `https://swift.example.com/v1/AUTH_0123`. Default: `object-store` in `endpoint_overrides`, or else the catalog's public endpoint.",
				tf.HTTPURL()),
			"s3": s3Attribute(),
			"allow_http": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Make new nodes even if machines reach the object store over plain HTTP, where anyone on the path can run code on them. " +
					"It is not needed for a store on loopback, where Keystone is plain HTTP too, or for nodes that exist. Default: false.",
			},
			"owner": text("A name for this state, such as `prod/network`, of at most 255 characters. Stacks, nodes and deployments are tagged with it, and a create "+
				"takes over one with the same name and owner instead of failing, so that a killed apply can simply be run again. No two states may share an owner.",
				stringvalidator.UTF8LengthBetween(1, maxOwnerLength)),
			"reason": text("Why the runs happen, such as a job's URL or a ticket, in at most 1,000 characters. It goes into each node's history, "+
				"which `heatctl history` shows, so it must hold no secret. Changing it runs nothing. Default: `HEAT_REASON`.",
				stringvalidator.UTF8LengthAtMost(history.MaxReasonLength)),
			"detect_rebuilds": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Have a refresh read each node's status, to notice a machine that was rebuilt or has drifted. That takes one request for each node " +
					"that the configuration does not read anyway. If false, CREATE on a rebuilt machine waits for the deployment's next run, and no plan shows drift. Default: true.",
			},
		},
	}
}

func (m providerModel) options(config tfsdk.Config) openstack.Options {
	ref := func(id, name types.String) openstack.Ref {
		return openstack.Ref{ID: id.ValueString(), Name: name.ValueString()}
	}
	options := openstack.Options{
		Settings: openstack.Settings{
			AuthURL: m.AuthURL.ValueString(), Region: m.Region.ValueString(), Interfaces: strings.Fields(m.EndpointType.ValueString()),
			Token: m.Token.ValueString(), Password: m.Password.ValueString(),
			Credential: ref(m.CredentialID, m.CredentialName), CredentialSecret: m.CredentialSecret.ValueString(),
			User: ref(m.UserID, m.UserName), Project: ref(m.TenantID, m.TenantName),
			UserDomain: ref(m.UserDomainID, m.UserDomainName), ProjectDomain: ref(m.ProjectDomainID, m.ProjectDomainName),
			Domain: ref(m.DomainID, m.DomainName), DefaultDomain: openstack.Ref{ID: m.DefaultDomain.ValueString()},
			CACert: m.CACert.ValueString(), ClientCert: m.Cert.ValueString(), ClientKey: m.Key.ValueString(),
			Insecure: m.Insecure.ValueBoolPointer(), EndpointOverrides: tf.StringMap(m.EndpointOverrides),
		},
		Cloud:          m.Cloud.ValueString(),
		MaxRetries:     openstack.DefaultMaxRetries,
		RequestTimeout: tf.Duration(m.RequestTimeout),
		AllowCaching:   m.AllowCaching.ValueBool(),
	}
	if !m.MaxRetries.IsNull() {
		options.MaxRetries = int(m.MaxRetries.ValueInt64())
	}
	var arguments map[string]tftypes.Value
	_ = config.Raw.As(&arguments) // a block is always an object
	for name, value := range arguments {
		if !value.IsFullyKnown() && name != "reason" { // signing in does not depend on that
			options.Unknown = append(options.Unknown, name)
		}
	}
	slices.Sort(options.Unknown)
	return options
}
