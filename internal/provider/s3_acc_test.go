//go:build acceptance

package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccStoreIsS3OnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.S3)
	project := acctest.NewProject(t)
	withoutS3 := slices.DeleteFunc(project.Env(), func(entry string) bool { return strings.HasPrefix(entry, "HEAT_S3_") })
	w := acctest.NewWorkspace(t, withoutS3...)
	w.Write(acctest.WebNodeBlock)
	w.ApplyFails("no public endpoint for Swift", "the provider's s3 (HEAT_S3_ENDPOINT, HEAT_S3_BUCKET)")

	block := func(lines ...string) string {
		return fmt.Sprintf("provider \"heat\" {\ns3 = {\nendpoint = %q\n%s\n}\n}", project.S3.Endpoint, strings.Join(lines, "\n"))
	}
	w.Env = append(w.Env, "AWS_SESSION_TOKEN=for-the-state")
	w.Write(block(fmt.Sprintf("bucket = %q", project.S3.Bucket)), acctest.WebNodeBlock)
	w.ApplyFails("the S3 credentials are temporary")

	t.Log("a key of its own, and a bucket whose name only the apply knows")
	log := filepath.Join(t.TempDir(), "log")
	w.Env = append(w.Env, "TF_LOG_PROVIDER=debug", "TF_LOG_PATH="+log)
	key := project.NewKey()
	w.Write(block("bucket = terraform_data.bucket.output", fmt.Sprintf("access_key = %q\nsecret_key = %q", key.Access, key.Secret)),
		fmt.Sprintf(`resource "terraform_data" "bucket" { input = %q }`, project.S3.Bucket), acctest.WebNodeBlock)
	printed := w.Apply()
	if containers := project.SwiftNames("", "heat-node-"); len(containers) != 1 {
		t.Fatalf("the bucket has the containers %v", containers)
	}
	w.PlanIsEmpty()
	logged, err := os.ReadFile(log)
	acctest.Must(t, err)
	acctest.Contains(t, string(logged), project.S3.Endpoint+"/"+project.S3.Bucket)
	acctest.Lacks(t, printed+string(logged), key.Secret, acctest.Signature())
	acctest.Lacks(t, string(w.State()[acctest.WebNode].Attributes), key.Secret)
	w.Destroy()
}
