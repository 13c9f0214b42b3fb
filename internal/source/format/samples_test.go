package format_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

// samples returns the lines of each public sample of a format, and skips the test if there are none.
func samples(t *testing.T, name string) map[string][][]byte {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("..", "..", "..", "shared", "samples", name, "*"))
	if len(paths) == 0 {
		t.Skip("no samples beside the repository")
	}
	files := map[string][][]byte{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		r, err := lines.NewReader(bytes.NewReader(content), lines.Encoding{})
		if err != nil {
			t.Fatal(err)
		}
		file := filepath.Base(path)
		for line, err := r.Next(); !errors.Is(err, io.EOF); line, err = r.Next() {
			if err != nil {
				t.Fatal(err)
			}
			files[file] = append(files[file], bytes.Clone(line))
		}
		r.Close()
	}
	return files
}

func TestSamplesAreGuessed(t *testing.T) {
	for _, name := range []string{"s3access", "alb", "nlb", "elb", "cloudfront", "vpcflow", "cloudtrail", "waf"} {
		for file, sample := range samples(t, name) {
			if got := format.Guess(sample); got != name {
				t.Errorf("%s/%s: got %q", name, file, got)
			}
		}
	}
}

func TestSamplesLandInTheRightColumns(t *testing.T) {
	shapes := map[string]*regexp.Regexp{}
	for column, shape := range map[string]string{
		"remoteip": `[\d.]+`, "requestid": `[0-9A-Z]{16}`, "operation": `[A-Z]+\.[A-Z_.]+`,
		"request_uri": `([A-Z]+ /\S* HTTP/1\.1)?`, "httpstatus": `[2-5]\d\d`, "referrer": `(http\S+)?`,
		"useragent": `("?[A-Za-z][^"]*)?`, "versionid": `([\w.]{32})?`, "hostid": `([\w+/]+=)?`, "sigv": `(SigV\d)?`,
		"authtype": `(AuthHeader|QueryString)?`, "endpoint": `(.*\.amazonaws\.com)?`, "tlsversion": `(TLS[vV]1\.\d(";)?)?`,
		"aclrequired": `(Yes)?`, "sourceregion": `(us-east-1)?`, "extra_fields": ``,
	} {
		shapes[column] = regexp.MustCompile(`^(?:` + shape + `)$`)
	}
	wantUnparsed := map[string]int{"alp-one-bad-line.log": 1, "alp-truncated.log": 5}
	for file, sample := range samples(t, "s3access") {
		var unparsed int
		for n, line := range sample {
			if !checkAgainstGrammar(t, string(line)) {
				unparsed++
				continue
			}
			got, _ := parse(string(line))
			for column, shape := range shapes {
				if !shape.MatchString(got[column]) {
					t.Errorf("%s:%d: %s is %q", file, n+1, column, got[column])
				}
			}
		}
		if unparsed != wantUnparsed[file] {
			t.Errorf("%s: %d lines unparsed, want %d", file, unparsed, wantUnparsed[file])
		}
	}
}
