package keys

import (
	"strings"
	"testing"
)

func TestProposedLayoutsNameTheStreams(t *testing.T) {
	for key, want := range map[string]string{
		"AWSLogs/111111111111/CloudTrail/us-east-2/2024/03/05/x.json.gz":          "account/region: 111111111111/us-east-2",
		"AWSLogs/o-a1/111111111111/CloudTrail/us-east-2/2024/03/05/x.json.gz":     "account/region: 111111111111/us-east-2",
		"AWSLogs/111111111111/WAFLogs/cloudfront/shop/2024/03/05/19/50/x.log.gz":  "account/region/acl: 111111111111/cloudfront/shop",
		"EMLARXS9EX2019.2024-03-05-20.RT4KCN4SGK9.gz":                             "distribution: EMLARXS9EX2019",
		"111111111111/us-east-1/photos/2024/03/05/2024-03-05-00-00-00-0123456789": "account/region/bucket: 111111111111/us-east-1/photos",
		"2024/03/05/23/x.gz": ": ",
	} {
		l := parse(t, Detect([]string{key}))
		values, fits := l.StreamValues(key)
		if got := strings.Join(l.StreamNames(), "/") + ": " + strings.Join(values, "/"); got != want || !fits {
			t.Errorf("%s: got %q (fits: %t), want %q", key, got, fits, want)
		}
		if _, fits := l.StreamValues("notes.txt"); fits {
			t.Errorf("notes.txt fits %s", l)
		}
	}
}

func TestLoadBalancersAreNamedByTheirFiles(t *testing.T) {
	const start = "2024/03/05/111111111111_elasticloadbalancing_us-east-2_"
	for key, want := range map[string]string{
		start + "app.my-web.1a2b_20240305T0000Z_192.0.2.1_x.log.gz": "my-web",
		start + "net.tls.1a2b_20240305T0005Z_x.log.gz":              "tls",
		start + "classic_20240305T2340Z_192.0.2.1_x.log":            "classic",
		start + "app_20240305T2340Z_192.0.2.1_x.log":                "app",
		"2024/03/05/renamed.log":                                    "",
	} {
		if got := LoadBalancer(key); got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}
