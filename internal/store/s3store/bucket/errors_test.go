package bucket

import (
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

func TestARefusalShowsWhichSettingIsWrong(t *testing.T) {
	settings := Settings{Endpoint: "https://s3.test", Bucket: "runs", Region: "us-east-1"}
	for _, c := range []struct {
		status       int
		code, region string
		storeAhead   time.Duration
		want         string
	}{
		{403, "RequestTimeTooSkewed", "", 20 * time.Minute, "differ by 20m"},
		{403, "AccessDenied", "", -24 * time.Hour, "differ by 24h"},
		{404, "NoSuchBucket", "", 0, `"runs" does not exist`},
		{403, "InvalidAccessKeyId", "eu-1", 0, "does not know the access key"},
		{403, "SignatureDoesNotMatch", "us-east-1", 0, "does not belong to the access key"},
		{403, "SignatureDoesNotMatch", "eu-1", 0, `is in "eu-1"`},
		{301, "PermanentRedirect", "eu-1", 0, `is in "eu-1"`},
		{400, "AuthorizationHeaderMalformed", "", 0, `is not in "us-east-1"`},
		{403, "AccessDenied", "eu-1", 14 * time.Minute, ""},
		{404, "NoSuchKey", "eu-1", time.Hour, ""},
	} {
		refusal := &refusedError{&openstack.APIError{Status: c.status, Type: c.code}, c.region}
		got := wrongSetting(settings, refusal, c.storeAhead)
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
