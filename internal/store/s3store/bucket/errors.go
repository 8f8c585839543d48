package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// allowedSkew is how far from its own clock S3 takes the date of a request.
const allowedSkew = 15 * time.Minute

// passingFaults are worth a retry, although they come with a status of 200, 400 or 409.
var passingFaults = []string{"InternalError", "SlowDown", "RequestTimeout", "OperationAborted", "ConditionalRequestConflict"}

// refusedError is a reply that is no success.
type refusedError struct {
	*openstack.APIError
	// region is the bucket's, if the reply names it.
	region string
}

func (e *refusedError) Unwrap() error { return e.APIError }

// refusalIn drops the code that the library makes up for a reply that is not the store's own. Otherwise a proxy's 404
// would have Terraform forget what exists.
func (c *Client) refusalIn(reply *http.Response, parsed minio.ErrorResponse, err error) error {
	if parsed.Code == "" && reply.StatusCode != http.StatusMovedPermanently && reply.StatusCode < http.StatusInternalServerError && hasRequestID(reply) {
		return &openstack.ConnectionError{Service: c.service.Name, Err: err} // the reason was cut short
	}
	code, message := parsed.Code, strings.Join(strings.Fields(parsed.Message), " ")
	isMadeUp := code == reply.Status || c.namesRequests.Load() && !hasRequestID(reply) || !mayBeXML(reply)
	if isMadeUp {
		code, message = "", ""
	}
	refusal := c.service.Refusal(reply, code, fmt.Sprintf("%.500s", cmp.Or(message, http.StatusText(reply.StatusCode))))
	if slices.Contains(passingFaults, code) && refusal.Status < http.StatusInternalServerError {
		refusal.Status = http.StatusServiceUnavailable
	}
	return &refusedError{refusal, parsed.Region}
}

func mayBeXML(reply *http.Response) bool {
	return hasRequestID(reply) || reply.Request.Method == http.MethodHead || strings.Contains(reply.Header.Get("Content-Type"), "xml")
}

// explainOpening is explain for the first request, where any lasting fault is one of the settings.
func (c *Client) explainOpening(err error) error {
	refusal, isRefusal := errors.AsType[*refusedError](err)
	if !isRefusal || openstack.IsTransient(err) || c.wrongSetting(refusal) != "" || refusal.Type == "AccessDenied" {
		return c.explain(err)
	}
	return fmt.Errorf("%s does not list the bucket %q as S3 would; check the endpoint and the region.\n\n%s", c.settings.Endpoint, c.Name(), details(refusal))
}

// explain names a wrong setting, or makes an error match one of package store. A wrong setting's error does not wrap
// the reply, so that it is never taken for a missing object or a key that may only read.
func (c *Client) explain(err error) error {
	refusal, isRefusal := errors.AsType[*refusedError](err)
	if !isRefusal || openstack.IsTransient(err) {
		return err
	}
	if cause := c.wrongSetting(refusal); cause != "" {
		return fmt.Errorf("%s.\n\n%s", cause, details(refusal))
	}
	switch {
	case refusal.Type == "NoSuchKey":
		return &openstack.RewordedError{Text: err.Error(), Err: store.ErrNotFound}
	case refusal.Status == http.StatusPreconditionFailed:
		return store.ErrExists
	case refusal.Type == "BadDigest" || refusal.Type == "InvalidDigest":
		return store.ErrMismatch
	case refusal.Type == "AccessDenied":
		text := fmt.Sprintf("the S3 key may not do that in the bucket %q, or the bucket's name is wrong. The key must list the bucket, "+
			"and get, put and delete its objects.\n\n%s", c.Name(), refusal)
		// A plan that may only read goes by the status, whichever service has refused.
		return &openstack.RewordedError{Text: text, Err: errors.Join(refusal, store.ErrDenied)}
	case refusal.Type == "":
		return fmt.Errorf("this reply may not be from S3 itself; check the endpoint %s.\n\n%s", c.settings.Endpoint, details(refusal))
	}
	return &otherError{details(refusal)}
}

// otherError is a refusal that only the store's own words explain.
type otherError struct{ text string }

func (e *otherError) Error() string { return e.text }

// IsOtherRefusal reports whether the store turned a request down for a reason that no other error stands for, such as a header that it lacks.
func IsOtherRefusal(err error) bool {
	_, isOther := errors.AsType[*otherError](err)
	return isOther
}

func details(refusal *refusedError) string {
	text := fmt.Sprintf("%s\n\nRequest: %s %s", refusal.Error(), refusal.Method, refusal.URL)
	if refusal.RequestID != "" {
		text += "\nRequest ID: " + refusal.RequestID
	}
	return text
}

func (c *Client) wrongSetting(refusal *refusedError) string {
	return wrongSetting(c.settings, refusal, time.Duration(c.clockAhead.Load()))
}

// wrongSetting says what a refusal shows to be wrong, or nothing. Servers differ most in their code for a skewed
// clock, so the date of their reply counts too.
func wrongSetting(settings Settings, refusal *refusedError, storeAhead time.Duration) string {
	code := refusal.Type
	isRejected := openstack.HasStatus(refusal, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden)
	namesOtherRegion := refusal.region != "" && refusal.region != settings.Region
	switch {
	case code == "RequestTimeTooSkewed" || isRejected && storeAhead.Abs() > allowedSkew:
		return fmt.Sprintf("this machine's clock and that of S3 differ by %s, which is more than S3 allows. Set the one that is wrong", storeAhead.Abs().Round(time.Minute))
	case code == "NoSuchBucket":
		return fmt.Sprintf("the S3 bucket %q does not exist at %s. The provider never makes one: create it, or correct bucket (%s)", settings.Bucket, settings.Endpoint, BucketVariable)
	case code == "InvalidAccessKeyId":
		return fmt.Sprintf("S3 at %s does not know the access key. Check access_key (AWS_ACCESS_KEY_ID)", settings.Endpoint)
	case namesOtherRegion && (isRejected || refusal.Status == http.StatusMovedPermanently) && code != "AccessDenied":
		return fmt.Sprintf("the S3 region is wrong: the bucket %q is in %.64q, not %q. Set region (AWS_REGION)", settings.Bucket, refusal.region, settings.Region)
	case slices.Contains([]string{"AuthorizationHeaderMalformed", "InvalidRegion", "PermanentRedirect"}, code):
		return fmt.Sprintf("the S3 region is wrong: the bucket %q is not in %q. Set region (AWS_REGION)", settings.Bucket, settings.Region)
	case code == "SignatureDoesNotMatch":
		return "the S3 secret key does not belong to the access key. Check secret_key (AWS_SECRET_ACCESS_KEY). If it is right, a proxy changes the Host header, or the region is wrong"
	}
	return ""
}
