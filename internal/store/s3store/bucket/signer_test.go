package bucket

import (
	"net/http"
	"testing"
	"time"

	"github.com/minio/minio-go/v7/pkg/s3utils"
	"github.com/minio/minio-go/v7/pkg/signer"
)

func TestURLsAreSignedAsTheLibraryWouldAtThatTime(t *testing.T) {
	settings := Settings{Bucket: "runs", Region: "eu-1", AccessKey: "tenant$user+1", SecretKey: "se/cret"}
	for _, key := range []string{"node/document", "a name?with#odd%characters+é~*"} {
		request, err := http.NewRequest(http.MethodPut, "https://s3.test:8443/runs/"+s3utils.EncodePath(key), nil)
		if err != nil {
			t.Fatal(err)
		}
		want := signer.PreSignV4(*request, settings.AccessKey, settings.SecretKey, "", settings.Region, 3600).URL
		date, err := time.Parse("20060102T150405Z", want.Query().Get("X-Amz-Date"))
		if err != nil {
			t.Fatal(err)
		}
		elsewhere := date.In(time.FixedZone("east", 13*3600))
		got, err := want.Parse(Signer{"https://s3.test:8443", settings}.URL(http.MethodPut, key, elsewhere, time.Hour, NoGuard))
		if err != nil || got.EscapedPath() != want.EscapedPath() || got.Query().Encode() != want.Query().Encode() {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}
