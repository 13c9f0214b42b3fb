package awsconfig_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/config/awsconfig"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
)

var signer = regexp.MustCompile(`Credential=(\w+)/\d+/([\w-]+)/`)

// endpoint serves objects that hold its name, and the key and the region that the request was signed with.
func endpoint(t *testing.T, name string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, name, signer.FindStringSubmatch(r.Header.Get("Authorization"))[1:])
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// setUp gives the environment one endpoint, under the variable, and the shared config another.
func setUp(t *testing.T, variable string) {
	const keys = "aws_access_key_id = profilekey\naws_secret_access_key = test\n"
	profiles := fmt.Sprintf("[profile whole]\nregion = auto\nendpoint_url = %[1]s\n%[2]s"+
		"[profile service]\nservices = other\n%[2]s[services other]\ns3 =\n  endpoint_url = %[1]s\n"+
		"[profile keys]\n%[2]s", endpoint(t, "other"), keys)
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(profiles), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // Restores it later.
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	for name, value := range map[string]string{
		variable: endpoint(t, "usual"), "AWS_CONFIG_FILE": path, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_REGION": "eu-west-1",
		"AWS_ACCESS_KEY_ID": "usualkey", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
}

func TestASourceProfileComesBeforeTheEnvironment(t *testing.T) {
	for _, variable := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"} {
		for profile, want := range map[string]string{
			"":        "usual[usualkey eu-west-1]",
			"whole":   "other[profilekey auto]",
			"service": "other[profilekey eu-west-1]",
			"keys":    "usual[profilekey eu-west-1]",
		} {
			t.Run(variable+" "+profile, func(t *testing.T) {
				setUp(t, variable)
				session, err := awsconfig.Load(t.Context(), (&config.Dataset{SourceProfile: profile}).SourceAWS())
				if err != nil {
					t.Fatal(err)
				}
				logs, err := store.NewS3(session, "s3://logs", "")
				if err != nil {
					t.Fatal(err)
				}
				if got, _, err := logs.Get(t.Context(), "a"); string(got) != want {
					t.Errorf("got %s (%v), want %s", got, err, want)
				}
			})
		}
	}
}

func TestAMissingSourceProfileIsRefused(t *testing.T) {
	setUp(t, "AWS_ENDPOINT_URL")
	_, err := awsconfig.Load(t.Context(), config.AWS{Profile: "misspelt"})
	if fault.Classify(err) != fault.Usage || !strings.Contains(err.Error(), "correct source_profile") {
		t.Errorf("got %v", err)
	}
}
