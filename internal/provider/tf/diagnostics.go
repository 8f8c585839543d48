package tf

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Failed is the one translation of errors into diagnostics. It adds err, if there is one, and reports whether it did.
// The summary says what could not be done, such as "Cannot read the stack".
func Failed(diags *diag.Diagnostics, summary string, err error) bool {
	if err != nil {
		diags.AddError(summary, Describe(err))
	}
	return err != nil
}

// Describe returns a diagnostic's detail.
func Describe(err error) string {
	detail := openstack.Explain(err)
	if errors.Is(err, openstack.ErrClaimed) {
		return detail + ", so nothing was changed. " + claimAdvice
	}
	return detail
}

// FailedToCreate is like Failed. If the error says that the name is taken, it gives the import block to paste.
func FailedToCreate(diags *diag.Diagnostics, summary, typeName string, err error) bool {
	exists, ok := errors.AsType[*openstack.ExistsError](err)
	if !ok {
		return Failed(diags, summary, err)
	}
	diags.AddError(summary, fmt.Sprintf(
		"%s. To manage it here, add this block, with the resource's own address:\n\n  import {\n    to = %s.NAME\n    id = %q\n  }\n\n"+
			"If it is in this state already, use a moved block for a new address, or `terraform untaint` after a failed create. "+
			"Otherwise choose another name; with create_before_destroy, a replacement needs one too.",
		err, typeName, exists.ID))
	return true
}

// Invalid adds an argument's error, if there is one, and reports whether it did. The error continues a sentence that
// starts with the argument's name, as "must be an object" does.
func Invalid(diags *diag.Diagnostics, at path.Path, err error) bool {
	if err != nil {
		diags.AddAttributeError(at, "Invalid "+at.String(), fmt.Sprintf("%s %s", at, SentenceEnd(err.Error())))
	}
	return err != nil
}

// SentenceEnd adds a full stop to text that does not end a sentence yet.
func SentenceEnd(text string) string {
	if strings.HasSuffix(text, "?") || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

// JoinWarnings makes one detail of several, as Terraform shows only the first of the warnings that share a summary.
func JoinWarnings(warnings []string) string {
	return strings.Join(warnings, "\n\n")
}
